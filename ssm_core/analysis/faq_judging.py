"""Evaluation of FAQ search against a TF-IDF baseline."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.analysis.search import FaqIndex
from ssm_core.arrays import Interval
from ssm_core.data.faq import NO_ENTRY, Faq, FaqEntry, FaqQuery
from ssm_core.errors import InputError
from ssm_core.evaluation.leakage import find_seen_sentences
from ssm_core.evaluation.metrics import compute_wilson_interval
from ssm_core.locales.translator import Message, Translator, compose_text
from ssm_core.matcher.registry import AUTO, get_model_title
from ssm_core.matcher.validation import Rejection, format_rejection, restore_note
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.retrieval.tfidf import rank_entries_by_tfidf, subtract_runner_up
from ssm_core.text.normalise import normalise_texts

MAX_QUERIES = 5_000  # a longer list is sampled
WITHHELD_ENTRY_PERIOD = 5  # one entry in this many is withheld
RETRIEVAL_METRICS = {
    key: (Message(f"retrieval_metrics.{key}"), Message(f"retrieval_metric_help.{key}"))
    for key in ("top1", "top3", "answered", "wrong", "false_alarms")
}


@dataclass(frozen=True)
class Proportion:
    count: int
    total: int
    value: float  # NaN if the total is 0
    interval: Interval  # 95%

    @classmethod
    def from_mask(cls, mask: pd.Series) -> Proportion:
        count, total = int(mask.sum()), len(mask)
        value = count / total if total else np.nan
        return cls(count, total, value, compute_wilson_interval(count, total))

    def __str__(self) -> str:
        """Return a `Message` with the value and its interval."""
        key = "proportion" if self.total else "undefined"
        low, high = self.interval
        return Message(f"retrieval_evaluation.{key}", value=self.value, low=low, high=high)


@dataclass(frozen=True)
class FaqEvaluation:
    model_name: str
    model: dict[str, Proportion]  # by the keys of RETRIEVAL_METRICS
    tfidf: dict[str, Proportion]  # answering as many queries as the model does
    queries: pd.DataFrame  # query, expected, found, score, outcome, tfidf_found, note
    thresholds: dict[str, float]  # by language
    method: str
    warnings: list[str]
    rejections: list[Rejection | None]  # by row of `queries`
    seen_count: int  # queries that are left out because the model was fine-tuned on them

    def build_metric_table(self, language: str = "en") -> pd.DataFrame:
        """Format each metric with its 95% interval, for the model and for TF-IDF."""
        translate = Translator(language)
        rows = [
            [*map(translate.localise, (title, str(self.model[key]), str(self.tfidf[key])))]
            for key, (title, _) in RETRIEVAL_METRICS.items()
        ]
        header = translate("retrieval_evaluation.header")
        return pd.DataFrame(
            rows, columns=[header, get_model_title(self.model_name, language), "TF-IDF"]
        )


def hold_out_queries(faq: Faq) -> tuple[Faq, list[FaqQuery]]:
    """Hold out every second alternative phrasing of `faq` as a query, and one entry in five.

    The queries of a withheld entry are unanswerable.
    """
    normalised = iter(normalise_texts(faq.list_phrasings()["phrasing"].tolist()))
    alternatives = []  # by entry, deduplicated so that no query leaks into the index
    for entry in faq.entries:
        texts: dict[str, str] = {}
        for text in entry.phrasings:
            texts.setdefault(next(normalised), text)
        alternatives.append(list(texts.values())[1:])
    eligible = [index for index in range(len(faq.entries)) if alternatives[index]]
    if not eligible:
        raise InputError(Message("analysis_errors.no_test_phrasings"))
    withheld = set(random.Random(0).sample(eligible, len(eligible) // WITHHELD_ENTRY_PERIOD))
    entries: list[FaqEntry] = []
    queries = []
    for index, entry in enumerate(faq.entries):
        expected = NO_ENTRY if index in withheld else len(entries)
        queries += [FaqQuery(text, expected) for text in alternatives[index][::2]]
        if index not in withheld:
            entries.append(replace(entry, alternatives=alternatives[index][1::2]))
    return Faq(entries, faq.summary), queries


def compute_query_outcomes(
    ranked: pd.DataFrame, queries: Sequence[FaqQuery], answer_count: int | None = None
) -> pd.DataFrame:
    """Return `expected`, the best `entry`, its `score`, `top1`, `top3` and `answered` by query.

    A query is answered if its best entry is a match and not a close call. With `answer_count`,
    that many queries with the highest confidence are answered instead.
    """
    expected = np.array([query.expected for query in queries])
    correct = ranked[(ranked["entry"] == expected[ranked["row"]]) & (ranked["rank"] <= 3)]
    best = ranked[ranked["rank"] == 1].set_index("row")
    best = best.reindex(range(len(queries)), columns=["entry", "score", "match", "close_call"])
    is_unambiguous = best["close_call"].ne(True)
    if answer_count is None:
        is_answered = best["match"].eq(True) & is_unambiguous
    else:
        confidence = best["score"].where(is_unambiguous, best["score"] / 2)
        is_answered = confidence.rank(method="first", ascending=False) <= answer_count
    return pd.DataFrame(
        {
            "expected": expected,
            "entry": best["entry"].fillna(NO_ENTRY).astype(int),
            "score": best["score"],
            "top1": best["entry"] == expected,
            "top3": best.index.isin(correct["row"]),
            "answered": is_answered,
        }
    )


def compute_retrieval_metrics(outcomes: pd.DataFrame) -> dict[str, Proportion]:
    """Compute the `RETRIEVAL_METRICS` of `outcomes` from `compute_query_outcomes`."""
    is_answerable = outcomes["expected"] != NO_ENTRY
    return {
        "top1": Proportion.from_mask(outcomes["top1"][is_answerable]),
        "top3": Proportion.from_mask(outcomes["top3"][is_answerable]),
        "answered": Proportion.from_mask(outcomes["answered"]),
        "wrong": Proportion.from_mask(outcomes["answered"] & ~outcomes["top1"]),
        "false_alarms": Proportion.from_mask(outcomes["answered"][~is_answerable]),
    }


def compute_baseline_outcomes(
    faq: Faq, queries: Sequence[FaqQuery], answer_count: int
) -> pd.DataFrame:
    """Return the `compute_query_outcomes` of TF-IDF when it answers `answer_count` queries.

    Like the model, it may abstain on close calls. It does so if that gives fewer wrong answers.
    """
    ranked = rank_entries_by_tfidf(faq, [query.text for query in queries])
    rankings = ranked, subtract_runner_up(ranked)
    outcomes = (compute_query_outcomes(ranking, queries, answer_count) for ranking in rankings)
    return min(outcomes, key=lambda each: compute_retrieval_metrics(each)["wrong"].count)


def judge_faq(
    faq: Faq,
    queries: Sequence[FaqQuery] | None = None,
    model: str | Path = AUTO,
    threshold: float | None = None,
    progress: ProgressCallback = ignore_progress,
    *,
    candidates: str | Path | None = None,
) -> FaqEvaluation:
    """Evaluate search on `queries`, by default held out of `faq`. A rejected query is a miss."""
    method: list[str] = []
    if queries is None:
        faq, queries = hold_out_queries(faq)
        method.append(Message("retrieval_evaluation.held_out"))
    if not queries:
        raise InputError(Message("analysis_errors.no_queries"))
    is_seen = find_seen_sentences(str(model), [query.text for query in queries])
    if seen_count := int(is_seen.sum()):
        if is_seen.all():
            raise InputError(
                Message("analysis_errors.all_queries_seen", model=model, seen_count=seen_count)
            )
        method.append(Message("evaluation.seen_queries", count=seen_count))
        queries = list(compress(queries, ~is_seen))
    if len(queries) > MAX_QUERIES:
        method.append(Message("retrieval_evaluation.sampled", count=len(queries)))
        sample = random.Random(0).sample(range(len(queries)), MAX_QUERIES)
        queries = [queries[row] for row in sorted(sample)]
    texts = [query.text for query in queries]
    index = FaqIndex(faq, model, threshold, candidates=candidates)
    ranked, rejections = index.rank_entries(texts, progress=progress)
    notes = [*map(format_rejection, rejections)]
    if all(notes):
        raise InputError(Message("analysis_errors.no_query_searched", note=restore_note(notes[0])))
    outcomes = compute_query_outcomes(ranked, queries)
    is_answered, is_unanswerable = outcomes["answered"], outcomes["expected"] == NO_ENTRY
    baseline = compute_baseline_outcomes(faq, queries, is_answered.sum())

    questions = np.array([*(entry.question for entry in faq.entries), ""], object)  # NO_ENTRY is -1
    details = pd.DataFrame(
        {
            "query": texts,
            "expected": questions[outcomes["expected"]],
            "found": questions[outcomes["entry"]],
            "score": outcomes["score"],
            "outcome": np.select(
                [is_answered & outcomes["top1"], is_answered, is_unanswerable],
                ["right answer", "wrong answer", "rightly unanswered"],
                "missed",
            ),
            "tfidf_found": questions[baseline["entry"]],
            "note": notes,
        }
    )
    counts = Message(
        "retrieval_evaluation.counts",
        queries=len(queries),
        unanswerable=is_unanswerable.sum(),
        rejected=sum(map(bool, notes)),
        entries=len(faq.entries),
    )
    method += [index.threshold_summary, Message("retrieval_evaluation.baseline")]
    return FaqEvaluation(
        index.retriever.matcher.name,
        compute_retrieval_metrics(outcomes),
        compute_retrieval_metrics(baseline),
        details,
        index.thresholds,
        compose_text(lambda translate: translate.join_sentences([counts, *method])),
        index.warnings,
        rejections,
        seen_count,
    )
