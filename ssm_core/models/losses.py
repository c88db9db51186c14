"""The five losses of the DFF paper. Each is a mean over pairs."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ssm_core.models.config import LossConfig


def compute_squared_error(logits: Tensor, targets: Tensor | float) -> Tensor:
    """Return the mean squared error between sigmoid(`logits`) and `targets` (Eq. 11)."""
    return (logits.sigmoid() - targets).square().mean()


def compute_smoothed_squared_error(logits: Tensor, labels: Tensor, k: float, r: float) -> Tensor:
    """Mix the squared errors to `labels` and, with weight `k`, to 1/`r` (Eq. 12)."""
    smoothing = compute_squared_error(logits, 1 / r)
    return (1 - k) * compute_squared_error(logits, labels) + k * smoothing


def compute_masked_cross_entropy(logits: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Return cross-entropy, masked where the true class's probability > `margin` (Eq. 14-16)."""
    true_class_probability = torch.where(labels > 0.5, logits, -logits).detach().sigmoid()
    weight = (1 - (true_class_probability - margin).sign()) / 2  # a step function; 0.5 at 0
    return binary_cross_entropy_with_logits(logits, labels, weight)


def compute_hybrid_loss(
    logits: Tensor, labels: Tensor, p: float, q: float, margin: float
) -> Tensor:
    """Return Eq. 17. As in the authors' code, the term weighted by `p` is the error to 0.5."""
    return (
        (1 - p - q) * compute_squared_error(logits, labels)
        + p * compute_squared_error(logits, 0.5)
        + q * compute_masked_cross_entropy(logits, labels, margin)
    )


def compute_loss(config: LossConfig, logits: Tensor, labels: Tensor) -> Tensor:
    match config.name:
        case "m":
            return compute_squared_error(logits, labels)
        case "im":
            return compute_smoothed_squared_error(logits, labels, config.k, config.r)
        case "c":
            return binary_cross_entropy_with_logits(logits, labels)
        case "ic":
            return compute_masked_cross_entropy(logits, labels, config.m)
        case "o":
            return compute_hybrid_loss(logits, labels, config.p, config.q, config.m)
    raise ValueError(f"loss name must be m, im, c, ic or o, got {config.name!r}")
