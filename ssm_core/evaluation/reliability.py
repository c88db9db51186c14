"""How far to trust a verdict, measured on the dev split of each model's evaluation record."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import compute_correct_mask, drop_rejected_rows
from ssm_core.evaluation.significance import ALPHA, compute_mcnemar_p_value
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.storage.config import Calibration
from ssm_core.storage.record import load_record

MIN_SURE_ACCURACY = 0.75  # a score whose verdict is right less often is unsure
_MIN_CLASS_SIZE = 100  # dev pairs of each label, for a band


class UnsureBand(NamedTuple):
    """The scores from `low` to below `high`."""

    low: float
    high: float
    accuracy: float | None = None  # of the dev verdicts in the band; None for a saved review band

    def contains_score(self, score: float) -> bool:
        return self.low <= score < self.high


class DisagreementRecord(NamedTuple):
    """The labels of the dev pairs on which some models give the same verdicts as on one pair."""

    match_models: list[str]
    no_match_models: list[str]
    match_count: int
    no_match_count: int

    @property
    def is_significant(self) -> bool:
        return compute_mcnemar_p_value(self.match_count, self.no_match_count) < ALPHA


class _DevSplit(NamedTuple):
    scores: FloatArray
    labels: BoolArray
    band: UnsureBand | None


def measure_unsure_band(
    scores: FloatArray, labels: BoolArray, threshold: float
) -> UnsureBand | None:
    """Find the scores at which neither label has a share of `MIN_SURE_ACCURACY`.

    The share is an isotonic regression of the class-balanced `labels` on `scores`.
    """
    scores, labels = drop_rejected_rows(scores, labels)
    class_sizes = np.bincount(labels, minlength=2)
    if class_sizes.min() < _MIN_CLASS_SIZE:
        return None
    order = scores.argsort()
    scores, labels = scores[order], labels[order]
    weights = class_sizes[1 - labels]
    # The regression crosses a level where the cumulative sum of the residuals to it is minimal.
    low_sums, high_sums = (
        np.cumulative_sum(weights * (labels - level), include_initial=True)
        for level in (1 - MIN_SURE_ACCURACY, MIN_SURE_ACCURACY)
    )
    unsure = scores[len(scores) - low_sums[::-1].argmin() : high_sums.argmin()]
    if not len(unsure):
        return None
    low, high = min(unsure[0], threshold), max(unsure[-1], threshold)
    is_correct = compute_correct_mask(scores, labels, threshold)
    accuracy = is_correct[(scores >= low) & (scores <= high)].mean()
    return UnsureBand(float(low), float(high), float(accuracy))


@lru_cache(maxsize=64)
def _load_dev_split(
    directory: Path, fingerprint: str, calibration: Calibration
) -> _DevSplit | None:
    try:
        logits, labels = load_record(directory)["dev"]
    except InputError, KeyError:  # scoring does not depend on the record
        return None
    scores = compute_probabilities(logits, calibration)
    return _DevSplit(scores, labels, measure_unsure_band(scores, labels, calibration.threshold))


def _get_dev_split(info: ModelInfo) -> _DevSplit | None:
    if info.checkpoint is None:
        return None
    return _load_dev_split(info.checkpoint.directory, info.fingerprint, info.calibration)


def find_unsure_band(info: ModelInfo) -> UnsureBand | None:
    """Return the saved review band, or else the dev band if the threshold in effect is in it."""
    if info.operating_point and info.operating_point.review_band:
        return UnsureBand(*info.operating_point.review_band)
    band = dev.band if (dev := _get_dev_split(info)) else None
    return band if band and band.low <= info.threshold <= band.high else None


def find_disagreement_record(
    verdicts: Sequence[tuple[ModelInfo, bool]],
) -> DisagreementRecord | None:
    """Count the dev pairs on which the models repeat `verdicts`, or return None if they agree.

    Models without the dev split of the first recorded model are ignored.
    """
    recorded = [
        (info, match, dev, digest)
        for info, match in verdicts
        if info.checkpoint
        and (digest := info.checkpoint.config.digests.get("dev"))
        and (dev := _get_dev_split(info))
    ]
    voters = [
        (info, match, dev) for info, match, dev, digest in recorded if digest == recorded[0][3]
    ]
    if len({match for _, match, _ in voters}) < 2:
        return None
    is_repeated = np.all(
        [(dev.scores >= info.threshold) == match for info, match, dev in voters], axis=0
    )
    labels = voters[0][2].labels[is_repeated]
    return DisagreementRecord(
        [info.name for info, match, _ in voters if match],
        [info.name for info, match, _ in voters if not match],
        int(labels.sum()),
        int((~labels).sum()),
    )
