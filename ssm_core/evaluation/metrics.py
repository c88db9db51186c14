"""Classification metrics with 95% intervals.

A rejected row (NaN) is an error in accuracy, and a miss if it is a match. It is never a predicted
match, so precision and AUC are over the scored rows.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.arrays import BoolArray, FloatArray, IntArray, Interval
from ssm_core.errors import InputError
from ssm_core.locales.names import METRIC_NAMES
from ssm_core.locales.translator import Message
from ssm_core.matcher.scorers.column import ColumnInfo
from ssm_core.storage.finetuning import Estimate

_Z_95 = NormalDist().inv_cdf(0.975)


class ConfusionMatrix(NamedTuple):
    true_matches: int
    false_matches: int
    missed_matches: int
    true_non_matches: int
    refused_non_matches: int = 0

    @property
    def match_rate(self) -> float:
        return (self.true_matches + self.missed_matches) / sum(self)

    def scale_to_thousand(self, match_rate: float) -> tuple[float, ...]:
        """Return the four expected counts in 1,000 pairs with the given `match_rate`.

        A rejected non-match is not matched, so it counts with the true non-matches.
        """
        tp, fp, fn = self[:3]
        tn = self.true_non_matches + self.refused_non_matches
        positive_scale = 1000 * match_rate / max(tp + fn, 1)
        negative_scale = 1000 * (1 - match_rate) / max(fp + tn, 1)
        return tp * positive_scale, fp * negative_scale, fn * positive_scale, tn * negative_scale


@dataclass(frozen=True)
class Metrics:
    """Metrics as fractions. An undefined metric, such as AUC with one class, is NaN."""

    n: int
    refused: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float
    confusion: ConfusionMatrix
    intervals: dict[str, Interval]  # 95%


def compute_wilson_interval(successes: int, trials: int) -> Interval:
    if not trials:
        return np.nan, np.nan
    centre, scale = successes + _Z_95**2 / 2, trials + _Z_95**2
    margin = _Z_95 * (successes * (1 - successes / trials) + _Z_95**2 / 4) ** 0.5
    low, high = float(centre - margin) / scale, float(centre + margin) / scale
    return low if successes else 0.0, high if successes < trials else 1.0


def compute_correct_mask(
    scores: FloatArray, labels: BoolArray, threshold: float | FloatArray
) -> BoolArray:
    return np.where(labels, scores >= threshold, scores < threshold)


def compute_outcome_index(
    scores: FloatArray | float, labels: BoolArray | bool, threshold: float | FloatArray
) -> IntArray:
    """Return the index of each row's field in `ConfusionMatrix`."""
    non_match_indices = np.where(np.isnan(scores), 4, 3)
    is_match = np.greater_equal(scores, threshold)
    return np.where(labels, np.where(is_match, 0, 2), np.where(is_match, 1, non_match_indices))


def drop_rejected_rows(scores: FloatArray, labels: BoolArray) -> tuple[FloatArray, BoolArray]:
    is_scored = ~np.isnan(scores)
    return scores[is_scored], labels[is_scored]


def _rank_scores(scores: FloatArray) -> FloatArray:
    return np.asarray(pd.Series(scores).rank(), np.float64)


def _compute_auc(scores: FloatArray, labels: BoolArray) -> tuple[float, Interval]:
    """Return the AUC and its DeLong interval, computed from midranks (Sun and Xu 2014)."""
    if labels.all() or not labels.any():
        return np.nan, (np.nan, np.nan)
    ranks = _rank_scores(scores)
    placements = [
        (ranks[mask] - _rank_scores(scores[mask])) / (~mask).sum() for mask in (labels, ~labels)
    ]
    area = float(placements[0].mean())
    if area in (0, 1):  # DeLong's variance is 0: use its bound, a proportion of the smaller class
        count = min(map(len, placements))
        return area, compute_wilson_interval(int(area) * count, count)
    margin = _Z_95 * sum(values.var() / max(len(values) - 1, 1) for values in placements) ** 0.5
    return area, (max(area - float(margin), 0.0), min(area + float(margin), 1.0))


def compute_metrics(
    scores: FloatArray, labels: BoolArray, threshold: float | FloatArray
) -> Metrics:
    if not len(labels):
        raise InputError(Message("evaluation_errors.no_labelled_pairs"))
    outcomes = compute_outcome_index(scores, labels, threshold)
    confusion = ConfusionMatrix(*np.bincount(outcomes, minlength=5).tolist())
    tp, fp, fn, tn, _ = confusion
    ratios = {
        "accuracy": (tp + tn, len(labels)),
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "f1": (tp, tp + fp + fn),  # the Jaccard index J, and F1 is 2J / (1 + J)
    }
    values = {name: k / n if n else np.nan for name, (k, n) in ratios.items()}
    intervals = {name: compute_wilson_interval(*ratio) for name, ratio in ratios.items()}
    values["f1"], low, high = (2 * j / (1 + j) for j in (values["f1"], *intervals["f1"]))
    intervals["f1"] = low, high
    values["auc"], intervals["auc"] = _compute_auc(*drop_rejected_rows(scores, labels))
    refused = int(np.isnan(scores).sum())
    return Metrics(len(labels), refused, confusion=confusion, intervals=intervals, **values)


def get_metric_estimates(metrics: Metrics) -> dict[str, Estimate]:
    """Return each metric as (value, low, high), all None if it is undefined."""
    values = {name: getattr(metrics, name) for name in METRIC_NAMES}
    return {
        name: (None, None, None) if np.isnan(value) else (value, *metrics.intervals[name])
        for name, value in values.items()
    }


@dataclass(frozen=True, eq=False)
class LabelledScores:
    """The scores of one model on the labelled pairs of a data set that it has not seen."""

    scores: FloatArray
    labels: BoolArray
    thresholds: float | FloatArray  # one for all rows, or one for each
    rows: IntArray  # indices in the data set, in ascending order
    seen_count: int = 0  # labelled rows that are excluded for being in the model's training data
    has_unknown_training_pairs: bool = False
    column: ColumnInfo | None = None  # for a score column
    selected_threshold: float | None = None  # for new pairs, if `thresholds` are out of fold

    @property
    def sign(self) -> int:
        """Return the factor that converts a score or a threshold to the system's own units."""
        return self.column.sign if self.column else 1

    @property
    def has_probabilities(self) -> bool:
        """Return whether the scores are from 0 to 1, with a higher one closer to a match."""
        return self.sign > 0 and not ((self.scores < 0) | (self.scores > 1)).any()

    @cached_property
    def metrics(self) -> Metrics:
        return compute_metrics(self.scores, self.labels, self.thresholds)

    @property
    def threshold(self) -> float:
        """Return the threshold in the system's own units, or NaN if the rows have several."""
        if self.selected_threshold is not None:
            return self.sign * self.selected_threshold
        thresholds = np.broadcast_to(self.thresholds, len(self.scores))
        distinct = np.unique(thresholds[~np.isnan(self.scores)])
        return self.sign * float(distinct[0]) if len(distinct) == 1 else np.nan

    @property
    def is_correct(self) -> BoolArray:
        return compute_correct_mask(self.scores, self.labels, self.thresholds)
