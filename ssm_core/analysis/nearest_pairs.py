"""The labelled pairs that are nearest to a given pair by edit distance."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from ssm_core.data.columns import PAIR_COLUMNS
from ssm_core.evaluation.datasets import load_dataset_pairs
from ssm_core.text.normalise import normalise_texts


class PairIndex:
    """A linear scan over `pairs`, which needs no model."""

    def __init__(self, pairs: pd.DataFrame) -> None:
        self.pairs = pairs
        self._columns = [
            normalise_texts(pairs[name].tolist()) for name in ("sentence1", "sentence2")
        ]

    def find_nearest_pairs(self, first: str, second: str, count: int = 5) -> pd.DataFrame:
        """Return up to `count` rows nearest to the pair in either order, with `similarity` > 0."""
        query = normalise_texts([first, second])
        scorer = Indel.normalized_similarity
        left, right = (cdist(query, column, scorer=scorer) for column in self._columns)
        similarity = np.maximum(left[0] + right[1], left[1] + right[0]) / 2
        nearest = pd.Series(similarity).nlargest(count)
        nearest = nearest[nearest > 0]
        return self.pairs.iloc[nearest.index].assign(similarity=nearest.to_numpy())


def read_labelled_pairs(names: list[str]) -> pd.DataFrame:
    """Concatenate the labelled rows of the saved data sets `names`, with a `dataset` column."""
    tables = [load_dataset_pairs(name)[PAIR_COLUMNS].assign(dataset=name) for name in names]
    return pd.concat(tables, ignore_index=True).dropna(subset="label")
