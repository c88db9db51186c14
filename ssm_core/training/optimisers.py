"""AdamW for everything, or Muon for the hidden matrices where a schedule asks for it."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ssm_core.models.config import Schedule
from ssm_core.models.layers.common import Embedding

_MOMENTUM = 0.95
_MIN_MUON_DIMENSION = 32  # a matrix with a smaller dimension uses AdamW


def orthogonalise_matrix(matrix: Tensor) -> Tensor:
    """Orthogonalise `matrix` with five Newton-Schulz iterations (Jordan et al. 2024)."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise_matrix(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    """Muon in fp32: `torch.optim.Muon` always uses bf16, which many processors only emulate."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is None:  # DFF's LSTMs, while they are skipped
                    continue
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = orthogonalise_matrix(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                # Scaled to the size of an AdamW step, so that both take the same learning rate.
                matrix.sub_(update, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def make_optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Return AdamW and Muon. A group's `scale` multiplies the learning rate of `schedule`."""
    embeddings, matrices, others = [], [], []
    for module in network.modules():
        for parameter in module.parameters(recurse=False):
            is_matrix = parameter.dim() == 2 and min(parameter.shape) >= _MIN_MUON_DIMENSION
            if isinstance(module, Embedding | nn.Embedding):
                embeddings.append(parameter)
            elif schedule.muon and is_matrix:
                matrices.append(parameter)
            else:
                others.append(parameter)
    decayed = {"scale": 1.0, "weight_decay": schedule.weight_decay}
    groups = [
        {"params": others, **decayed},
        {"params": embeddings, "scale": schedule.table_rate, "weight_decay": 0.0},
    ]
    return [torch.optim.AdamW(groups, fused=True), Muon([{"params": matrices, **decayed}])]
