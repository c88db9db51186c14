"""Writing tables to files and byte strings. No cell ever becomes a formula."""

import csv
import io
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
import pandas as pd

from ssm_core.errors import InputError
from ssm_core.files import check_output_path, write_file_atomically
from ssm_core.locales.translator import Message
from ssm_core.tables.cells import TypedCell, format_cell
from ssm_core.tables.excel_limits import check_excel_limits
from ssm_core.tables.formula_guard import escape_formulas
from ssm_core.tables.frames import iter_rows
from ssm_core.tables.parquet_writer import write_parquet

_Writer = Callable[[Iterator[pd.DataFrame], IO[bytes]], None]


def write_table(
    chunks: Iterable[pd.DataFrame], path: str | Path, *, source: str | Path | None = None
) -> None:
    """Stream `chunks` with equal columns to `path` atomically, in the format of its suffix.

    `source` is the input file, which is never overwritten.
    """
    path = Path(path)
    check_table_output(path, source)
    with write_file_atomically(path, keep_if_locked=True) as file:
        _get_writer(path.suffix)(iter(chunks), file)


def check_table_output(path: Path, *inputs: str | Path | None) -> None:
    """Raise an `InputError` if `path` has an unknown suffix, is locked or is in `inputs`."""
    _get_writer(path.suffix)
    check_output_path(path, *inputs)


def serialise_table(frame: pd.DataFrame, suffix: str) -> bytes:
    """Return the bytes that `write_table` would write for `frame` and a `suffix` such as `.csv`."""
    file = io.BytesIO()
    _get_writer(suffix)(iter([frame]), file)
    return file.getvalue()


def check_format_limits(
    chunks: Iterable[pd.DataFrame], path: str | Path, added_column_count: int = 0
) -> None:
    """Raise an `InputError` if the format of `path` cannot hold `chunks` and the added columns.

    `chunks` is consumed only for a format that has limits.
    """
    if _get_writer(Path(path).suffix) is _write_excel:
        deque(check_excel_limits(chunks, added_column_count), maxlen=0)


def get_excel_limit_error(frame: pd.DataFrame) -> str | None:
    """Return why Excel cannot hold `frame`, or None if it can."""
    try:
        next(check_excel_limits([frame]))
    except InputError as error:
        return str(error)
    return None


def _get_writer(suffix: str) -> _Writer:
    if suffix.lower() not in _WRITERS:
        raise InputError(
            Message(
                "table_errors.unknown_suffix", suffix=suffix, suffixes=", ".join(OUTPUT_SUFFIXES)
            )
        )
    return _WRITERS[suffix.lower()]


def _write_delimited(chunks: Iterator[pd.DataFrame], file: IO[bytes], delimiter: str) -> None:
    file.write("\ufeff".encode())  # without it, Excel assumes the system's code page
    for chunk_index, chunk in enumerate(chunks):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter)
        if chunk_index == 0:
            writer.writerow(escape_formulas(list(chunk.columns)))
        writer.writerows(map(escape_formulas, iter_rows(chunk)))
        file.write(text.getvalue().encode())


def _convert_to_json(cell: object) -> object:
    """Return the JSON value of a `cell` whose class JSON does not have."""
    if not isinstance(cell, TypedCell):  # msgspec cannot encode a subclass of `str`
        return cell.item() if isinstance(cell, np.generic) else str(format_cell(cell))
    match cell.type.kind:
        case "null" | "float" if not cell:
            return None
        case "float" if math.isfinite(cell.value):
            return msgspec.Raw(f"{cell}.0" if cell.removeprefix("-").isdecimal() else str(cell))
        case "boolean" | "integer" | "decimal":
            return msgspec.Raw(str(cell))
        case "json":
            return cell.value
    return str(cell)


def _write_json_lines(chunks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    encoder = msgspec.json.Encoder(enc_hook=_convert_to_json)
    for chunk in chunks:
        names = list(map(str, chunk.columns))
        records = (dict(zip(names, row, strict=True)) for row in iter_rows(chunk))
        file.write(encoder.encode_lines(records))


def _write_excel(chunks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    from ssm_core.tables.excel_writer import write_excel  # XlsxWriter is slow to import

    write_excel(chunks, file)


_WRITERS: dict[str, _Writer] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_excel,
    ".jsonl": _write_json_lines,
    ".parquet": write_parquet,
}
OUTPUT_SUFFIXES = tuple(_WRITERS)
