"""The user's label decisions: an append-only log per data set. The last decision on a pair counts.

An append costs one fsync, where a SQLite transaction costs several. Keys are recomputed from the
stored sentences, so decisions survive a change to normalisation.
"""

import os
import uuid
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

import msgspec

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.files import lock_path, retry_file_operation
from ssm_core.locales.translator import Message
from ssm_core.paths import get_user_data_path
from ssm_core.storage.notes import compute_pair_key

FORMAT_VERSION = 1
_get_pair_key = lru_cache(maxsize=2**16)(compute_pair_key)


class _Header(msgspec.Struct):
    format: int


class LabelDecision(msgspec.Struct, frozen=True, tag="decision"):
    id: str
    first: str
    second: str
    label: bool | None  # None restores the pair's original label, if it has one

    @property
    def key(self) -> str:
        return _get_pair_key(self.first, self.second)


class _Undo(msgspec.Struct, tag="undo"):
    id: str


_DECODER = msgspec.json.Decoder(LabelDecision | _Undo)


def lock_datasets() -> AbstractContextManager[None]:
    """Lock the saved data sets and their decisions, so that a rename loses no decision."""
    return lock_path(get_user_data_path("datasets"))


def get_decisions_path(dataset: str) -> Path:
    """Return the log's path. A public data set's colon becomes `+`, which no saved name has."""
    return get_user_data_path("datasets") / f"{dataset.replace(':', '+')}.labels.jsonl"


def _read_log(path: Path) -> tuple[bytes, int]:
    """Return the complete entries in `path`, and their end offset. A kill can cut the last one."""
    try:
        data = retry_file_operation(path.read_bytes)
    except FileNotFoundError:
        return b"", 0
    end = data.rfind(b"\n") + 1
    header, _, entries = data[:end].partition(b"\n")
    if end and (version := msgspec.json.decode(header, type=_Header).format) > FORMAT_VERSION:
        raise InputError(
            Message(
                "storage_errors.file_format", path=path, version=version, max_version=FORMAT_VERSION
            )
        )
    return entries, end


def _create_damage_error(path: Path) -> InputError:
    return InputError(Message("storage_errors.labels_damaged", path=path))


def _append_entry(dataset: str, entry: LabelDecision | _Undo) -> None:
    path = get_decisions_path(dataset)
    with lock_datasets():
        if ":" not in dataset and not path.with_name(f"{dataset}.parquet").exists():
            raise InputError(Message("storage_errors.dataset_removed", dataset=dataset))
        try:
            _, end = _read_log(path)
        except msgspec.DecodeError as error:
            raise _create_damage_error(path) from error
        path.parent.mkdir(exist_ok=True)
        lines = [entry] if end else [_Header(FORMAT_VERSION), entry]
        with path.open("ab") as file:
            file.truncate(end)
            file.write(msgspec.json.Encoder().encode_lines(lines))
            file.flush()
            os.fsync(file.fileno())


def record_decision(dataset: str, first: str, second: str, label: bool | None) -> str:
    """Store `label` for the pair in `dataset`, and return the id that `undo_decision` takes."""
    label = None if label is None else bool(label)
    decision = LabelDecision(uuid.uuid4().hex[:16], str(first), str(second), label)
    _append_entry(dataset, decision)
    return decision.id


def undo_decision(dataset: str, decision_id: str) -> None:
    """Withdraw a decision, so that the previous one on its pair counts. Idempotent."""
    _append_entry(dataset, _Undo(decision_id))


def list_decisions(dataset: str) -> list[LabelDecision]:
    """Return the decisions on `dataset` that were not undone, oldest first."""
    if is_read_only():
        return []
    path = get_decisions_path(dataset)
    try:
        entries = _DECODER.decode_lines(_read_log(path)[0])
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise _create_damage_error(path) from error
    undone_ids = {entry.id for entry in entries if isinstance(entry, _Undo)}
    decisions = (entry for entry in entries if isinstance(entry, LabelDecision))
    return [decision for decision in decisions if decision.id not in undone_ids]


def get_latest_decisions(decisions: Iterable[LabelDecision]) -> dict[str, LabelDecision]:
    """Return the last of `decisions` on each pair, by `compute_pair_key`."""
    return {decision.key: decision for decision in decisions}
