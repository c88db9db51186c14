"""Reading a JSON file that records its format version."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message


@dataclass(frozen=True)
class _Versioned:
    format: int


def read_versioned_json[T](path: Path, schema: type[T], max_version: int, remedy: str) -> T:
    """Decode `path` as `schema`. The error for a damaged file ends with `remedy`."""
    try:
        data = path.read_bytes()
        if (version := msgspec.json.decode(data, type=_Versioned).format) <= max_version:
            return msgspec.json.decode(data, type=schema)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise InputError(
            Message("storage_errors.file_damaged", path=path, remedy=remedy)
        ) from error
    raise InputError(
        Message("storage_errors.file_format", path=path, version=version, max_version=max_version)
    )
