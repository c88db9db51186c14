"""The FAQ entries that are closest to a query."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.data.faq import Faq
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.matcher import make_token_limit_rejection
from ssm_core.matcher.registry import AUTO
from ssm_core.matcher.validation import Rejection, RejectionReason, describe_rejection, restore_note
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.retrieval.neighbours import GroupLimit
from ssm_core.retrieval.retriever import EncodedQuestions, Retriever, find_candidates

MAX_HITS = 20
MAX_PHRASINGS = 100_000
_MIN_CANDIDATES = 12  # phrasings re-scored for each query
_MAX_CANDIDATES_PER_ENTRY = 4  # so that one large entry cannot supply every candidate
_MIN_ODDS_RATIO = 3  # of the best answer to the next, for a match that is not a close call
AMBIGUITY_MESSAGE = Message("retrieval.ambiguous")


@dataclass(frozen=True)
class SearchResult:
    question: str
    answer: str
    phrasing: str  # the entry's closest one
    score: float
    threshold: float
    match: bool
    close_call: bool  # the query's best match is ambiguous: another answer has similar odds


def flag_ambiguous_queries(candidates: pd.DataFrame) -> pd.Series:
    """Flag each row whose `query` is ambiguous. `candidates` is sorted best first."""
    answers = candidates.drop_duplicates(["query", "answer"])
    odds = answers["score"] / (1 - answers["score"]).clip(lower=1e-12)
    next_odds = odds.groupby(answers["query"]).shift(-1)
    is_ambiguous = answers["match"] & (odds < _MIN_ODDS_RATIO * next_odds)
    return candidates["query"].map(is_ambiguous.groupby(answers["query"]).first()).astype(bool)


class _CandidateSource:
    """Retrieves `phrasings`, with a limit on the number that share a value of the column `key`."""

    def __init__(self, phrasings: pd.DataFrame, encoded: EncodedQuestions, key: str) -> None:
        self._encoded, self._key = encoded, key
        self._phrasings = phrasings.drop_duplicates(["known", key]).groupby("known").head(MAX_HITS)
        # A text may occur under several values of `key`, so each set of values is one group.
        hashes = pd.util.hash_pandas_object(self._phrasings[key], index=False)
        groups = hashes.groupby(self._phrasings["known"]).sum()
        self._limit = GroupLimit(groups.factorize()[0], _MAX_CANDIDATES_PER_ENTRY)

    def find_candidates(self, queries: EncodedQuestions, count: int) -> pd.DataFrame:
        neighbours = find_candidates(queries, self._encoded, count, self._limit)
        rows = neighbours.merge(self._phrasings).sort_values(["query", "rank"], kind="stable")
        rows = rows.groupby(["query", self._key]).head(_MAX_CANDIDATES_PER_ENTRY)
        return rows.groupby("query").head(count)


class FaqIndex:
    """A thread-safe search index over `faq`. `thresholds` maps each language to its threshold."""

    def __init__(
        self,
        faq: Faq,
        model: str | Path = AUTO,
        threshold: float | None = None,
        *,
        candidates: str | Path | None = None,
    ) -> None:
        self.faq, self.retriever = faq, Retriever(model, "search", threshold, candidates)
        phrasings = faq.list_phrasings()
        if len(phrasings) > MAX_PHRASINGS:
            raise InputError(
                Message(
                    "analysis_errors.too_many_phrasings", count=len(phrasings), limit=MAX_PHRASINGS
                )
            )
        self._encoded = self.retriever.encode_questions(phrasings["phrasing"])
        if not len(self._encoded.texts):
            reason = (
                restore_note(self._encoded.notes[0])
                if faq.entries
                else Message("analysis_errors.give_one")
            )
            raise InputError(Message("analysis_errors.no_question_searchable", reason=reason))
        self.thresholds = self.retriever.thresholds
        self.threshold_summary = self.retriever.describe_thresholds(self._encoded)
        self.warnings: list[str] = [
            Message("retrieval.phrasing_skipped", phrasing=text[:40], note=restore_note(note))
            for text, note in zip(phrasings["phrasing"], self._encoded.notes, strict=True)
            if note
        ]
        self.answer_ids = faq.compute_answer_ids()
        phrasings["known"] = self._encoded.indices
        phrasings["answer"] = self.answer_ids[phrasings["entry"]]
        # Many entries with one answer could otherwise hide a close call.
        keys = ["entry", "answer"] if len(set(self.answer_ids)) < len(faq.entries) else ["entry"]
        searchable = phrasings[phrasings["known"] >= 0]
        self._sources = [_CandidateSource(searchable, self._encoded, key) for key in keys]

    def search(self, query: str, top: int = 3) -> list[SearchResult]:
        """Return the `top` entries for `query`, best first. Only a `match` is an answer."""
        if not 1 <= top <= MAX_HITS:
            raise InputError(Message("analysis_errors.top_range", limit=MAX_HITS, top=top))
        ranked, (rejection,) = self.rank_entries([query], top)
        if rejection:
            raise InputError(describe_rejection(rejection))
        entries = [self.faq.entries[index] for index in ranked["entry"]]
        rows = ranked[["phrasing", "score", "threshold", "match", "close_call"]].to_numpy().tolist()
        return [
            SearchResult(entry.question, entry.answer, *row)
            for entry, row in zip(entries, rows, strict=True)
        ]

    def find_candidates(self, queries: EncodedQuestions, count: int) -> pd.DataFrame:
        """Return `entry`, `answer` and `phrasing` for each `query`, up to `count` per source."""
        rows = pd.concat([source.find_candidates(queries, count) for source in self._sources])
        return rows.drop_duplicates(["query", "known", "entry"], ignore_index=True)

    def rank_entries(
        self, queries: Iterable[str], top: int = 3, progress: ProgressCallback = ignore_progress
    ) -> tuple[pd.DataFrame, list[Rejection | None]]:
        """Return the `top` entries for each of `queries`, and each query's rejection, if any.

        The table has the query's `row`, `rank` from 1, `entry`, `phrasing`, `score`,
        `threshold`, `match` and `close_call`.
        """
        encoded = self.retriever.encode_questions(queries)
        hits = self.find_candidates(encoded, max(_MIN_CANDIDATES, top * _MAX_CANDIDATES_PER_ENTRY))
        scores, thresholds = self.retriever.score_pairs(
            encoded.texts[hits["query"]], hits["phrasing"].to_numpy(object), progress
        )
        hits = hits.assign(score=scores, threshold=thresholds, match=scores >= thresholds)
        retrieved = set(hits["query"])
        hits = hits.dropna(subset="score")  # past a cross-encoder's token limit
        hits = hits.sort_values(["match", "score"], ascending=False, kind="stable")
        hits["close_call"] = flag_ambiguous_queries(hits)
        hits = hits.drop_duplicates(["query", "entry"]).groupby("query").head(top)
        hits["rank"] = hits.groupby("query").cumcount() + 1
        rows = pd.DataFrame({"row": np.arange(len(encoded.indices)), "query": encoded.indices})
        ranked = rows.merge(hits).sort_values(["row", "rank"], ignore_index=True)
        rejections = list(encoded.rejections)
        for row in np.setdiff1d(rows["row"], ranked["row"]):
            if encoded.indices[row] in retrieved:
                info = next(iter(self.retriever.matcher.infos.values()))
                rejections[row] = make_token_limit_rejection(info, "question")
            rejections[row] = rejections[row] or Rejection(RejectionReason.LANGUAGE_NOT_IN_FAQ)
        return ranked.drop(columns=["query", "known", "answer"]), rejections
