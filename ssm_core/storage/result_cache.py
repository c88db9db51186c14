"""A disk cache of per-row results for large sets of pairs. It holds numbers and hashes, no text.

An entry is a SHA-256 checksum followed by a Parquet table. Its name is a hash of the sentences, the
caller's key and the installed code, so an outdated entry is never read, only evicted.
"""

import io
import json
import os
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import pandas as pd

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.files import write_bytes
from ssm_core.paths import get_user_data_path

MIN_ROW_COUNT = 1_000
MAX_CACHE_BYTES = 256_000_000
_SUFFIX = ".result"
_CHECKSUM_LENGTH = sha256().digest_size


@cache
def _get_code_version() -> str:
    """Describe Python, the installed libraries and every file of this package."""
    libraries = sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*-info"))
    paths = sorted(Path(__file__).parents[1].rglob("*.*"))
    stats = (path.stat() for path in paths if "__pycache__" not in path.parts)
    return repr((sys.version, libraries, [(stat.st_size, stat.st_mtime_ns) for stat in stats]))


def _get_entry_path(key: str, pairs: pd.DataFrame) -> Path:
    sentences = [pairs[side].tolist() for side in ("sentence1", "sentence2")]
    name = sha256(json.dumps([key, _get_code_version(), sentences], default=repr).encode())
    return get_user_data_path("cache") / f"{name.hexdigest()[:32]}{_SUFFIX}"


def _read_entry(path: Path) -> pd.DataFrame | None:
    """Return the table in `path` and mark it as used, or return None if missing or damaged."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    checksum, payload = data[:_CHECKSUM_LENGTH], data[_CHECKSUM_LENGTH:]
    if checksum != sha256(payload).digest():
        return None
    with suppress(OSError):
        os.utime(path)
    return pd.read_parquet(io.BytesIO(payload))


def _evict_entries(directory: Path) -> None:
    """Delete the least recently used entries that exceed `MAX_CACHE_BYTES`."""
    stats = {}
    for path in directory.glob(f"*{_SUFFIX}"):
        with suppress(OSError):  # another process evicted it
            stats[path] = path.stat()
    total_bytes = 0
    for path in sorted(stats, key=lambda path: -stats[path].st_mtime_ns):
        total_bytes += stats[path].st_size
        if total_bytes > MAX_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()


def get_cached_table(
    key: str, pairs: pd.DataFrame, compute: Callable[[], pd.DataFrame]
) -> pd.DataFrame:
    """Return the result of `compute`, which must depend only on `key` and the sentences of `pairs`.

    The cache is bypassed in read-only mode, for few `pairs`, and whenever it cannot be written.
    """
    if is_read_only() or len(pairs) < MIN_ROW_COUNT:
        return compute()
    path = _get_entry_path(key, pairs)
    if (table := _read_entry(path)) is None:
        table = compute()
        payload = table.to_parquet(index=False)
        with suppress(InputError):
            write_bytes(path, sha256(payload).digest() + payload)
        _evict_entries(path.parent)
    return table
