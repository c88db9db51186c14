"""A model's predictions on a data set. Every interface gets them from `score_dataset`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.data.corpora import compute_pairs_digest
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.decision_rules import ThresholdGoal, select_decision_rule
from ssm_core.evaluation.leakage import find_seen_pairs, has_unknown_training_pairs
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.locales.names import is_column_model
from ssm_core.locales.translator import Message
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.matcher import Matcher, PairPredictions, mark_review_pairs
from ssm_core.matcher.registry import DEFAULT_BASELINE, list_models, resolve_model
from ssm_core.matcher.scorers.column import ColumnInfo, read_column_scores
from ssm_core.matcher.validation import Rejection, RejectionReason, detect_main_language
from ssm_core.progress import ProgressCallback
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.record import load_record
from ssm_core.storage.result_cache import get_cached_table

USER_DATA_BASELINES = DEFAULT_BASELINE, "word-overlap"
_MAX_DEFAULT_ADDED_MODELS = 2  # each may take minutes on a large data set


@dataclass(frozen=True, kw_only=True)
class DatasetPredictions(PairPredictions):
    """Predictions for every row of a data set, and which rows the model has seen."""

    is_seen: BoolArray
    has_unknown_training_pairs: bool = False
    column: ColumnInfo | None = None  # for a score column, whose scores are not probabilities
    selected_threshold: float | None = None  # for new pairs, if `thresholds` are out of fold


def list_default_added_models(language: str) -> list[str]:
    """List the Hugging Face models and ensembles that are compared on a user's data by default."""
    names = [name for name, info in list_models(language)[0].items() if info.registration_directory]
    return names[:_MAX_DEFAULT_ADDED_MODELS]


def attach_labels(predictions: DatasetPredictions, pairs: pd.DataFrame) -> LabelledScores:
    """Select the rows that count in an evaluation: those that are labelled and not seen."""
    labels = select_labelled_rows(pairs)["label"].to_numpy(bool)
    labelled_rows = np.flatnonzero(pairs["label"].notna())
    is_seen = predictions.is_seen[labelled_rows]
    if not len(rows := labelled_rows[~is_seen]):
        model = ", ".join(sorted(set(predictions.models) - {""}))
        raise InputError(
            Message("evaluation_errors.all_pairs_seen", count=len(labels), model=model)
        )
    return LabelledScores(
        predictions.scores[rows],
        labels[~is_seen],
        predictions.thresholds[rows],
        rows,
        int(is_seen.sum()),
        predictions.has_unknown_training_pairs,
        predictions.column,
        predictions.selected_threshold,
    )


def cross_validate_predictions(
    predictions: DatasetPredictions, pairs: pd.DataFrame, match_rate: float | None = None
) -> DatasetPredictions:
    """Give each labelled row the most accurate threshold on the other folds, at `match_rate`.

    A 0/1 column has no other threshold, and is returned unchanged.
    """
    is_selected, column = predictions.selected_threshold is not None, predictions.column
    if is_selected or (column and column.is_binary):
        return predictions
    goal = ThresholdGoal(match_rate=match_rate)
    _, rule, held_out, _ = select_decision_rule(attach_labels(predictions, pairs), goal)
    thresholds = np.full(len(pairs), rule.threshold)
    thresholds[held_out.rows] = held_out.thresholds
    thresholds[np.isnan(predictions.scores)] = np.nan
    return replace(predictions, thresholds=thresholds, selected_threshold=rule.threshold)


def evaluate_model(model: str, pairs: pd.DataFrame, cross_validate: bool = False) -> LabelledScores:
    """Score the labelled rows of `pairs` that `model` has not seen. `column:NAME` is a column.

    With `cross_validate`, a threshold that is cross-validated on them replaces the system's own.
    """
    pairs = select_labelled_rows(pairs)
    predictions = score_dataset(model, pairs)
    predictions.raise_if_all_rejected()
    if cross_validate:
        predictions = cross_validate_predictions(predictions, pairs)
    return attach_labels(predictions, pairs)


def _find_only_checkpoint(model: str) -> CheckpointEntry | None:
    info, *others = resolve_model(model).values()
    return None if others else info.checkpoint


