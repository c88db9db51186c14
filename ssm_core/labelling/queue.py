"""The labelling queue: the next pairs of a saved data set, and the decisions on them."""

import math
from collections.abc import Callable, Iterable, Sequence, Set
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.labelling.pool import PairPool
from ssm_core.labelling.selection import PairFeatures, compute_pair_features, select_batch
from ssm_core.locales.translator import Message
from ssm_core.storage import labels as store
from ssm_core.storage.notes import read_notes

BATCH_SIZE = 25  # pairs selected between two fits to the labels
PREFETCH_COUNT = 10  # pairs that the Label page holds in the browser
_SKIPPED = -1


class QueuedPair(NamedTuple):
    pool_index: int
    key: str
    first: str
    second: str
    label: bool | None  # the current label


class QueueCounts(NamedTuple):
    match: int
    no_match: int
    skip: int
    remaining: int


class RecordedDecision(NamedTuple):
    id: str | None  # None if nothing was stored
    pair: QueuedPair
    label: bool | None
    is_conflict: bool  # it replaces the opposite label, given while the pair was queued


# Takes every pair's label, the queued and the candidate indices, and returns the next indices.
type Selector = Callable[[FloatArray, IntArray, IntArray], IntArray]


def _select_in_order(labels: FloatArray, queued: IntArray, candidates: IntArray) -> IntArray:
    return candidates[:BATCH_SIZE]


class LabelQueue:
    """One labeller's queue over the pairs `indices` of `pool`, made by a `create_` function.

    Each call reads the stored decisions, so a pair that another queue decides leaves this one.
    A decision in `ignored_ids` does not remove its pair.
    """

    def __init__(
        self,
        pool: PairPool,
        indices: IntArray,
        select: Selector = _select_in_order,
        ignored_ids: Set[str] = frozenset(),
    ) -> None:
        self.pool, self._indices = pool, indices
        self._select, self._ignored_ids = select, ignored_ids
        self._queued = np.empty(0, np.int64)
        self._unstored_skips: set[int] = set()
        self.history: list[RecordedDecision] = []  # this queue's decisions, oldest first

    def _compute_state(
        self, decisions: Sequence[store.LabelDecision]
    ) -> tuple[FloatArray, FloatArray]:
        """Return each pair's label, and its decision: 1, 0, `_SKIPPED`, or NaN for none."""
        labels = self.pool.pairs["label"].to_numpy(copy=True)
        values = np.full(len(labels), np.nan)
        values[list(self._unstored_skips)] = _SKIPPED
        original_labels = labels.copy()  # as in `apply_decisions`, which is too slow for each key
        indices = self.pool.find_indices(each.key for each in decisions).tolist()
        for index, decision in zip(indices, decisions, strict=True):
            if index < 0:
                continue
            if decision.label is not None and math.isnan(original_labels[index]):
                original_labels[index] = decision.label
            labels[index] = original_labels[index] if decision.label is None else decision.label
            if decision.id not in self._ignored_ids:
                values[index] = _SKIPPED if decision.label is None else decision.label
        return labels, values

    def _get_pairs(self, indices: Iterable[int], labels: FloatArray) -> list[QueuedPair]:
        pairs = self.pool.pairs
        keys, firsts, seconds = pairs.index, pairs["sentence1"].array, pairs["sentence2"].array
        return [
            QueuedPair(i, keys[i], firsts[i], seconds[i], {0: False, 1: True}.get(labels[i]))
            for i in map(int, indices)
        ]

    def get_next_pairs(self, count: int = 1) -> list[QueuedPair]:
        """Return up to `count` undecided pairs. A pair keeps its position until it is decided."""
        labels, values = self._compute_state(store.list_decisions(self.pool.dataset))
        is_open = np.isnan(values)
        self._queued = self._queued[is_open[self._queued]]
        while len(self._queued) < count:
            is_open[self._queued] = False
            if not len(candidates := self._indices[is_open[self._indices]]):
                break
            self._queued = np.append(self._queued, self._select(labels, self._queued, candidates))
        return self._get_pairs(self._queued[:count], labels)

    def get_counts(self) -> QueueCounts:
        """Count the decisions on this queue's pairs, by any labeller, and the undecided pairs."""
        values = self._compute_state(store.list_decisions(self.pool.dataset))[1][self._indices]
        masks = values == 1, values == 0, values == _SKIPPED, np.isnan(values)
        return QueueCounts(*(int(mask.sum()) for mask in masks))

    def record_decision(self, key: str, label: bool | None) -> RecordedDecision:
        """Store `label` for the pair `key`. None skips the pair, and never removes a label."""
        if label not in (True, False, None):
            raise InputError(Message("labelling_errors.invalid_label", label=label))
        dataset, index = self.pool.dataset, int(self.pool.find_indices([key])[0])
        if index < 0:
            raise InputError(Message("labelling_errors.unknown_pair", dataset=dataset, key=key))
        decisions = [each for each in store.list_decisions(dataset) if each.key == key]
        labels, values = self._compute_state(decisions)
        (pair,) = self._get_pairs([index], labels)
        if label is None and decisions and decisions[-1].label is not None:
            decision_id = None  # a stored skip would revert that decision
            self._unstored_skips.add(index)
        else:
            decision_id = store.record_decision(dataset, pair.first, pair.second, label)
        is_conflict = label is not None and bool(values[index] == (not label))
        self.history.append(RecordedDecision(decision_id, pair, label, is_conflict))
        return self.history[-1]

    def undo_decision(self) -> QueuedPair | None:
        """Withdraw this queue's last decision, if any, and put its pair first."""
        if not self.history:
            return None
        decision_id, pair, *_ = self.history[-1]
        if decision_id:
            store.undo_decision(self.pool.dataset, decision_id)
        self._unstored_skips.discard(pair.pool_index)
        self.history.pop()
        self._queued = np.append(pair.pool_index, self._queued[self._queued != pair.pool_index])
        return pair


