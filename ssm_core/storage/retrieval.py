"""A checkpoint's optional `retrieval.json`: its thresholds for search and for duplicates."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from ssm_core.files import write_json
from ssm_core.storage.config import read_config, translate_checkpoint_errors

RETRIEVAL_FILE = "retrieval.json"
_DEFAULT_ODDS_RATIO = 4  # relative to the pair threshold, for a model without the file

_Score = Annotated[float, msgspec.Meta(gt=0, le=1)]


@dataclass(frozen=True)
class RetrievalThresholds:
    search: _Score
    duplicates: _Score
    questions: int = 0  # the number that the thresholds were tuned on; 0 for the default


def scale_threshold_odds(threshold: float, odds_ratio: float) -> float:
    """Multiply the odds of `threshold` by `odds_ratio` and return the resulting probability."""
    return round(odds_ratio * threshold / (odds_ratio * threshold + 1 - threshold), 2)


def get_default_thresholds(pair_threshold: float) -> RetrievalThresholds:
    threshold = scale_threshold_odds(pair_threshold, _DEFAULT_ODDS_RATIO)
    return RetrievalThresholds(threshold, threshold)


def read_retrieval_thresholds(directory: Path) -> RetrievalThresholds:
    """Read the thresholds of a checkpoint, or return the default if it has none."""
    path = directory / RETRIEVAL_FILE
    if not path.exists():
        return get_default_thresholds(read_config(directory).calibration.threshold)
    with translate_checkpoint_errors(directory):
        return msgspec.json.decode(path.read_bytes(), type=RetrievalThresholds)


def write_retrieval_thresholds(directory: Path, thresholds: RetrievalThresholds) -> None:
    write_json(directory / RETRIEVAL_FILE, asdict(thresholds), indent=2)
