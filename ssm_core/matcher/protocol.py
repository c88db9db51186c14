"""The interface of every model: `PairScorer`, and three optional capabilities.

Every method receives normalised sentences that passed validation. Callers test for a capability
with `isinstance` and omit what a model lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.locales.names import get_builtin_title
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.config import Calibration, ModelConfig
from ssm_core.storage.operating_points import OperatingPoint
from ssm_core.storage.registrations import PretrainedModel, Stack

HeatmapKind = Literal["self-attention", "cross-attention", "similarity"]


@dataclass(frozen=True)
class ModelInfo:
    """What is known about a model without loading it."""

    name: str
    title: str
    languages: tuple[str, ...]
    calibration: Calibration
    fingerprint: str  # changes whenever the scores would: part of every cache key
    checkpoint: CheckpointEntry | None = None  # set by the registry for a checkpoint directory
    operating_point: OperatingPoint | None = None  # set by the registry, never by a scorer
    is_calibrated: bool = True
    pretrained: PretrainedModel | None = None  # for a Hugging Face model
    stack: Stack | None = None  # for an ensemble, with `members`
    members: tuple[ModelInfo, ...] = ()
    registration_directory: Path | None = None  # set by the registry for those two kinds

    @property
    def threshold(self) -> float:
        """The threshold in effect. `calibration.threshold` is the model's own."""
        return (self.operating_point or self.calibration).threshold

    @property
    def pretrained_models(self) -> list[PretrainedModel]:
        """The Hugging Face model itself, or those among the members."""
        return [info.pretrained for info in (self, *self.members) if info.pretrained]


def describe_checkpoint(name: str, config: ModelConfig) -> ModelInfo:
    title, fingerprint = get_builtin_title(name) or name, f"{config.checksums} {config.calibration}"
    return ModelInfo(name, title, (config.language,), config.calibration, fingerprint)


@dataclass(frozen=True)
class Heatmap:
    kind: HeatmapKind
    unit: str
    sides: tuple[int, int]  # the sentence indices of the rows and of the columns
    rows: list[str]
    columns: list[str]
    weights: FloatArray


class Tokenisation(NamedTuple):
    tokens: list[str]
    is_unknown: list[bool]


class PairScorer(Protocol):
    """A model. It must be picklable and thread-safe."""

    @property
    def info(self) -> ModelInfo: ...

    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        """Return an uncalibrated value for each pair, independent of sentence order and batch.

        NaN rejects a pair that exceeds the token limit of one of `info.pretrained_models`.
        """


@runtime_checkable
class SupportsEmbedding(Protocol):
    def embed_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """Return [sentences, dimensions] unit vectors, with NaN for one past the token limit."""


@runtime_checkable
class SupportsAttention(Protocol):
    def compute_heatmaps(self, first: str, second: str) -> list[Heatmap]:
        """Return attention or token similarity, including one heatmap whose sides are (0, 1)."""


@runtime_checkable
class SupportsVocabulary(Protocol):
    def tokenise_sentence(self, sentence: str) -> dict[str, Tokenisation]:
        """Return the tokens by unit. Explanations use the first unit."""

    def count_unknown_tokens(self, sentences: Sequence[str]) -> IntArray:
        """Return the number of out-of-vocabulary tokens in each sentence."""
