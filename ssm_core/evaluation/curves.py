"""ROC, precision-recall and calibration curves of the scored rows, subsampled for plotting."""

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.evaluation.metrics import drop_rejected_rows

Curve = tuple[FloatArray, FloatArray]
_MAX_POINTS = 200
_EMPTY_CURVE: Curve = np.empty(0), np.empty(0)


def _subsample_curve(x: FloatArray, y: FloatArray) -> Curve:
    indices = np.unique(np.linspace(0, len(x) - 1, _MAX_POINTS).round().astype(int))
    return x[indices], y[indices]


def compute_roc_curve(scores: FloatArray, labels: BoolArray) -> Curve:
    """Return the false positive rates and the true positive rates of `scores`."""
    scores, labels = drop_rejected_rows(scores, labels)
    return _subsample_curve(*roc_curve(labels, scores)[:2]) if len(scores) else _EMPTY_CURVE


def compute_precision_recall_curve(scores: FloatArray, labels: BoolArray) -> Curve:
    """Return the recalls and the precisions of `scores`."""
    match_count = max(labels.sum(), 1)
    scores, labels = drop_rejected_rows(scores, labels)
    if not len(scores):
        return _EMPTY_CURVE
    precision, recall, _ = precision_recall_curve(labels, scores)
    recall = recall * labels.sum() / match_count  # a rejected match is missed at any threshold
    return _subsample_curve(recall[:-1], precision[:-1])  # the last point has no threshold


def compute_calibration_curve(scores: FloatArray, labels: BoolArray) -> Curve:
    """Return the mean score and the match rate in each decile of `scores`."""
    scores, labels = drop_rejected_rows(scores, labels)
    if not len(scores):
        return _EMPTY_CURVE
    rates, means = calibration_curve(labels, scores, n_bins=10, strategy="quantile")
    return means, rates