def _restore_predictions(
    model: str, pairs: pd.DataFrame, logits: FloatArray, languages: NDArray[np.object_]
) -> PairPredictions:
    """Apply the current thresholds of `model` to stored `logits`, where NaN is a rejection."""
    scores, thresholds = np.full((2, len(pairs)), np.nan)
    names, rejections = np.full(len(pairs), "", object), np.full(len(pairs), None)
    if (is_rejected := np.isnan(logits)).any():  # the reasons are not stored
        rows, matcher = pairs[is_rejected], Matcher.load(model)
        rejections[is_rejected] = matcher.judge(rows.sentence1, rows.sentence2).rejections
    infos = resolve_model(model)
    for language, info in infos.items():
        mask = languages == language
        scores[mask] = compute_probabilities(logits[mask], info.calibration)
        thresholds[mask], names[mask] = info.threshold, info.name
    predictions = PairPredictions(logits, scores, thresholds, names, languages, rejections)
    return mark_review_pairs(predictions, infos)


def read_recorded_predictions(model: str, pairs: pd.DataFrame) -> PairPredictions | None:
    """Return predictions from the model's evaluation record, if it holds exactly these rows."""
    if "label" not in pairs or not (entry := _find_only_checkpoint(model)):
        return None
    config = entry.config
    record = load_record(entry.directory) if config.digests else {}
    splits = [split for split in record if len(record[split].labels) == len(pairs)]
    digest = compute_pairs_digest(pairs) if splits else ""
    split = next((split for split in splits if config.digests.get(split) == digest), None)
    if split is None:
        return None
    logits = record[split].logits
    languages = np.where(np.isnan(logits), "", config.language).astype(object)
    return _restore_predictions(model, pairs, logits, languages)


def _get_cached_predictions(
    model: str, pairs: pd.DataFrame, progress: ProgressCallback | None
) -> PairPredictions:
    """Score `pairs` through the disk cache. A new threshold does not invalidate its logits."""

    def compute_logits() -> pd.DataFrame:
        result = Matcher.load(model).judge(pairs.sentence1, pairs.sentence2, progress=progress)
        return pd.DataFrame({"logit": result.logits, "language": result.languages})

    versions = {code: (info.name, info.fingerprint) for code, info in resolve_model(model).items()}
    table = get_cached_table(f"logits {versions}", pairs, compute_logits)
    logits, languages = table["logit"].to_numpy(np.float64), table["language"].to_numpy(object)
    return _restore_predictions(model, pairs, logits.copy(), languages)


def _read_column_predictions(model: str, pairs: pd.DataFrame) -> DatasetPredictions:
    column, scores = read_column_scores(model, pairs)
    is_missing, language = np.isnan(scores), detect_main_language(pairs["sentence1"].tolist())
    predictions = DatasetPredictions(
        scores,
        scores,
        np.where(is_missing, np.nan, column.threshold or 0),
        np.where(is_missing, "", model).astype(object),
        np.where(is_missing, "", language).astype(object),
        np.where(is_missing, np.array(Rejection(RejectionReason.NO_SCORE)), np.array(None)),
        is_seen=np.zeros(len(pairs), bool),
        column=column,
    )
    if column.threshold is not None:
        return predictions
    try:
        return cross_validate_predictions(predictions, pairs)
    except InputError as error:
        raise InputError(
            Message("evaluation_errors.column_without_threshold", name=column.name, error=error)
        ) from error


def score_dataset(
    model: str, pairs: pd.DataFrame, progress: ProgressCallback | None = None
) -> DatasetPredictions:
    """Return a prediction for each row. `progress` is called only if they are not stored."""
    if is_column_model(model):
        return _read_column_predictions(model, pairs)
    recorded = read_recorded_predictions(model, pairs)
    predictions = recorded or _get_cached_predictions(model, pairs, progress)
    # Rows without labels are in no figure, so they need no hashing.
    is_seen = find_seen_pairs(model, pairs) if "label" in pairs else np.zeros(len(pairs), bool)
    return DatasetPredictions(
        **vars(predictions),
        is_seen=is_seen,
        has_unknown_training_pairs=has_unknown_training_pairs(model),
    )
