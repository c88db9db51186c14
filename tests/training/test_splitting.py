from itertools import combinations

import numpy as np
import pytest

from ssm_core import InputError
from ssm_core.training.preprocessing.splitting import DEV, EXCLUDED, TEST, TRAIN, split_pairs


def split_rows(rows):
    rows = np.array(rows)
    pairs, labels = rows[:, :2], rows[:, 2] == 1
    splits = split_pairs(pairs, labels).splits
    for split in TRAIN, DEV, TEST:
        assert 0 < labels[splits == split].mean() < 1
    assert (splits == TRAIN).mean() >= 0.4
    return pairs, splits


def find_shared_sentences(pairs, splits):
    return np.intersect1d(pairs[splits == TRAIN], pairs[np.isin(splits, [DEV, TEST])])


def test_giant_component_stays_in_train_and_no_row_is_excluded():
    giant = [(n, n + 1, n % 2) for n in range(500)]
    small = [(1_000 + 3 * n, 1_000 + 3 * n + side, side - 1) for n in range(300) for side in (1, 2)]
    pairs, splits = split_rows(giant + small)
    assert (splits[:500] == TRAIN).all()
    assert EXCLUDED not in splits
    assert not len(find_shared_sentences(pairs, splits))


def test_connected_graph_is_split_by_a_cut():
    pairs, splits = split_rows([(n, n + 1, n % 2) for n in range(1_000)])
    assert not len(find_shared_sentences(pairs, splits))
    assert 0 < (splits == EXCLUDED).sum() <= 4


def test_queries_against_few_entries_share_only_the_entries():
    rows = [(n, (n + step) % 5, step == 0) for n in range(5, 300) for step in range(3)]
    pairs, splits = split_rows(rows)
    assert set(find_shared_sentences(pairs, splits)) <= set(range(5))
    assert EXCLUDED not in splits


def test_repeated_pair_stays_in_one_split_of_a_complete_graph():
    rows = [(a, b, a % 3 == b % 3) for a, b in combinations(range(18), 2)]
    _, splits = split_rows(rows + [(b, a, label) for a, b, label in rows])
    assert (splits[: len(rows)] == splits[len(rows) :]).all()


def test_copies_of_one_match_raise_input_error():
    with pytest.raises(InputError, match="too few different matching"):
        split_rows([(0, 1, 1)] * 50 + [(2 * n, 2 * n + 1, 0) for n in range(1, 200)])
