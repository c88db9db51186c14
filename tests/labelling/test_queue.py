import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssm_core import InputError
from ssm_core.evaluation.datasets import load_dataset_pairs
from ssm_core.labelling.pool import load_pool
from ssm_core.labelling.queue import create_random_queue, create_review_queue, create_skipped_queue
from ssm_core.storage import labels, notes
from ssm_core.storage.datasets import delete_dataset, save_dataset


def save_pool(rows):
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    save_dataset("log", pairs.astype({"label": "Int8"}), replace=True)
    return load_pool("log")


def read_labels():
    column = load_dataset_pairs("log")["label"]
    return [None if pd.isna(label) else bool(label) for label in column]


@pytest.fixture
def pool():
    return save_pool([(f"查{n}号订单", f"退{n}元", None) for n in range(40)])


def test_a_repeated_pair_is_queued_once_and_a_blank_or_labelled_pair_never():
    rows = [("ＡB", "退货", None), ("退货", "ab", None), (" ", "退货", None)]
    queue = create_random_queue(save_pool([*rows, ("查询", "查", None), ("查", "查询", 0)]))
    (pair,) = queue.get_next_pairs(10)
    queue.record_decision(pair.key, True)
    assert read_labels()[:3] == [True, True, None]
    assert (queue.get_next_pairs(), queue.get_counts()) == ([], (1, 0, 0, 0))


def test_undo_restores_the_order_and_a_new_queue_resumes(pool):
    queue = create_random_queue(pool, seed=0)
    pairs = queue.get_next_pairs(4)
    for pair, label in zip(pairs, [True, False, None], strict=False):
        queue.record_decision(pair.key, label)
    assert queue.get_next_pairs() == pairs[3:]
    assert create_random_queue(pool).get_counts() == (1, 1, 1, 37)
    assert [queue.undo_decision() for _ in range(4)] == [*pairs[2::-1], None]
    assert queue.get_next_pairs(4) == pairs
    assert labels.list_decisions("log") == []


def test_two_queues_see_each_others_decisions_and_undo_only_their_own(pool):
    first, second = (create_random_queue(pool, seed=0) for _ in range(2))
    a, b, c = second.get_next_pairs(3)
    assert not first.record_decision(a.key, True).is_conflict
    first.record_decision(b.key, True)
    assert second.get_next_pairs() == [c]
    assert second.record_decision(a.key, False).is_conflict
    second.record_decision(b.key, None)
    assert [read_labels()[pair.pool_index] for pair in (a, b)] == [False, True]
    second.undo_decision()
    second.undo_decision()
    assert [read_labels()[pair.pool_index] for pair in (a, b)] == [True, True]


@pytest.mark.slow
def test_two_processes_lose_no_decision(pool):
    script = """
from ssm_core.storage.labels import record_decision
print(flush=True)
for n in range(20):
    record_decision("log", f"查{n}号订单", f"退{n}元", True)
"""
    queue = create_review_queue(pool, range(20, 40))
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        for pair in queue.get_next_pairs(20):
            queue.record_decision(pair.key, False)
    assert read_labels() == [True] * 20 + [False] * 20


def test_skipped_pairs_can_be_revisited(pool):
    queue = create_random_queue(pool)
    pairs = queue.get_next_pairs(3)
    for pair, label in zip(pairs, [None, True, None], strict=True):
        queue.record_decision(pair.key, label)
    skipped = create_skipped_queue(pool)
    assert skipped.get_next_pairs(5) == [pairs[0], pairs[2]]
    skipped.record_decision(pairs[0].key, False)
    skipped.record_decision(pairs[2].key, None)
    assert (skipped.get_next_pairs(), queue.get_counts()) == ([], (1, 1, 1, 37))


def test_a_review_queue_offers_each_label_until_it_is_reviewed():
    pool = save_pool([("查", "退", 1), ("改", "删", None), ("买", "卖", 0), ("存", "取", None)])
    labels.record_decision("log", "改", "删", True)
    labels.record_decision("log", "存", "取", True)
    queue = create_review_queue(pool, [1, 0, 3, 2])
    pairs = queue.get_next_pairs(5)
    assert [pair.first for pair in pairs] == ["改", "查", "存", "买"]
    for pair, label in zip(pairs, [False, True, None], strict=False):
        assert not queue.record_decision(pair.key, label).is_conflict
    assert (read_labels(), queue.get_counts()) == ([True, False, False, True], (1, 1, 1, 1))
    assert create_review_queue(pool, [1, 0, 2]).get_next_pairs(5) == pairs[3:]
    notes._update_note("买", "卖", lambda note: replace(note, label=True))  # as 0.3.0 stored it
    assert create_review_queue(pool, [1, 0, 2]).get_next_pairs() == []


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([True, False, None])), max_size=6))
def test_a_queued_pair_has_the_label_that_evaluation_uses(decisions):
    pool = save_pool([("查", "退", 1), ("改", "删", None), ("买", "卖", None)])
    labels.get_decisions_path("log").unlink(missing_ok=True)
    for index, label in decisions:
        labels.record_decision("log", *pool.pairs.iloc[index, :2], label)
    expected, queue = read_labels(), create_random_queue(pool)
    assert [queue.record_decision(key, True).pair.label for key in pool.pairs.index] == expected


def test_a_failed_decision_raises_and_changes_nothing(pool, monkeypatch):
    queue = create_random_queue(pool)
    (pair,) = queue.get_next_pairs()
    with pytest.raises(InputError, match="label must be True, False or None, got 'no'"):
        queue.record_decision(pair.key, "no")
    with pytest.raises(InputError, match="no pair with key"):
        queue.record_decision("absent", np.True_)
    with monkeypatch.context() as patch:
        patch.setenv("SSM_READ_ONLY", "1")
        with pytest.raises(InputError, match="read-only"):
            queue.record_decision(pair.key, True)
    assert labels.list_decisions("log") == []
    delete_dataset("log")
    with pytest.raises(InputError, match="renamed or deleted"):
        queue.record_decision(pair.key, True)
    assert queue.history == []
