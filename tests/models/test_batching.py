"""Batches respect their limits, and threads respect the user's settings."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_core.matcher.chunking import split_for_threads
from ssm_core.models.batching import split_batches
from ssm_core.models.threads import count_threads, map_in_threads

LENGTHS = st.lists(st.integers(1, 150), min_size=1, max_size=60)


@given(LENGTHS)
def test_batches_cover_every_row_within_the_limits(lengths):
    lengths = np.sort(lengths)[::-1]
    batches = [lengths[each] for each in split_batches(lengths, 100, 10)]
    assert np.array_equal(np.concatenate(batches), lengths)
    for batch in batches:
        assert len(batch) == 1 or len(batch) * batch.max() <= 100
        assert (batch.max() - batch).sum() <= 10


@given(LENGTHS, st.integers(1, 4))
def test_thread_chunks_cover_every_item_once(lengths, thread_count):
    slices = split_for_threads(lengths, 1_000, thread_count)
    assert [length for each in slices for length in lengths[each]] == lengths


def test_only_a_large_job_is_split_between_threads():
    assert len(split_for_threads([30] * 4, 100_000, 8)) == 1
    assert len(split_for_threads([30] * 800, 100_000, 8)) == 8


def test_items_run_concurrently_and_keep_their_order():
    barrier = threading.Barrier(3, timeout=30)

    def wait_for_others(item):
        barrier.wait()
        return item

    assert map_in_threads(wait_for_others, range(6), 3) == list(range(6))


def test_worker_exception_propagates_to_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda item: 1 / item, [1, 0, 2], 2)


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), ("", 7), ("0", 7), ("many", 7)])
def test_the_thread_count_without_torch_is_omp_num_threads(setting, expected, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr("os.process_cpu_count", lambda: 7)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert count_threads() == expected


@pytest.mark.slow
def test_the_thread_count_follows_torch():
    import torch

    original_count = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert count_threads() == 3
    finally:
        torch.set_num_threads(original_count)


def test_one_thread_is_used_in_a_forked_child_and_after_the_main_thread_exits():
    code = """
import os, threading
from ssm_core.models.threads import count_threads, register_fork_handler
os.environ["OMP_NUM_THREADS"] = "2"
def print_count_in_child():
    if not os.fork():
        print(count_threads(), flush=True)
        os._exit(0)
    os.wait()
print_count_in_child()
register_fork_handler()
print_count_in_child()
threading.Thread(target=lambda: (threading.main_thread().join(), print(count_threads()))).start()
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2\n1\n1\n"
