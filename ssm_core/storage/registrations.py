"""Registered models: a directory for each pretrained model or ensemble that the user added."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ssm_core.access import is_read_only
from ssm_core.files import (
    create_temporary_directory,
    remove_stale_temporary_files,
    write_directory_atomically,
    write_json,
)
from ssm_core.locales.translator import Message
from ssm_core.paths import get_user_data_path
from ssm_core.storage.config import Calibration
from ssm_core.storage.versioned import read_versioned_json

FORMAT_VERSION = 1
REGISTRATION_FILE = "registration.json"

PretrainedKind = Literal["embedding", "cross-encoder"]


@dataclass(frozen=True)
class FitSummary:
    """The data that a calibration or a stack was fitted on."""

    dataset: str
    pair_count: int
    auc: float  # out of fold, for a stack
    member_aucs: tuple[float, ...] = ()


@dataclass(frozen=True)
class PretrainedModel:
    source: str  # a Hugging Face id, or an absolute path
    revision: str  # the commit of an id; empty for a path
    digest: str  # of the weights, tokeniser and configuration
    kind: PretrainedKind
    languages: tuple[str, ...]
    max_tokens: int
    prompt: str
    corpora: tuple[str, ...]  # the benchmark corpora that it may have been trained on
    calibration: Calibration
    fit: FitSummary | None = None  # None until it is calibrated


@dataclass(frozen=True)
class Stack:
    """An ensemble in one language: logit = bias + the sum of weight * member's logit."""

    weights: tuple[float, ...]
    bias: float
    member_fingerprints: tuple[str, ...]
    calibration: Calibration
    fit: FitSummary | None = None  # None for preset weights


@dataclass(frozen=True)
class Ensemble:
    members: tuple[str, ...]  # names or checkpoint directories
    stacks: dict[str, Stack]  # by language

    def __post_init__(self) -> None:
        if {len(stack.weights) for stack in self.stacks.values()} != {len(self.members)}:
            raise ValueError("each stack must have one weight for each member")


@dataclass(frozen=True)
class Registration:
    pretrained: PretrainedModel | None = None
    ensemble: Ensemble | None = None
    format: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if (self.pretrained is None) == (self.ensemble is None):
            raise ValueError("exactly one of pretrained and ensemble must be set")


class RegistrationEntry(NamedTuple):
    name: str
    directory: Path
    registration: Registration


def _get_root() -> Path:
    return get_user_data_path("registered")


def list_registered_names() -> list[str]:
    """List the names without reading the registrations. There are none in read-only mode."""
    if is_read_only():
        return []
    remove_stale_temporary_files(root := _get_root())  # rolls back an interrupted write
    return sorted(path.parent.name for path in root.glob(f"[!.]*/{REGISTRATION_FILE}"))


def read_registration(name: str) -> RegistrationEntry:
    directory, remedy = _get_root() / name, Message("storage_errors.register_again", name=name)
    path = directory / REGISTRATION_FILE
    registration = read_versioned_json(path, Registration, FORMAT_VERSION, remedy)
    return RegistrationEntry(name, directory, registration)


@contextmanager
def write_registration(name: str, registration: Registration) -> Iterator[Path]:
    """Yield a directory with `registration`, which replaces that of `name` on success."""
    with write_directory_atomically(_get_root() / name) as directory:
        write_json(directory / REGISTRATION_FILE, asdict(registration), indent=2)
        yield directory


def delete_registration(name: str) -> None:
    with create_temporary_directory(_get_root()) as temporary:
        (_get_root() / name).rename(temporary / "deleted")
