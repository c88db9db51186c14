"""Saved operating points: one JSON file for each model, in the data directory."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ssm_core.access import is_read_only
from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.errors import InputError
from ssm_core.files import translate_write_errors, write_json
from ssm_core.locales.translator import Message
from ssm_core.paths import get_user_data_path
from ssm_core.storage.versioned import read_versioned_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ThresholdTarget:
    """The requirement that an operating point was selected for."""

    metric: Literal["precision", "recall", "cost"]
    value: float  # the minimum precision or recall, or a false match's cost in missed matches
    dataset: str
    match_rate: float


@dataclass(frozen=True)
class OperatingPoint:
    """A user's threshold. A score from `review_band[0]` to below `review_band[1]` needs review."""

    threshold: float
    review_band: tuple[float, float] | None = None
    target: ThresholdTarget | None = None
    model_fingerprint: str = ""  # of the model when the point was saved, if known
    format: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(Message("input_errors.threshold_range", threshold=self.threshold))
        low, high = self.review_band or (0, 1)
        if not (0 <= low <= self.threshold <= high <= 1 and low < high):
            raise InputError(
                Message(
                    "storage_errors.review_band_range", threshold=self.threshold, low=low, high=high
                )
            )

    def is_in_review_band(self, scores: FloatArray | float) -> BoolArray:
        low, high = self.review_band or (0, 0)
        return np.asarray((scores >= low) & (scores < high))


def _get_path(key: str) -> Path:
    return get_user_data_path("operating_points") / f"{key}.json"


def read_operating_point(key: str) -> OperatingPoint | None:
    """Return the point saved under `key`, or None if there is none or the mode is read-only."""
    if is_read_only() or not (path := _get_path(key)).exists():
        return None
    remedy = Message("storage_errors.reset_threshold")
    return read_versioned_json(path, OperatingPoint, FORMAT_VERSION, remedy)


def write_operating_point(key: str, point: OperatingPoint) -> None:
    write_json(_get_path(key), asdict(point), indent=2)


def delete_operating_point(key: str) -> None:
    with translate_write_errors(path := _get_path(key)):
        path.unlink(missing_ok=True)
