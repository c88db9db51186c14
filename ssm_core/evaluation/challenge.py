"""Accuracy on the challenge set, kind by kind."""

import pandas as pd

from ssm_core.data.bundled import TARGET_KINDS, read_challenge_set
from ssm_core.data.corpora import compute_pairs_digest
from ssm_core.evaluation.metrics import compute_correct_mask
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.storage.config import ModelConfig
from ssm_core.storage.record import EvaluationRecord

TARGET_KINDS_TOTAL = "all with a target"


def compute_accuracy_by_kind(config: ModelConfig, record: EvaluationRecord) -> pd.Series:
    """Return the accuracy on each target kind, on their total, then on each other kind.

    The result is empty if `record` was computed on another version of the challenge set.
    """
    pairs = read_challenge_set(config.language)
    if config.digests.get("challenge") != compute_pairs_digest(pairs):
        return pd.Series(dtype=float)
    logits, labels = record["challenge"]
    scores = compute_probabilities(logits, config.calibration)
    is_correct = pd.Series(compute_correct_mask(scores, labels, config.calibration.threshold))
    accuracies = is_correct.groupby(pairs["kind"]).mean()
    total = pd.Series({TARGET_KINDS_TOTAL: is_correct[pairs["kind"].isin(TARGET_KINDS)].mean()})
    return pd.concat([accuracies[list(TARGET_KINDS)], total, accuracies.drop(list(TARGET_KINDS))])
