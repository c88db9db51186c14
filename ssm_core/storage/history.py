"""The losses and dev metrics that a training run records."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ssm_core.files import retry_file_operation

HISTORY_FILE = "history.json"


@dataclass(frozen=True)
class LossPoint:
    epoch: float
    seconds: float
    loss: float


@dataclass(frozen=True)
class EpochResult:
    epoch: int
    seconds: float
    dev_loss: float  # the run's own loss
    dev_log_loss: float  # comparable between runs
    dev_accuracy: float  # at the best threshold, so independent of a logit offset


@dataclass
class History:
    planned_epochs: int
    devices: list[str] = field(default_factory=list)
    losses: list[LossPoint] = field(default_factory=list)
    epochs: list[EpochResult] = field(default_factory=list)
    finished: bool = False
    light_epochs: int = 0  # the initial epochs, which trained only part of the network

    @property
    def best_epoch(self) -> EpochResult:
        """Return the first full-network epoch with the best dev accuracy: the one that is saved."""
        full_epochs = self.epochs[self.light_epochs :] or self.epochs[-1:]
        return max(full_epochs, key=lambda result: result.dev_accuracy)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> History:
        return msgspec.convert(fields, cls)

    @classmethod
    def read_from(cls, directory: Path) -> History:
        content = retry_file_operation((directory / HISTORY_FILE).read_bytes)
        # Unlike msgspec, `json` accepts the NaN loss of a diverged run.
        return cls.from_dict(json.loads(content))
