"""Disagreement between two models, and between all models and the label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.analysis.cases import Cases, compute_absolute_errors
from ssm_core.arrays import FloatArray, IntArray
from ssm_core.evaluation.metrics import compute_correct_mask, compute_outcome_index
from ssm_core.evaluation.scoring import DatasetPredictions, read_recorded_predictions, score_dataset
from ssm_core.evaluation.significance import compute_mcnemar_p_value
from ssm_core.matcher.matcher import PairPredictions
from ssm_core.matcher.registry import AUTO, resolve_model
from ssm_core.matcher.validation import detect_main_language
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.storage.catalogue import list_checkpoints


class PredictionDiff(NamedTuple):
    """Case indices, grouped by the effect of replacing the cases' model with another."""

    fixed: IntArray  # right in the model of the cases, and wrong in the other
    broken: IntArray  # wrong in the model of the cases, and right in the other
    both_wrong: IntArray
    scores: FloatArray  # the other model's, for every case, in its own units
    thresholds: FloatArray
    outcome_indices: IntArray  # in `OUTCOME_NAMES`

    @property
    def p_value(self) -> float:
        """Return the p-value of McNemar's exact test for equal accuracy."""
        return compute_mcnemar_p_value(len(self.fixed), len(self.broken))


class Consensus(NamedTuple):
    models: list[str]
    rows: IntArray  # misclassified by every model, in descending order of `confidence`
    confidence: FloatArray  # per row, the mean probability of the opposite label


def compare_predictions(cases: Cases, other: PairPredictions) -> PredictionDiff:
    """Compare `cases` with `other`, which has an entry for each row of the data set.

    A pair that the other model has seen is in no group.
    """
    rows, labels = cases.table["row"].to_numpy(), cases.table["label"].to_numpy(bool)
    scores, thresholds = other.scores[rows], other.thresholds[rows]
    is_correct = compute_correct_mask(scores, labels, thresholds)
    is_unseen, column = np.ones(len(rows), bool), None
    if isinstance(other, DatasetPredictions):
        is_unseen, column = ~other.is_seen[rows], other.column
    is_wrong, sign = ~is_correct & is_unseen, column.sign if column else 1
    absolute_errors = compute_absolute_errors(scores, labels, bool(column))
    fixed = np.flatnonzero(~cases.is_error & is_wrong)
    return PredictionDiff(
        fixed[np.argsort(-absolute_errors[fixed], kind="stable")],
        np.flatnonzero(cases.is_error & is_correct & is_unseen),
        np.flatnonzero(cases.is_error & is_wrong),
        sign * scores,
        sign * thresholds,
        compute_outcome_index(scores, labels, thresholds),
    )


def list_consensus_models(cases: Cases) -> list[str]:
    """List the shipped models for the languages of the model of `cases`, the most accurate first.

    User models are excluded, because they may have been trained on the labels under review.
    """
    if cases.labelled_scores.column:
        languages = [detect_main_language(cases.table["sentence1"].tolist())]
    else:
        languages = list(resolve_model(cases.model))
    entries = [entry for entry in list_checkpoints()[0] if entry.is_shipped]
    entries.sort(key=lambda entry: -entry.config.accuracy.get("dev", 0))
    return [entry.name for entry in entries if entry.config.language in languages]


def find_consensus(
    cases: Cases,
    pairs: pd.DataFrame,
    models: Sequence[str],
    progress: ProgressCallback = ignore_progress,
) -> Consensus:
    """Find the `cases` that all of `models` also misclassify. `pairs` is their data set.

    Each model scores only the rows that all previous ones misclassify, and abstains on a
    pair that it rejects or has seen in training.
    """
    other_models = [model for model in models if model != cases.model]
    rows = np.flatnonzero(cases.is_error & cases.table["score"].notna().to_numpy())
    labels = cases.table["label"].to_numpy(bool)
    votes = cases.table["score"].to_numpy()[None, rows]  # [models, rows]
    if cases.labelled_scores.column:  # its values are not probabilities
        votes = np.full_like(votes, np.nan)
    for index, model in enumerate(other_models):
        progress(index / len(other_models))
        dataset_rows = cases.table["row"].to_numpy()[rows]
        if recorded := read_recorded_predictions(model, pairs):
            scores, matches = recorded.scores[dataset_rows], recorded.matches[dataset_rows]
        else:
            predictions = score_dataset(model, pairs.iloc[dataset_rows])
            scores = np.where(predictions.is_seen, np.nan, predictions.scores)
            matches = predictions.matches
        mask = np.isnan(scores) | (matches != labels[rows])
        rows, votes = rows[mask], np.vstack([votes, scores])[:, mask]
    confidence = np.abs(labels[rows] - np.ma.masked_invalid(votes).mean(axis=0)).filled(0)
    order = np.argsort(-confidence, kind="stable")
    voters = other_models if cases.model == AUTO and other_models else [cases.model, *other_models]
    return Consensus(voters, rows[order], confidence[order])
