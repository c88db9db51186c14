"""A model's prediction for each labelled pair, with the features for filters and slices."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ssm_core.analysis.conditions import Condition, list_conditions
from ssm_core.analysis.pair_features import compute_pair_features
from ssm_core.arrays import BoolArray, FloatArray, IntArray, Interval
from ssm_core.data.columns import PAIR_COLUMNS
from ssm_core.data.score_columns import get_score_columns, list_prediction_columns
from ssm_core.evaluation.datasets import resolve_dataset
from ssm_core.evaluation.metrics import LabelledScores, Metrics, compute_outcome_index
from ssm_core.evaluation.scoring import DatasetPredictions, attach_labels, score_dataset
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.chunking import iter_chunk_slices
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.protocol import SupportsVocabulary
from ssm_core.matcher.registry import get_model_fingerprint
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.storage.notes import hash_normalised_pair
from ssm_core.storage.result_cache import get_cached_table
from ssm_core.tables.frames import convert_to_text
from ssm_core.tables.writer import get_excel_limit_error
from ssm_core.text.normalise import normalise_texts

# In the order of `ConfusionMatrix`.
OUTCOME_NAMES = {
    "true_match": "True match",
    "false_match": "False match",
    "missed_match": "Missed match",
    "true_non_match": "True non-match",
    "refused_non_match": "Refused non-match",
}
_CHUNK_CHARACTERS = 2_000_000  # bounds the memory


@dataclass(frozen=True, eq=False)
class Cases:
    """The pairs of `labelled_scores`, most confident errors first. A rejected pair is an error.

    `table` holds `row` (in the data set, from 0), `sentence1`, `sentence2`, `label`, `score`,
    `threshold`, `rejection`, `outcome`, `wrong`, `unknown` (a token count), `key` (of its note)
    and the columns of `compute_pair_features`.
    `extra_columns` holds the data set's other columns, as text, in the same order. For a score
    column, `score` and `threshold` are in the column's units, so a match may be below `threshold`.
    """

    model: str
    table: pd.DataFrame
    extra_columns: pd.DataFrame
    has_vocabulary: bool  # if False, `unknown` is always 0
    labelled_scores: LabelledScores
    score_columns: tuple[str, ...]  # the extra columns that are named as systems
    source: Cases | None = None  # the same rows, before `relabel_cases`

    @cached_property
    def is_error(self) -> BoolArray:
        return self.table["wrong"].to_numpy(bool)

    @cached_property
    def texts(self) -> pd.Series:
        """Return both sentences of each case, normalised, on a line each."""
        if self.source:
            return self.source.texts
        first, second = _normalise_pairs(self.table)
        return pd.Series(map("{}\n{}".format, first, second, strict=True), dtype="str")

    @property
    def metrics(self) -> Metrics:
        return self.labelled_scores.metrics

    @property
    def score_range(self) -> Interval:
        if not self.labelled_scores.column:
            return 0.0, 1.0
        return float(self.table["score"].min()), float(self.table["score"].max())

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        """Return the conditions for slices. A system's output is no property of a pair."""
        if self.source:
            return self.source.conditions
        leaked = list_prediction_columns(self.extra_columns.assign(label=self.table["label"]))
        properties = self.extra_columns.drop(columns=[*self.score_columns, *leaked])
        return list_conditions(self.table, properties)

    @cached_property
    def _fits_excel(self) -> bool:
        return get_excel_limit_error(self._get_user_columns()) is None

    def _get_user_columns(self) -> pd.DataFrame:
        sentences = self.table[["sentence1", "sentence2"]]
        return pd.concat([sentences, self.extra_columns], axis="columns")

    def get_excel_limit_error(self, rows: IntArray) -> str | None:
        """Return why Excel cannot hold an export of `rows`, or None if it can."""
        if self._fits_excel:
            return None
        return get_excel_limit_error(self._get_user_columns().iloc[rows])


def _normalise_pairs(pairs: pd.DataFrame) -> tuple[list[str], list[str]]:
    first, second = (normalise_texts(pairs[side].tolist()) for side in ("sentence1", "sentence2"))
    return first, second


def _compute_chunk_features(
    pairs: pd.DataFrame, languages: np.ndarray, scorers: dict[str, SupportsVocabulary]
) -> pd.DataFrame:
    first, second = _normalise_pairs(pairs)
    sentences, unknown = np.array([first, second], object).T, np.zeros(len(pairs), np.int64)
    for language, scorer in scorers.items():
        if (mask := languages == language).any():
            indices, distinct = pd.factorize(sentences[mask].ravel())
            counts = scorer.count_unknown_tokens(distinct.tolist())
            unknown[mask] = counts[indices].reshape(-1, 2).sum(axis=1)
    keys = list(map(hash_normalised_pair, first, second, strict=True))
    features = compute_pair_features(first, second).assign(key=keys)
    return features.assign(unknown=unknown) if scorers else features


