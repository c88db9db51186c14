import numpy as np
import pytest
import torch

from ssm_core.models.config import LossConfig
from ssm_core.models.loss_curves import compute_loss_curves
from ssm_core.models.losses import compute_loss


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("name", ["m", "im", "c", "ic", "o"])
def test_curves_are_the_training_loss_and_its_gradient(name, label):
    config, probabilities = LossConfig(name, k=0.3, r=4, m=0.6, p=0.2, q=0.45), np.r_[0.02:1:0.07]
    curves = compute_loss_curves(config, probabilities, label)
    for probability, actual in zip(probabilities, curves.T, strict=True):
        logit = torch.tensor(probability).logit().requires_grad_()
        loss = compute_loss(config, logit, torch.full_like(logit, label))
        (gradient,) = torch.autograd.grad(loss, logit)
        assert actual == pytest.approx([loss.item(), gradient.item()])
