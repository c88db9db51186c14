"""The losses of `losses.py` in closed form, for charts: importing torch takes about 500 MB."""

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.models.config import LossConfig


def compute_loss_curves(config: LossConfig, probabilities: FloatArray, label: int) -> FloatArray:
    """Return [2, n]: the loss at each of `probabilities`, and its gradient by the logit."""

    def compute_squared_error(target: float) -> FloatArray:
        errors = probabilities - target
        return np.array([errors**2, 2 * errors * probabilities * (1 - probabilities)])

    true_probabilities = probabilities if label else 1 - probabilities
    cross_entropy = np.array([-np.log(true_probabilities), probabilities - label])
    masked = cross_entropy * np.heaviside(config.m - true_probabilities, 0.5)
    squared_error, k, p, q = compute_squared_error(label), config.k, config.p, config.q
    curves: dict[str, FloatArray] = {
        "m": squared_error,
        "im": (1 - k) * squared_error + k * compute_squared_error(1 / config.r),
        "c": cross_entropy,
        "ic": masked,
        "o": (1 - p - q) * squared_error + p * compute_squared_error(0.5) + q * masked,
    }
    return curves[config.name]
