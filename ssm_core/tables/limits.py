"""Input size limits, which bound memory use."""

import os
from typing import IO

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

MAX_BYTES = 200 * 2**20  # of a file that is read whole
MAX_UNPACKED_BYTES = 2**30
MAX_ROW_CHARACTERS = 1_000_000
MAX_QUOTED_CELL_CHARACTERS = 131_072
MAX_COLUMNS = 16_384  # as in Excel


def check_file_size(file: IO[bytes]) -> None:
    """Raise an `InputError` if `file` exceeds `MAX_BYTES`, or else rewind it."""
    size = file.seek(0, os.SEEK_END)
    if size > MAX_BYTES:
        raise InputError(
            Message("table_errors.file_too_large", megabytes=size / 2**20, limit=MAX_BYTES // 2**20)
        )
    file.seek(0)


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            Message("table_errors.unpacked_too_large", limit=MAX_UNPACKED_BYTES // 2**30)
        )


def check_column_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(Message("table_errors.too_many_columns", limit=MAX_COLUMNS))


def make_length_error(subject: str) -> InputError:
    return InputError(
        Message("table_errors.row_too_long", subject=subject, limit=MAX_ROW_CHARACTERS)
    )
