"""The scorer for ensembles: a weighted sum of the logits of other models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.matcher.protocol import ModelInfo, PairScorer
from ssm_core.storage.registrations import Stack


def get_logit_fingerprints(members: Sequence[ModelInfo]) -> tuple[str, ...]:
    """Return a value for each member that changes with its logits, but not on recalibration."""
    return tuple(
        f"{info.pretrained.digest} {info.pretrained.prompt}"
        if info.pretrained
        else info.fingerprint
        for info in members
    )


def describe_stack(
    name: str, language: str, stack: Stack, members: Sequence[ModelInfo]
) -> ModelInfo:
    """Describe an ensemble. It becomes uncalibrated if a member has changed since the fit."""
    fingerprints = get_logit_fingerprints(members)
    return ModelInfo(
        name,
        name,
        (language,),
        stack.calibration,
        f"{stack} {fingerprints}",
        stack=stack,
        members=tuple(members),
        is_calibrated=stack.fit is not None and fingerprints == stack.member_fingerprints,
    )


@dataclass(frozen=True)
class EnsembleScorer:
    info: ModelInfo
    members: tuple[PairScorer, ...]

    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        assert self.info.stack
        logits = np.column_stack([member.compute_logits(first, second) for member in self.members])
        return logits @ self.info.stack.weights + self.info.stack.bias