def _compute_features(
    model: str, pairs: pd.DataFrame, languages: np.ndarray, progress: ProgressCallback
) -> pd.DataFrame:
    """Compute the columns of `Cases.table` that depend on text. `unknown` needs a vocabulary."""
    matcher = None if is_column_model(model) else Matcher.load(model)
    scorers: dict[str, SupportsVocabulary] = {
        language: scorer
        for language in set(languages) - {""}
        if matcher and isinstance(scorer := matcher.get_scorer(language), SupportsVocabulary)
    }
    lengths, chunks = pairs["sentence1"].str.len() + pairs["sentence2"].str.len(), []
    for span in iter_chunk_slices(lengths.tolist(), _CHUNK_CHARACTERS):
        progress(span.start / len(pairs))
        chunks.append(_compute_chunk_features(pairs.iloc[span], languages[span], scorers))
    return pd.concat(chunks, ignore_index=True)


def compute_absolute_errors(scores: FloatArray, labels: BoolArray, is_column: bool) -> FloatArray:
    """Return how far each score is from its label, or -1. A column's scores are ranked first."""
    if is_column:
        scores = np.asarray(pd.Series(scores).rank(pct=True), np.float64)
    return np.nan_to_num(np.abs(labels - scores), nan=-1)


def _compute_outcome_columns(labelled: LabelledScores, order: IntArray) -> dict[str, Any]:
    """Return the columns of `Cases.table` that depend on labels, for the entries `order`."""
    indices = compute_outcome_index(labelled.scores, labelled.labels, labelled.thresholds)
    return {
        "label": labelled.labels[order],
        "score": labelled.sign * labelled.scores[order],
        "threshold": labelled.sign * np.asarray(labelled.thresholds)[order],
        "outcome": pd.Categorical.from_codes(indices[order], pd.Index(list(OUTCOME_NAMES))),
        "wrong": ~labelled.is_correct[order],
    }


def relabel_cases(cases: Cases, pairs: pd.DataFrame, predictions: DatasetPredictions) -> Cases:
    """Apply the labels of `pairs` to `cases`, in their order. The labelled rows must be equal."""
    labelled = attach_labels(predictions, pairs)
    order = np.searchsorted(labelled.rows, cases.table["row"])
    table = cases.table.assign(**_compute_outcome_columns(labelled, order))
    return replace(cases, table=table, labelled_scores=labelled, source=cases)


def make_cases(
    model: str,
    pairs: pd.DataFrame,
    predictions: DatasetPredictions,
    progress: ProgressCallback = ignore_progress,
) -> Cases:
    """Join `pairs` with `predictions`, and keep the rows that `attach_labels` selects."""
    labelled = attach_labels(predictions, pairs)
    rows, labels, scores = labelled.rows, labelled.labels, labelled.scores
    pairs = pairs.iloc[rows]
    predictions.raise_if_all_rejected(rows)
    features = get_cached_table(
        f"features {get_model_fingerprint(model)}",
        pairs,
        partial(_compute_features, model, pairs, predictions.languages[rows], progress),
    )
    table = features.assign(
        unknown=features.get("unknown", 0),
        row=rows,
        sentence1=pairs["sentence1"].array,
        sentence2=pairs["sentence2"].array,
        rejection=predictions.rejections[rows],
    )
    absolute_errors = compute_absolute_errors(scores, labels, bool(labelled.column))
    order = np.lexsort((-absolute_errors, labelled.is_correct))
    extra_columns = convert_to_text(pairs.drop(columns=PAIR_COLUMNS))
    table = table.iloc[order].reset_index(drop=True)
    table = table.assign(**_compute_outcome_columns(labelled, order))
    extra_columns = extra_columns.iloc[order].reset_index(drop=True)
    score_columns = (
        *get_score_columns(pairs),
        *([labelled.column.name] if labelled.column else []),
    )
    return Cases(model, table, extra_columns, "unknown" in features, labelled, score_columns)


def load_cases(data: str, model: str, original_labels: bool = False) -> Cases:
    """Score `data`, a data set name or a file, with `model`."""
    dataset = resolve_dataset(data, allow_files=True)
    pairs = dataset.read_visible_pairs(original_labels=original_labels)
    return make_cases(model, pairs, score_dataset(model, pairs))
