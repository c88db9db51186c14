"""Atomic writes, which a killed process or a full disk cannot leave incomplete.

Each write uses a hidden temporary directory and holds a file lock. The operating system releases
the lock when the process ends, so a later write can identify and remove stale directories.
"""

import errno
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

if TYPE_CHECKING:
    from filelock import BaseFileLock

_TEMPORARY_PREFIX = ".ssm-draft-"
_NEW, _OLD = "new", "old"
_NO_SPACE_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_RETRY_DELAYS_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1)


class WriteDeniedError(InputError):
    """Raised for a write that lacks permission or, on Windows, targets a file that is open."""


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` from writing under `path` to an `InputError`."""
    try:
        yield
    except OSError as error:
        visible_path = Path(
            *takewhile(lambda part: not part.startswith(_TEMPORARY_PREFIX), path.parts)
        )
        values = {"path": visible_path, "reason": error.strerror or error}
        if isinstance(error, PermissionError):
            raise WriteDeniedError(Message("input_errors.write_denied", **values)) from error
        if error.errno in _NO_SPACE_ERRORS:
            raise InputError(Message("input_errors.disk_full", **values)) from error
        raise InputError(Message("input_errors.write_failed", **values)) from error


def retry_file_operation[**Parameters, ResultT](
    operation: Callable[Parameters, ResultT], *args: Parameters.args, **kwargs: Parameters.kwargs
) -> ResultT:
    """Call `operation`, and retry it for about 3 seconds while it raises a `PermissionError`.

    Windows raises one for replacing, renaming or deleting a file that a reader or a virus scanner
    has open, and for opening a file that is being replaced.
    """
    for delay in _RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            return operation(*args, **kwargs)
        time.sleep(delay)
    return operation(*args, **kwargs)


def check_output_path(path: Path, *inputs: str | Path | None) -> None:
    """Raise an `InputError` if writing `path` would overwrite one of `inputs`, or is denied."""
    with translate_write_errors(path):
        for other in map(Path, filter(None, inputs)):
            if path.exists() and other.exists() and path.samefile(other):
                raise InputError(Message("input_errors.output_is_input", path=path))
        if path.exists():
            path.open("r+b").close()  # on Windows, fails for a file that is open in Excel


def _create_lock(path: Path) -> BaseFileLock:
    from filelock import FileLock  # slow to import, and most commands write nothing

    return FileLock(path)


@contextmanager
def lock_path(path: Path) -> Iterator[None]:
    """Wait for an exclusive lock on `path`, among all threads and processes. Not reentrant."""
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _create_lock(path.with_name(f".{path.name}.lock")):
            yield


def _roll_back_and_remove(temporary: Path) -> None:
    """Roll back any interrupted directory replacement in `temporary`, then remove it."""
    if (temporary / _NEW).exists():
        for old in (temporary / _OLD).glob("*"):
            if not (temporary.parent / old.name).exists():
                retry_file_operation(old.rename, temporary.parent / old.name)
    shutil.rmtree(temporary, ignore_errors=True)


def remove_stale_temporary_files(directory: Path) -> None:
    """Remove the unlocked temporary directories in `directory`, ignoring errors."""
    if is_read_only():
        return
    for lock in directory.glob(f"{_TEMPORARY_PREFIX}*.lock"):
        with suppress(OSError):  # a held lock raises TimeoutError
            with _create_lock(lock).acquire(blocking=False):
                _roll_back_and_remove(lock.with_suffix(""))
            lock.unlink()


@contextmanager
def _create_locked_directory(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    remove_stale_temporary_files(parent)
    temporary = parent / f"{_TEMPORARY_PREFIX}{uuid.uuid4().hex[:12]}"
    try:
        with _create_lock(temporary.with_suffix(".lock")):
            temporary.mkdir()
            try:
                yield temporary
            finally:
                _roll_back_and_remove(temporary)
    finally:
        if not temporary.exists():
            with suppress(OSError):
                temporary.with_suffix(".lock").unlink()


@contextmanager
def create_temporary_directory(parent: Path) -> Iterator[Path]:
    """Yield a hidden directory in `parent`. After a kill, the next write to `parent` removes it."""
    with translate_write_errors(parent), _create_locked_directory(parent) as temporary:
        yield temporary


@contextmanager
def write_file_atomically(path: Path, keep_if_locked: bool = False) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` on success.

    With `keep_if_locked`, a file that cannot replace `path` is saved beside it, and the
    `WriteDeniedError` names it.
    """
    with translate_write_errors(path), _create_locked_directory(path.parent) as temporary:
        with (temporary / _NEW).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            retry_file_operation((temporary / _NEW).replace, path)
        except PermissionError as error:
            if not keep_if_locked:
                raise
            paths = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
            saved_path = next(other for other in paths if not other.exists())
            (temporary / _NEW).rename(saved_path)
            raise WriteDeniedError(
                Message("input_errors.replace_denied", path=path, saved_path=saved_path)
            ) from error


def write_bytes(path: Path, data: bytes) -> None:
    with write_file_atomically(path) as file:
        file.write(data)


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    write_bytes(path, (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode())


@contextmanager
def write_directory_atomically(path: Path, replace: bool = True) -> Iterator[Path]:
    """Yield a temporary directory that becomes `path` on success.

    Without `replace`, the write fails if `path` has files, even if another process just wrote them.
    """
    with translate_write_errors(path), _create_locked_directory(path.parent) as temporary:
        (temporary / _NEW).mkdir()
        yield temporary / _NEW
        if replace and path.exists():
            (temporary / _OLD).mkdir()
            retry_file_operation(path.rename, temporary / _OLD / path.name)
        retry_file_operation((temporary / _NEW).rename, path)
