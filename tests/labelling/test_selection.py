import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ssm_core import InputError
from ssm_core.labelling.pool import load_pool
from ssm_core.labelling.proposals import propose_pairs
from ssm_core.labelling.queue import create_active_queue
from ssm_core.labelling.selection import PairFeatures, compute_pair_features, select_batch
from ssm_core.storage.datasets import save_dataset


def select_indices(scores, count, labels=None, queued=(), **overrides):
    """Select among pairs that are orthogonal and equally disputed, apart from `overrides`."""
    size = len(scores)
    labels = np.full(size, np.nan) if labels is None else np.array(labels)
    features = PairFeatures(
        np.arange(size), sparse.csr_array((size, 1)), np.array(scores), np.ones(size), np.eye(size)
    )._replace(**overrides)
    candidates = np.setdiff1d(np.flatnonzero(np.isnan(labels)), queued)
    rng = np.random.default_rng(0)
    return select_batch(features, labels, np.array(queued, int), candidates, count, rng).tolist()


def test_uncertain_pairs_come_first():
    assert select_indices([0.99, 0.5, 0.1, 0.7], 9) == [1, 3, 2, 0]


def test_disagreement_orders_equally_uncertain_pairs():
    assert select_indices([0.5] * 3, 3, disagreements=np.array([0.1, 0.3, 0.2])) == [1, 2, 0]


def test_a_near_copy_of_a_selected_labelled_or_queued_pair_comes_last():
    scores, vectors = [0.5, 0.49, 0.1], np.array([[1, 0], [0.99, 0.141], [0, 1]])
    assert select_indices(scores, 3, vectors=vectors) == [0, 2, 1]
    assert select_indices(scores, 1, labels=[1, np.nan, np.nan], vectors=vectors) == [2]
    assert select_indices(scores, 1, queued=[0], vectors=vectors) == [2]


def test_the_labels_move_the_uncertain_region():
    values = np.array([*np.linspace(0, 4, 15), *np.linspace(6, 10, 15), 0, 5])
    scores, matrix = [0.5] * 31 + [0.99], sparse.csr_array(values[:, None])
    labels = [0] * 15 + [1] * 15 + [np.nan] * 2
    assert select_indices(scores, 1, labels, matrix=matrix) == [31]


@pytest.mark.slow
def test_the_queue_covers_both_languages_with_refused_and_identical_pairs_last(fake_model):
    last = [("查余额", "查余额"), ("怎么退货", "How do I return it"), ("长" * 5000, "短")]
    rows = [(f"查{n}号订单", f"{n % 7}号订单查一下") for n in range(30)]
    rows = [*last, *rows, ("How do I pay", "How can I pay")]
    save_dataset("log", pd.DataFrame(rows, columns=["sentence1", "sentence2"]))
    pool = load_pool("log")
    queue = create_active_queue(pool, compute_pair_features(pool, fake_model), seed=0)
    while pairs := queue.get_next_pairs():
        queue.record_decision(pairs[0].key, len(queue.history) % 2 == 0)
    order = [(each.pair.first, each.pair.second) for each in queue.history]
    assert (sorted(order), order[-3:]) == (sorted(rows), last)


@pytest.mark.slow
def test_proposed_pairs_are_distinct_and_in_one_language():
    questions = ["怎么修改密码", "如何修改密码", "怎么修改密码 ", "", "Pay online", "Pay by card"]
    pairs = propose_pairs(questions)
    assert pairs.to_numpy().tolist() == [questions[:2], questions[-2:]]
    assert len(propose_pairs(questions, max_pairs=1)) == 1
    for too_few in [], questions[:1]:
        with pytest.raises(InputError, match="at least two different questions"):
            propose_pairs(too_few)
