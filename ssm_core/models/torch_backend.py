"""Running a network with torch: for training, and for checkpoints that no shipped graph fits."""

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ssm_core.models.batching import BatchLimits, Values
from ssm_core.models.build import build_network
from ssm_core.models.config import NetworkConfig
from ssm_core.models.network import Network
from ssm_core.models.quantisation import Weights, dequantise_tensors
from ssm_core.models.threads import register_fork_handler

_CPU_LIMITS = BatchLimits(tokens=12_000, padding=1_500, pairs=2_000)
_GPU_LIMITS = BatchLimits(tokens=32_000, padding=24_000, pairs=2_000)


def load_network(config: NetworkConfig, weights: Weights) -> Network:
    """Build a network for inference with the stored `weights`."""
    tensors = dequantise_tensors({name: torch.tensor(values) for name, values in weights.items()})
    with torch.random.fork_rng([]):  # preserves the caller's random state
        network = build_network(config, tensors)
    network.load_state_dict(tensors, assign=True)
    return network.eval().requires_grad_(False)


class TorchBackend:
    def __init__(self, network: Network) -> None:
        register_fork_handler()
        self.network, self.config = network, network.config
        self.device = next(network.parameters()).device

    @property
    def limits(self) -> BatchLimits:
        limits = _CPU_LIMITS if self.device.type == "cpu" else _GPU_LIMITS
        # In training, batch norm needs all the pairs at once.
        return limits._replace(pairs=sys.maxsize) if self.network.training else limits

    def run_stage(self, stage: str, **arguments: Values) -> Values:
        tensors = {
            argument: {name: torch.as_tensor(values[name], device=self.device) for name in values}
            for argument, values in arguments.items()
        }
        return getattr(self.network, stage)(**tensors)

    def concatenate(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts)


class ArrayBackend(TorchBackend):
    """Returns NumPy arrays, as `OnnxBackend` does."""

    @torch.inference_mode()
    def run_stage(self, stage: str, **arguments: Values) -> Values:
        return {name: each.numpy() for name, each in super().run_stage(stage, **arguments).items()}

    def concatenate(self, parts: list[Any]) -> Any:
        return np.concatenate(parts)
