"""The matching pairs in a list of questions, found by scoring nearest neighbours only."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ssm_core.arrays import IntArray
from ssm_core.progress import ProgressCallback, ignore_progress, scale_progress
from ssm_core.retrieval.long_questions import flag_long_questions, score_long_candidates
from ssm_core.retrieval.retriever import EncodedQuestions, Retriever, find_candidates

# Neighbours are scored in passes that end at these ranks. A question enters the next pass only if
# the far half of this one has a match, so the cost is proportional to the number of duplicates.
_RANK_CUTOFFS = (4, 8, 16, 32)


class PairGraph:
    """Scores pairs of distinct questions by index, and caches the scores."""

    def __init__(self, retriever: Retriever, questions: EncodedQuestions) -> None:
        self._retriever, self.questions = retriever, questions
        columns = {"score": np.empty(0), "match": np.empty(0, bool)}
        self._cache = pd.DataFrame(columns, index=np.empty(0, np.int64))

    def score_pairs(
        self, first: IntArray, second: IntArray, progress: ProgressCallback = ignore_progress
    ) -> pd.DataFrame:
        """Return `score` and `match` for each pair of indices in `first` and `second`."""
        texts = self.questions.texts
        keys = np.minimum(first, second) * len(texts) + np.maximum(first, second)
        if len(new_keys := np.setdiff1d(keys, self._cache.index)):
            low, high = np.divmod(new_keys, len(texts))
            scores, thresholds = self._retriever.score_pairs(texts[low], texts[high], progress)
            scored = pd.DataFrame({"score": scores, "match": scores >= thresholds}, new_keys)
            self._cache = pd.concat([self._cache, scored])
        return self._cache.loc[keys].reset_index(drop=True)

    def score_neighbours(
        self,
        progress: ProgressCallback = ignore_progress,
        expand: bool = True,
        max_first_pass_pairs: int = 50_000,
    ) -> None:
        """Score each question against its nearest neighbours, in one pass unless `expand`.

        The early passes of a short list are merged, up to `max_first_pass_pairs` candidates.
        """
        count = len(self.questions.texts)
        merged_count = sum(rank * count <= max_first_pass_pairs for rank in _RANK_CUTOFFS[1:-1])
        cutoffs = _RANK_CUTOFFS[merged_count:] if expand else _RANK_CUTOFFS[:1]
        # Rank 0 is the question itself.
        candidates = find_candidates(self.questions, self.questions, cutoffs[-1] + 1)
        candidates = candidates[candidates["query"] != candidates["known"]]
        is_long = flag_long_questions(self.questions.texts)
        is_long_pair = is_long[candidates["query"]] | is_long[candidates["known"]]
        if is_long_pair.any():
            long_progress = scale_progress(progress, 0, is_long.mean())
            progress = scale_progress(progress, is_long.mean(), 1)
            score_long_candidates(
                candidates[is_long_pair], self.questions.texts, self.score_pairs, long_progress
            )
            candidates = candidates[~is_long_pair]
        is_active = np.ones(count, bool)
        for step, (start, stop) in enumerate(pairwise((-1, *cutoffs))):
            is_in_pass = candidates["rank"].between(start + 1, stop)
            batch = candidates[is_in_pass & is_active[candidates["query"]]]
            first, second = batch["query"].to_numpy(), batch["known"].to_numpy()
            pass_progress = scale_progress(progress, 1 - 0.5**step, 1 - 0.5 ** (step + 1))
            is_match = self.score_pairs(first, second, pass_progress)["match"].to_numpy()
            is_active[:] = False
            is_active[first[is_match & (batch["rank"].to_numpy() > (start + stop + 1) / 2)]] = True

    def get_scored_pairs(self) -> pd.DataFrame:
        """Return the cached pairs, with `first` < `second`, `score` and `match`."""
        first, second = np.divmod(self._cache.index.to_numpy(), max(len(self.questions.texts), 1))
        return self._cache.reset_index(drop=True).assign(first=first, second=second)
