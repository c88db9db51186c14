from math import log

import pytest
import torch

from ssm_core.models.config import LossConfig
from ssm_core.models.losses import compute_loss

# Correct beyond the margin of 0.7, correct within it, and incorrect.
PREDICTIONS, LABELS = torch.tensor([0.9, 0.4, 0.2]), torch.tensor([1.0, 0.0, 1.0])
SQUARED_ERROR = (0.1**2 + 0.4**2 + 0.8**2) / 3
SQUARED_ERROR_TO_HALF = (0.4**2 + 0.1**2 + 0.3**2) / 3
MASKED_CROSS_ENTROPY = -(log(0.6) + log(0.2)) / 3


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (LossConfig("m"), SQUARED_ERROR),
        (LossConfig("im"), 0.9 * SQUARED_ERROR + 0.1 * SQUARED_ERROR_TO_HALF),
        (LossConfig("c"), -(log(0.9) + log(0.6) + log(0.2)) / 3),
        (LossConfig("ic"), MASKED_CROSS_ENTROPY),
        (
            LossConfig("o"),
            0.3 * SQUARED_ERROR + 0.35 * SQUARED_ERROR_TO_HALF + 0.35 * MASKED_CROSS_ENTROPY,
        ),
        (
            LossConfig("o", m=0.55, p=0.15, q=0.15),
            0.7 * SQUARED_ERROR + 0.15 * (SQUARED_ERROR_TO_HALF - log(0.2) / 3),
        ),
    ],
)
def test_loss_equals_the_paper_formula(config, expected):
    assert float(compute_loss(config, PREDICTIONS.logit(), LABELS)) == pytest.approx(
        expected, rel=1e-5
    )


def test_pair_correct_by_the_margin_has_zero_gradient():
    logits = PREDICTIONS.logit().requires_grad_()
    compute_loss(LossConfig("ic"), logits, LABELS).backward()
    assert (logits.grad != 0).tolist() == [False, True, True]
