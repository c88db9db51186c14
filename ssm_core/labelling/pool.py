"""The distinct pairs of a saved data set."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssm_core.arrays import IntArray
from ssm_core.data.columns import find_blank_cells
from ssm_core.evaluation.corrections import SourcePairs
from ssm_core.storage.datasets import load_dataset


@dataclass(frozen=True)
class PairPool:
    """Independent of the label decisions, so several queues can share one pool."""

    dataset: str
    pairs: pd.DataFrame  # `sentence1`, `sentence2` and the file's `label` or NaN, by pair key
    row_indices: IntArray  # by data set row: the index into `pairs`, or -1 for a blank sentence

    def find_indices(self, keys: Iterable[str]) -> IntArray:
        """Return the index of each of `keys` in `pairs`, or -1."""
        return self.pairs.index.get_indexer(pd.Index(list(keys), dtype=object))

    def find_unlabelled_indices(self) -> IntArray:
        return np.flatnonzero(self.pairs["label"].isna())


def load_pool(dataset: str) -> PairPool:
    """Read the saved data set `dataset`, and merge the rows that hold the same pair."""
    rows = load_dataset(dataset).reindex(columns=["sentence1", "sentence2", "label"])
    keys = pd.Index(SourcePairs(rows).keys, dtype=object)
    is_blank = find_blank_cells(rows["sentence1"]) | find_blank_cells(rows["sentence2"])
    rows = rows.astype({"label": float}).set_axis(keys)[~np.asarray(is_blank)]
    pairs = rows.groupby(level=0, sort=False).first()  # takes the first label that is not NaN
    return PairPool(dataset, pairs, pairs.index.get_indexer(keys))
