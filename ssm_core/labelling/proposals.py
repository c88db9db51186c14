"""Pairs to label, proposed from a list of questions."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO
from ssm_core.retrieval.retriever import Retriever, find_candidates

# Near ranks are mostly matches, and the farther ones supply non-matches on the same topic.
_NEIGHBOUR_RANKS = [1, 2, 4, 8, 16]


def propose_pairs(
    questions: Iterable[str], model: str | Path = AUTO, max_pairs: int = 20_000
) -> pd.DataFrame:
    """Pair each distinct question with some of its nearest neighbours, by sentence vector.

    Return `sentence1` and `sentence2`. More than `max_pairs` pairs are sampled down at random.
    """
    if max_pairs < 1:
        raise InputError(Message("labelling_errors.max_pairs_range", max_pairs=max_pairs))
    encoded = Retriever(model, "duplicates").encode_questions(questions)
    candidates = find_candidates(encoded, encoded, _NEIGHBOUR_RANKS[-1] + 1)  # 0 is the query
    pairs = candidates[candidates["rank"].isin(_NEIGHBOUR_RANKS)][["query", "known"]].to_numpy()
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    if not len(pairs):
        raise InputError(Message("labelling_errors.no_proposals", count=len(encoded.texts)))
    sample = np.sort(np.random.default_rng(0).permutation(len(pairs))[:max_pairs])
    return pd.DataFrame(
        encoded.texts[pairs[sample]], columns=["sentence1", "sentence2"], dtype="str"
    )
