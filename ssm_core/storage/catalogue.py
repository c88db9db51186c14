"""Listing and finding checkpoints, evaluation records and training runs."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.files import remove_stale_temporary_files
from ssm_core.locales.translator import Message
from ssm_core.paths import get_resource_path, get_user_data_path
from ssm_core.storage.config import (
    CONFIG_FILE,
    ModelConfig,
    read_config,
    translate_checkpoint_errors,
)
from ssm_core.storage.history import HISTORY_FILE, History

RECORDS_DIRECTORY = "records"  # evaluation results without weights
EMBEDDINGS_DIRECTORY = "embeddings"
LOCAL_SUFFIX = "-local"  # distinguishes a user's model from the shipped one of the same name


class CheckpointEntry(NamedTuple):
    name: str
    directory: Path
    config: ModelConfig

    @property
    def is_shipped(self) -> bool:
        return self.directory.is_relative_to(get_shipped_directory())


def get_shipped_directory() -> Path:
    return get_resource_path("checkpoints")


def get_user_models_directory() -> Path:
    return get_user_data_path("models")


def get_runs_directory() -> Path:
    return get_user_data_path("runs")


def is_shipped_name(name: str) -> bool:
    """Return whether a shipped checkpoint or record has `name`, in any case."""
    roots = get_shipped_directory(), get_shipped_directory() / RECORDS_DIRECTORY
    return any((root / name.lower() / CONFIG_FILE).exists() for root in roots)


def get_checkpoint_name(directory: Path) -> str:
    """Return the name of `directory`, with `LOCAL_SUFFIX` if a shipped model has that name."""
    name = directory.name
    if directory.is_relative_to(get_shipped_directory()) or not is_shipped_name(name):
        return name
    name += LOCAL_SUFFIX
    while directory.with_name(name).exists():
        name += LOCAL_SUFFIX
    return name


def _list_model_roots() -> list[Path]:
    if is_read_only():
        return [get_shipped_directory()]
    remove_stale_temporary_files(get_user_models_directory())  # rolls back an interrupted write
    return [get_shipped_directory(), get_user_models_directory()]


def _index_directories(*roots: Path, marker_file: str = CONFIG_FILE) -> dict[str, Path]:
    """Map names to the non-hidden directories that have `marker_file`. Later `roots` override."""
    found = [path.parent for root in roots for path in root.glob(f"[!.]*/{marker_file}")]
    return dict(sorted({get_checkpoint_name(path): path for path in found}.items()))


def _read_entries(directories: dict[str, Path]) -> tuple[list[CheckpointEntry], list[str]]:
    entries, errors = [], []
    for name, directory in directories.items():
        try:
            entries.append(CheckpointEntry(name, directory, read_config(directory)))
        except InputError as error:
            errors.append(str(error))
    return entries, errors


def list_checkpoints() -> tuple[list[CheckpointEntry], list[str]]:
    """Return the checkpoints with weights, and an error message for each unreadable one."""
    return _read_entries(_index_directories(*_list_model_roots()))


def _index_result_directories() -> dict[str, Path]:
    roots = _list_model_roots()
    return _index_directories(*(root / RECORDS_DIRECTORY for root in roots), *roots)


def list_recorded_checkpoints() -> tuple[list[CheckpointEntry], list[str]]:
    """Extend `list_checkpoints` with the baselines and extra seeds that have only a record."""
    return _read_entries(_index_result_directories())


def get_results_version() -> str:
    """Return a cache key that changes whenever `list_recorded_checkpoints` does."""
    return repr([(path, path.stat().st_mtime_ns) for path in _index_result_directories().values()])


def list_unfinished_runs() -> dict[str, History]:
    """Return the histories of the user's running or resumable training runs."""
    if is_read_only():
        return {}
    runs = {}
    directories = _index_directories(get_runs_directory(), marker_file=HISTORY_FILE)
    for name, directory in directories.items():
        # A run may be deleted while it is read.
        with suppress(InputError), translate_checkpoint_errors(directory):
            runs[Message("run_titles.in_progress", name=name)] = History.read_from(directory)
    return {name: history for name, history in runs.items() if not history.finished}


def _has_checkpoint_files(directory: Path) -> bool:
    """Return whether `directory` has any part of a checkpoint, even a damaged one."""
    return (directory / CONFIG_FILE).exists() or any(directory.glob("*.safetensors"))


def find_checkpoint(model: str | Path, other_names: Iterable[str] = ()) -> Path:
    """Return the directory of a name or path.

    The error for an unknown name suggests a checkpoint or one of `other_names`.
    """
    directories = _index_directories(*_list_model_roots()) if isinstance(model, str) else {}
    if directory := directories.get(str(model)) or directories.get(str(model).lower()):
        return directory
    with suppress(OSError, RuntimeError, ValueError):  # not a valid path
        directory = Path(model).expanduser()
        is_shipped = directory.resolve().parent == get_shipped_directory().resolve()
        if str(model) and (is_shipped or not is_read_only()) and _has_checkpoint_files(directory):
            return directory
    suggestions = difflib.get_close_matches(str(model).lower(), [*directories, *other_names], n=1)
    key = "storage_errors.misspelt_model" if suggestions else "storage_errors.unknown_model"
    raise InputError(Message(key, name=str(model), suggestion="".join(suggestions)))


def get_recorded_digests(corpus: str) -> dict[str, str]:
    """Return, by split, the digests of the `corpus` rows that shipped models were evaluated on."""
    entries, _ = _read_entries(_index_directories(get_shipped_directory()))
    return next((entry.config.digests for entry in entries if entry.config.corpus == corpus), {})
