"""A checkpoint's `config.json`. It imports no torch, so listing models is fast."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
from safetensors import SafetensorError

from ssm_core.errors import InputError
from ssm_core.files import write_json
from ssm_core.locales.translator import Message
from ssm_core.models.config import LossConfig, NetworkConfig, Schedule

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.safetensors"
VOCABULARY_FILE = "vocabulary.json"
RECORD_FILE = "evaluation.safetensors"
CARD_FILE = "README.md"
USER_DATA_CORPUS = "your data"  # the `corpus` of every fine-tuned model


@dataclass(frozen=True)
class Calibration:
    """score = sigmoid(slope * logit + offset), and a match is a score of at least `threshold`."""

    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.5


@dataclass(frozen=True)
class TrainingConfig:
    loss: LossConfig
    schedule: Schedule
    rows: dict[str, int]  # counts: corpus, used and generated
    commit: str
    departures: list[str]


@dataclass(frozen=True)
class ModelConfig:
    name: str
    summary: str
    corpus: str
    language: str
    network: NetworkConfig | None = None  # none for a baseline that is a formula
    training: TrainingConfig | None = None
    parameters: int = 0  # embedding tables included
    calibration: Calibration = Calibration()
    accuracy: dict[str, float] = field(default_factory=dict)  # by split, at the threshold
    digests: dict[str, str] = field(default_factory=dict)  # of the rows of each recorded split
    shared_tables: dict[str, str] = field(default_factory=dict)  # directory name by unit
    checksums: dict[str, str] = field(default_factory=dict)  # of the weights and shared tables
    format: int = FORMAT_VERSION

    @property
    def has_weights(self) -> bool:
        return "weights" in self.checksums


@dataclass(frozen=True)
class _Versioned:
    format: int


@contextmanager
def translate_checkpoint_errors(directory: Path) -> Iterator[None]:
    """Convert an error from missing or damaged files in `directory` to an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(
            Message("storage_errors.checkpoint_damaged", directory=directory)
        ) from error


def read_config(directory: Path) -> ModelConfig:
    with translate_checkpoint_errors(directory):
        data = (directory / CONFIG_FILE).read_bytes()
        if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT_VERSION:
            raise InputError(
                Message(
                    "storage_errors.checkpoint_format",
                    directory=directory,
                    version=version,
                    max_version=FORMAT_VERSION,
                )
            )
        return msgspec.json.decode(data, type=ModelConfig)


def write_config(directory: Path, config: ModelConfig) -> None:
    write_json(directory / CONFIG_FILE, asdict(config), indent=2)
