"""A kind of model for tests: one file, as `registry.SCORER_KINDS` expects, with no weights."""

from dataclasses import dataclass

import numpy as np

from ssm_core.matcher.protocol import ModelInfo
from ssm_core.storage.config import Calibration

INFO = ModelInfo("fake", "Fake scorer", ("zh", "en"), Calibration(10, -5, 0.5), "1")


@dataclass(frozen=True)
class FakeScorer:
    """Predicts a match if two sentences share at least half of their distinct characters."""

    info: ModelInfo

    def compute_logits(self, first, second):
        pairs = zip(map(set, first), map(set, second), strict=True)
        return np.array([len(a & b) / len(a | b) for a, b in pairs])


def list_models():
    return [INFO]


def load_scorer(info):
    return FakeScorer(info)
