"""Dev and test splits that share no sentence with the training split, where the pairs allow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

TRAIN, DEV, TEST, EXCLUDED = range(4)
_MIN_ROWS_PER_LABEL = 3  # in each split
_MAX_EXCLUDED_FRACTION = 0.25
_MIN_GROUPS = 4  # in a held-out split, so that one topic cannot fill it
_ATTEMPTS_PER_STRATEGY = 5


class SplitAssignment(NamedTuple):
    splits: IntArray  # by row: TRAIN, DEV, TEST or EXCLUDED
    groups: IntArray  # by row; the rows of a group are not independent


def _get_holdout_size(row_count: int) -> int:
    """Return the size of dev and of test: 20% of a small file, 10% of a large one, up to 5,000."""
    return min(max(row_count // 10, min(row_count // 5, 200)), 5_000)


def _build_graph(edges: IntArray, node_count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(edges), bool), edges.T), shape=(node_count, node_count))


def find_components(edges: IntArray, node_count: int) -> IntArray:
    """Return each node's connected component, given [n, 2] undirected `edges`."""
    return connected_components(_build_graph(edges, node_count), directed=False)[1]


def _map_to_paraphrase_clusters(pairs: IntArray, labels: BoolArray) -> IntArray:
    return find_components(pairs[labels], int(pairs.max()) + 1)[pairs]


def _group_by_component(pairs: IntArray) -> IntArray:
    return find_components(pairs, int(pairs.max()) + 1)[pairs[:, 0]]


def _group_by_rarer_node(pairs: IntArray) -> IntArray:
    """Return each row's rarer node: the query, where the other is an FAQ entry."""
    pairs = np.sort(pairs, axis=1)
    return pairs[np.arange(len(pairs)), np.bincount(pairs.ravel())[pairs].argmin(1)]


def _group_by_pair(pairs: IntArray) -> IntArray:
    return np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)[1].ravel()


def group_dependent_rows(pairs: IntArray, labels: BoolArray) -> IntArray:
    """Return the coarsest grouping of the rows of a test set in which no group dominates."""
    for groups in (
        _group_by_component(pairs),
        _group_by_rarer_node(_map_to_paraphrase_clusters(pairs, labels)),
        _group_by_rarer_node(pairs),
    ):
        if np.bincount(groups).max() <= len(pairs) / _MIN_GROUPS:
            return groups
    return _group_by_pair(pairs)


def _assign_groups(counts: IntArray, order: IntArray, size: int) -> IntArray:
    """Return each group's split: in `order`, up to `size` rows go to test and then to dev."""
    totals, splits = counts[order].cumsum(), np.full(len(counts), TRAIN)
    splits[order[totals <= 2 * size]] = DEV
    splits[order[totals <= size]] = TEST
    return splits