def create_active_queue(
    pool: PairPool, features: PairFeatures | None = None, seed: int | None = None
) -> LabelQueue:
    """Queue the unlabelled pairs, ordered by `select_batch` from the labels so far.

    `features` defaults to `compute_pair_features(pool)`. Pairs without features come last.
    """
    select = partial(
        select_batch,
        features or compute_pair_features(pool),
        count=BATCH_SIZE,
        rng=np.random.default_rng(seed),
    )
    return LabelQueue(pool, pool.find_unlabelled_indices(), select)


def create_random_queue(pool: PairPool, seed: int | None = None) -> LabelQueue:
    """Queue the unlabelled pairs in random order, which gives an unbiased test set."""
    return LabelQueue(pool, np.random.default_rng(seed).permutation(pool.find_unlabelled_indices()))


def create_review_queue(pool: PairPool, rows: Iterable[int]) -> LabelQueue:
    """Queue the data set's `rows` in order, until each pair's first label has been reviewed."""
    indices: IntArray = pd.unique(pool.row_indices[list(rows)])
    noted_keys = [key for key, note in read_notes().items() if note.label is not None]
    indices = indices[~np.isin(indices, pool.find_indices(noted_keys))]
    unlabelled_keys = set(pool.pairs.index[pool.find_unlabelled_indices()])
    first_label_ids = set()  # with any skips before them
    for decision in store.list_decisions(pool.dataset):
        if decision.key in unlabelled_keys:
            first_label_ids.add(decision.id)
            if decision.label is not None:
                unlabelled_keys.remove(decision.key)
    return LabelQueue(pool, indices[indices >= 0], ignored_ids=first_label_ids)


def create_skipped_queue(pool: PairPool) -> LabelQueue:
    """Queue the pairs whose last decision is a skip."""
    decisions = store.list_decisions(pool.dataset)
    latest = store.get_latest_decisions(decisions)
    indices = pool.find_indices(key for key in latest if latest[key].label is None)
    return LabelQueue(pool, indices[indices >= 0], ignored_ids={each.id for each in decisions})
