"""Reading any supported file as chunks of text cells."""

import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, cast

import pandas as pd

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.progress import ProgressCallback
from ssm_core.tables.column_names import deduplicate_column_names
from ssm_core.tables.formats import RawRows, read_rows
from ssm_core.tables.frames import build_frame, estimate_memory
from ssm_core.tables.limits import (
    MAX_ROW_CHARACTERS,
    check_column_count,
    check_file_size,
    check_unpacked_size,
    make_length_error,
)

FileSource = str | PathLike[str] | IO[bytes]
"""A path, or a binary file object such as an upload, whose `name` is used if it has one."""

RowSelector = Callable[[RawRows], tuple[list[str], Iterator[list[str]]]]
"""Maps every row of a file to the column names and the data rows, which are equally wide."""

CHUNK_ROWS = 50_000
_MAX_CHUNK_CHARACTERS = 3_000_000
_MAX_UNMEASURED_BYTES = 2**28


def read_chunks(
    source: FileSource,
    select_rows: RowSelector,
    sheet: str | int | None,
    encoding: str | None,
    max_rows: int = CHUNK_ROWS,
    progress: ProgressCallback | None = None,
    limit_size: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield `source` in chunks of up to `max_rows` rows, with a continuous index.

    `limit_size` rejects a file that is too large for the caller to hold in memory.
    """
    is_path = isinstance(source, str | PathLike)
    path = Path(cast(str, source) if is_path else str(getattr(source, "name", "the file")))
    row_count = 0
    try:
        with path.open("rb") if is_path else nullcontext(cast(IO[bytes], source)) as file:
            if limit_size:
                check_file_size(file)
            size = file.seek(0, os.SEEK_END)
            read_raw_rows = partial(read_rows, file, path.suffix.lower(), sheet, encoding)
            raw = read_raw_rows()
            if limit_size:
                check_unpacked_size(raw.unpacked_bytes)
            names, body = select_rows(raw._replace(cells=_check_row_sizes(raw.cells)))
            chunks = _build_chunks(body, deduplicate_column_names(names), max_rows)
            for chunk in _limit_memory(chunks, file, read_raw_rows) if limit_size else chunks:
                yield chunk
                row_count += len(chunk)
                if progress:
                    progress(row_count / raw.row_count if raw.row_count else file.tell() / size)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(Message("table_errors.cannot_read", path=path, cause=cause)) from error
    except UnicodeError as error:
        raise InputError(Message("table_errors.partly_undecodable", name=path.name)) from error
    except MemoryError as error:
        raise InputError(Message("table_errors.out_of_memory", name=path.name)) from error
    if not row_count:
        raise InputError(Message("table_errors.no_rows", name=path.name))


def _build_chunks(
    body: Iterator[list[str]], names: list[str], max_rows: int
) -> Iterator[pd.DataFrame]:
    start = 0
    while cells := _take_chunk(body, max_rows):
        yield build_frame(cells, pd.RangeIndex(start, start + len(cells)), names)
        start += len(cells)


def _limit_memory(
    chunks: Iterator[pd.DataFrame], file: IO[bytes], read_raw_rows: Callable[[], RawRows]
) -> Iterator[pd.DataFrame]:
    """Yield `chunks` of `file`, and reject a table past the limit before its memory is in use.

    Once the chunks reach `_MAX_UNMEASURED_BYTES`, a second pass measures the whole table.
    """
    size = 0
    for chunk in chunks:
        check_unpacked_size(size := size + estimate_memory(chunk))
        yield chunk
        if size > _MAX_UNMEASURED_BYTES:
            position = file.tell()
            _check_table_size(read_raw_rows(), list(chunk.columns))
            file.seek(position)
            break
    yield from chunks


def _check_table_size(raw: RawRows, names: list[str]) -> None:
    padding, size = [""] * len(names), 0
    rows = ((row + padding)[: len(names)] for row in raw.cells if any(row))
    for chunk in _build_chunks(rows, names, CHUNK_ROWS):
        check_unpacked_size(size := size + estimate_memory(chunk))


def _take_chunk(body: Iterator[list[str]], max_rows: int) -> list[list[str]]:
    cells, size = [], 0
    for row in islice(body, max_rows):
        cells.append(row)
        size += sum(map(len, row), len(row))
        if size > _MAX_CHUNK_CHARACTERS:
            break
    return cells


def _check_row_sizes(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    for number, row in enumerate(rows, 1):
        check_column_count(len(row))
        if sum(map(len, row)) > MAX_ROW_CHARACTERS:
            raise make_length_error(Message("table_errors.row", number=number))
        yield row