def _split_by_group(groups: IntArray, rng: np.random.Generator) -> Iterator[SplitAssignment]:
    """Yield random assignments of whole `groups` to splits, if enough groups are small."""
    size, counts = _get_holdout_size(len(groups)), np.bincount(groups)
    small_groups = np.flatnonzero((counts > 0) & (counts <= size / _MIN_GROUPS))
    available_count = int(counts[small_groups].sum())
    for _ in range(_ATTEMPTS_PER_STRATEGY):
        order = rng.permutation(small_groups)
        if available_count >= 1.5 * size:
            splits = _assign_groups(counts, order, min(size, available_count // 2))
            yield SplitAssignment(splits[groups], groups)


def _split_by_graph_cut(
    pairs: IntArray, labels: BoolArray, rng: np.random.Generator
) -> SplitAssignment:
    """Hold out a breadth-first region of paraphrase clusters, and exclude the cut edges."""
    size = _get_holdout_size(len(pairs))
    edges = _map_to_paraphrase_clusters(pairs, labels)
    graph = _build_graph(edges, int(edges.max()) + 1)
    visited = breadth_first_order(graph, rng.choice(edges[:, 0]), False, False)
    ranks = np.full(edges.max() + 1, len(visited))
    ranks[visited] = np.arange(len(visited))
    low, high = np.sort(ranks[edges], axis=1).T
    test_end, dev_end = np.sort(high)[[size, 2 * size]]
    conditions = [high < test_end, high < dev_end, low < dev_end]
    return SplitAssignment(np.select(conditions, [TEST, DEV, EXCLUDED], TRAIN), high)


def _iter_candidate_splits(pairs: IntArray, labels: BoolArray) -> Iterator[SplitAssignment]:
    """Yield assignments in order of increasing sentence overlap between the splits."""
    rng = np.random.default_rng(1)
    yield from _split_by_group(_group_by_component(pairs), rng)
    for _ in range(_ATTEMPTS_PER_STRATEGY):
        yield _split_by_graph_cut(pairs, labels, rng)
    yield from _split_by_group(_group_by_rarer_node(pairs), rng)
    yield from _split_by_group(_group_by_pair(pairs), rng)


def _is_valid_split(assignment: SplitAssignment, labels: BoolArray, unseen_count: int) -> bool:
    """Return whether each split is large enough, with each label at half its base rate or more."""
    counts = np.bincount(2 * assignment.splits + labels, minlength=8).reshape(4, 2)
    sizes, base_rates = counts.sum(1), counts.sum(0) / len(labels)
    min_counts = np.maximum(np.outer(sizes, base_rates) / 2, _MIN_ROWS_PER_LABEL)
    return bool(
        (counts >= min_counts)[:EXCLUDED].all()
        and sizes[[DEV, TEST]].min() >= min(_get_holdout_size(len(labels)), unseen_count / 2) / 2
        and sizes[EXCLUDED] <= _MAX_EXCLUDED_FRACTION * len(labels)
        and len(np.unique(assignment.groups[assignment.splits == TEST])) >= _MIN_GROUPS
    )


def _hold_out_unseen_groups(assignment: SplitAssignment, is_seen: BoolArray) -> SplitAssignment:
    """Fill test and then dev with whole groups of unseen rows, and train on all the others."""
    groups = assignment.groups
    is_candidate = ~is_seen & (assignment.splits != EXCLUDED)
    size = min(_get_holdout_size(len(groups)), int(is_candidate.sum()) // 2)
    counts = np.bincount(groups[is_candidate], minlength=groups.max() + 1)
    order = np.random.default_rng(1).permutation(np.flatnonzero(counts <= size / _MIN_GROUPS))
    splits = _assign_groups(counts, order, size)[groups]
    splits = np.where(assignment.splits == EXCLUDED, EXCLUDED, splits)
    return SplitAssignment(np.where(is_seen, TRAIN, splits), groups)


def merge_held_out_splits(splits: IntArray, pairs: IntArray) -> IntArray:
    """Keep one held-out split as dev and train on the other, for a run with a fixed test set.

    If train shared no sentence with that split, the rows that would share one are excluded.
    """
    is_dev = splits == TEST
    shares_sentence = np.isin(pairs, pairs[is_dev]).any(1)
    is_excluded = shares_sentence & ~shares_sentence[splits == TRAIN].any()
    return np.select([is_dev, is_excluded], [DEV, EXCLUDED], TRAIN)


def split_pairs(
    pairs: IntArray, labels: BoolArray, is_seen: BoolArray | None = None
) -> SplitAssignment:
    """Split [n, 2] sentence indices. A repeated pair, in either order, stays in one split.

    A row that the base model has seen, as marked in `is_seen`, is never in dev or test.
    """
    is_seen = np.zeros(len(labels), bool) if is_seen is None else is_seen
    for assignment in _iter_candidate_splits(pairs, labels):
        candidates = [assignment._replace(splits=np.where(is_seen, TRAIN, assignment.splits))]
        if is_seen.any():
            candidates.append(_hold_out_unseen_groups(assignment, is_seen))
        for candidate in candidates:
            if _is_valid_split(candidate, labels, int((~is_seen).sum())):
                return candidate
    if is_seen.mean() > 0.5:
        raise InputError(
            Message("training_errors.mostly_seen", seen_count=is_seen.sum(), count=len(labels))
        )
    key = "too_few_matches" if labels.mean() < 0.5 else "too_few_non_matches"
    raise InputError(Message(f"training_errors.{key}"))
