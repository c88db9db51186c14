"""Converting raw logits to probabilities."""

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.storage.config import Calibration


def compute_probabilities(logits: FloatArray, calibration: Calibration) -> FloatArray:
    """Apply `calibration` to `logits`. An infinite logit gives 1, and NaN stays NaN."""
    return (1 + np.tanh((calibration.slope * logits + calibration.offset) / 2)) / 2
