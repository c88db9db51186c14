"""Fitting a calibration or a stack on part of a data set. The other part stays for evaluation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import zscore
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.thresholds import FOLD_COUNT, fit_calibration
from ssm_core.locales.translator import Message
from ssm_core.storage.config import Calibration
from ssm_core.storage.record import LabelledLogits
from ssm_core.storage.registrations import FitSummary, Stack
from ssm_core.storage.seen_pairs import hash_pairs

MAX_FITTING_PAIRS = 4_000  # ample for a few parameters, and bounds the scoring time
_STACKING_PENALTY = 1.0  # L2, relative to the summed loss


def has_enough_labels(labels: BoolArray) -> bool:
    return int(min(labels.sum(), (~labels).sum())) >= FOLD_COUNT


def check_label_counts(labels: BoolArray, subject: str) -> None:
    if not has_enough_labels(labels):
        raise InputError(
            Message(
                "evaluation_errors.too_few_fitting_pairs",
                minimum=FOLD_COUNT,
                subset=subject,
                match_count=labels.sum(),
                non_match_count=(~labels).sum(),
            )
        )


def select_fitting_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Select about half of the distinct labelled pairs, by hash.

    A pair is in the same half for every model and data set, so the other half compares them all.
    """
    pairs = select_labelled_rows(pairs)
    hashes = hash_pairs(pairs["sentence1"].tolist(), pairs["sentence2"].tolist())[1]
    distinct, rows = np.unique(hashes, return_index=True)
    selected = pairs.iloc[rows[distinct % 2 == 0][:MAX_FITTING_PAIRS]]
    check_label_counts(
        selected["label"].to_numpy(bool), Message("evaluation_errors.subset_fitting_half")
    )
    return selected


def fit_scaled_calibration(logits: FloatArray, labels: BoolArray) -> Calibration:
    """Run `fit_calibration` on standardised `logits`, as its penalty would flatten cosines."""
    mean, deviation = float(logits.mean()), float(logits.std()) or 1.0
    fitted = fit_calibration(LabelledLogits((logits - mean) / deviation, labels))
    slope = fitted.slope / deviation
    return replace(fitted, slope=slope, offset=fitted.offset - slope * mean)


def fit_stack(
    logits: FloatArray, labels: BoolArray, member_fingerprints: Sequence[str], dataset: str
) -> Stack:
    """Fit a logistic regression on [pairs, members] `logits`.

    The calibration, the threshold and the AUC come from out-of-fold predictions.
    """
    features = np.nan_to_num(zscore(logits))
    regression = LogisticRegression(alpha=_STACKING_PENALTY / len(labels), class_weight="balanced")
    folds = StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=0)
    held_out = cross_val_predict(regression, features, labels, cv=folds, method="decision_function")
    regression.fit(features, labels)
    weights = regression.coef_[0] / logits.std(0).clip(1e-12)
    auc, *member_aucs = (float(roc_auc_score(labels, each)) for each in (held_out, *logits.T))
    return Stack(
        tuple(weights.tolist()),
        float(regression.intercept_[0] - weights @ logits.mean(0)),
        tuple(member_fingerprints),
        fit_scaled_calibration(held_out, labels),
        FitSummary(dataset, len(labels), auc, tuple(member_aucs)),
    )
