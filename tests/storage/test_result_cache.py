import errno
import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pandas as pd
import pytest

from ssm_core.storage import result_cache
from ssm_core.storage.result_cache import get_cached_table

PAIRS = pd.DataFrame({"sentence1": ["ab", "c"], "sentence2": ["d", "e"]})
TABLE = pd.DataFrame({"logit": [0.25, float("nan")], "language": ["zh", ""]})


@pytest.fixture
def compute(monkeypatch):
    monkeypatch.setattr(result_cache, "MIN_ROW_COUNT", 2)
    return Mock(return_value=TABLE)


def test_a_result_is_computed_once(compute):
    get_cached_table("key", PAIRS, compute)
    pd.testing.assert_frame_equal(get_cached_table("key", PAIRS.assign(label=1), compute), TABLE)
    assert compute.call_count == 1


def test_the_key_the_sentences_and_the_code_select_the_entry(compute, monkeypatch):
    get_cached_table("key", PAIRS, compute)
    get_cached_table("other", PAIRS, compute)
    get_cached_table("key", PAIRS.assign(sentence1=["a", "bc"]), compute)
    get_cached_table("key", PAIRS[::-1], compute)
    monkeypatch.setattr(result_cache, "_get_code_version", lambda: "next release")
    get_cached_table("key", PAIRS, compute)
    assert compute.call_count == 5


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + b"?" + data[100:]],
)
def test_a_damaged_entry_is_replaced(compute, home, damage):
    get_cached_table("key", PAIRS, compute)
    [path] = (home / "cache").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        pd.testing.assert_frame_equal(get_cached_table("key", PAIRS, compute), TABLE)
    assert compute.call_count == 2


def test_the_least_recently_used_entry_is_evicted(compute, home, monkeypatch):
    for key in "ab":
        get_cached_table(key, PAIRS, compute)
    for path in (home / "cache").iterdir():
        os.utime(path, (0, 0))
    monkeypatch.setattr(result_cache, "MAX_CACHE_BYTES", 2 * path.stat().st_size)
    for key in "acac":
        get_cached_table(key, PAIRS, compute)
    assert (compute.call_count, len(list((home / "cache").iterdir()))) == (3, 2)


def test_a_full_disk_leaves_the_result_and_no_file(compute, home, monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    assert get_cached_table("key", PAIRS, compute) is TABLE
    assert not list((home / "cache").iterdir())


def test_a_file_in_place_of_the_directory_disables_the_cache(compute, home):
    home.mkdir()
    (home / "cache").touch()
    assert get_cached_table("key", PAIRS, compute) is TABLE


def test_concurrent_writers_leave_one_valid_entry(compute, home):
    with ThreadPoolExecutor(8) as executor:
        tables = list(executor.map(lambda _: get_cached_table("key", PAIRS, compute), range(16)))
    tables.append(get_cached_table("key", PAIRS, Mock(side_effect=AssertionError)))
    assert all(table.equals(TABLE) for table in tables)
    assert len(list((home / "cache").glob("[!.]*"))) == 1


def test_nothing_is_stored_for_few_pairs_or_in_read_only_mode(compute, home, monkeypatch):
    get_cached_table("key", PAIRS[:1], compute)
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    assert get_cached_table("key", PAIRS, compute) is TABLE
    assert not home.exists()
