"""A model's own calibration and threshold, and the folds of cross-validation."""

from dataclasses import replace

import numpy as np
import scipy  # its subpackages are slow to import, and load on first use

from ssm_core.arrays import BoolArray, FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import LabelledScores, drop_rejected_rows
from ssm_core.locales.translator import Message
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.storage.config import Calibration
from ssm_core.storage.record import LabelledLogits

_CANDIDATES = np.arange(1, 100) / 100
_SMOOTHING_BANDWIDTH = 0.25  # in log-odds
FOLD_COUNT = 5


def find_best_threshold(
    scores: FloatArray,
    labels: BoolArray,
    false_match_cost: float = 1.0,
    missed_match_cost: float = 1.0,
    match_rate: float = 0.5,
) -> float:
    """Return the threshold that minimises the expected cost at `match_rate`.

    The decision is smoothed with a sigmoid, so that a few pairs cannot move the result far.
    """
    scores, labels = drop_rejected_rows(scores, labels)
    if labels.all() or not labels.any():
        raise InputError(Message("evaluation_errors.one_class"))
    expit, logit = scipy.special.expit, scipy.special.logit
    accepted = expit((logit(scores) - logit(_CANDIDATES)[:, None]) / _SMOOTHING_BANDWIDTH)
    costs = false_match_cost * (1 - match_rate) * accepted[:, ~labels].mean(1)
    costs += missed_match_cost * match_rate * (1 - accepted[:, labels].mean(1))
    return float(_CANDIDATES[costs.argmin()])


def assign_folds(labelled: LabelledScores) -> IntArray:
    """Return each row's fold. The folds are stratified by label, and the same on every call."""
    labels, is_scored = labelled.labels, ~np.isnan(labelled.scores)
    non_match_count, match_count = np.bincount(labels[is_scored], minlength=2)
    if min(match_count, non_match_count) < 2:
        raise InputError(
            Message(
                "evaluation_errors.too_few_for_cross_validation",
                match_count=match_count,
                non_match_count=non_match_count,
            )
        )
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels, is_scored))
    return np.argsort(order) % FOLD_COUNT


def fit_calibration(dev: LabelledLogits) -> Calibration:
    """Fit class-balanced Platt scaling to `dev`, then select the most accurate threshold."""
    from sklearn.linear_model import LogisticRegression

    is_finite = np.isfinite(dev.logits)
    regression = LogisticRegression(alpha=0.01, class_weight="balanced")
    regression.fit(dev.logits[is_finite, None], dev.labels[is_finite])
    # A slope above 0 keeps the order of the logits, and equal sentences at 1.
    scaled = Calibration(max(float(regression.coef_[0, 0]), 1e-3), float(regression.intercept_[0]))
    scores = compute_probabilities(dev.logits, scaled)
    return replace(scaled, threshold=find_best_threshold(scores, dev.labels))
