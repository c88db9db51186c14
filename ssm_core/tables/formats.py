"""Reading each file format as rows of text. The content determines the format, not the name."""

import codecs
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, starmap
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.arrow_types import serialise_arrow_type
from ssm_core.tables.cells import NULL_CELL, JsonFloat, attach_type, get_cell_type, make_cell
from ssm_core.tables.decoding import detect_encoding, open_text, read_lines
from ssm_core.tables.delimited import split_rows
from ssm_core.tables.formula_guard import unescape_formulas
from ssm_core.tables.limits import check_column_count, check_file_size
from ssm_core.tables.unsupported import reject_unsupported_format
from ssm_core.tables.xlsx_archive import check_archive_size

MAX_WORKBOOK_MEMORY = 3 * 2**29
_PARQUET_BATCH_ROWS = 50  # a batch is decoded whole, and a row may have a million characters
# Left to the workbook reader, which names the cause. RuntimeError is for a password.
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_JSON_START = re.compile(r'\ufeff?(```\w*)?\s*(\{\s*"|\[\s*[{\[])')
_JSON_DECODER = json.JSONDecoder(parse_float=JsonFloat)


class RawRows(NamedTuple):
    cells: Iterator[list[str]]
    names: list[str] | None = None  # if the format has them; otherwise `cells` may have a header
    row_count: int | None = None  # if known before reading
    delimiter: str | None = None  # of delimited text
    unpacked_bytes: int = 0  # if known before reading
    # If rows may differ in width: a second pass over `cells`, which does not advance the first.
    reread_cells: Callable[[], Iterable[list[str]]] = tuple


class MultipleSheetsError(InputError):
    """Raised if several sheets have data and none is selected. `names` lists them."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(Message("table_errors.multiple_sheets", names=", ".join(names)))
        self.names = names


def read_rows(
    file: IO[bytes], suffix: str, sheet: str | int | None, encoding: str | None
) -> RawRows:
    file.seek(0)
    magic = file.read(4)
    if magic == b"PAR1":
        return _read_parquet(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _read_workbook(file, sheet)
    encoding = encoding or detect_encoding(file)
    with open_text(file, encoding) as text:
        start = text.read(4096)
    if suffix in (".json", *_JSON_LINES_SUFFIXES) or _JSON_START.match(start):
        return _read_json(file, encoding, suffix)
    reject_unsupported_format(start, suffix)
    rows, delimiter = split_rows(read_lines(file, encoding), suffix)
    if magic.startswith(codecs.BOM_UTF8):  # as we write; elsewhere an apostrophe is the user's text
        rows = map(unescape_formulas, rows)

    def reread_cells() -> Iterator[list[str]]:
        position = file.tell()
        yield from split_rows(read_lines(file, encoding), suffix)[0]
        file.seek(position)

    return RawRows(rows, delimiter=delimiter, reread_cells=reread_cells)


def _format_rows(rows: Iterable[Iterable[object]]) -> Iterator[list[str]]:
    return (list(map(make_cell, row)) for row in rows)


def _read_json(file: IO[bytes], encoding: str, suffix: str) -> RawRows:
    def iter_lines() -> Iterator[tuple[int, str]]:
        return (item for item in enumerate(read_lines(file, encoding), 1) if item[1].strip())

    if _is_json_lines(iter_lines(), suffix):
        return _tabulate_records(lambda: starmap(_parse_json, iter_lines()))
    check_file_size(file)
    text = "".join(read_lines(file, encoding, any_length=True))
    records = _extract_records(_parse_json(1, text))
    return _tabulate_records(lambda: records)


def _is_json_lines(lines: Iterator[tuple[int, str]], suffix: str) -> bool:
    """Return whether `lines` holds one record a line, as opposed to one document."""
    try:
        first_records = [_parse_json(*line) for line in islice(lines, 1)]
    except InputError:  # the start of a document, or a one-line document over the row limit
        return False
    if not first_records or any(lines):
        return True
    # A single line is a record if the name says so and it has text, whatever lists it also has.
    values = first_records[0].values() if isinstance(first_records[0], dict) else ()
    return suffix in _JSON_LINES_SUFFIXES and any(isinstance(value, str) for value in values)


def _parse_json(first_line: int, text: str) -> Any:
    try:
        return _JSON_DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        raise InputError(
            Message("table_errors.invalid_json", line=line, cause=error.msg)
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(Message("table_errors.json_too_deep")) from error


def _extract_records(document: Any) -> list[Any]:
    """Return the records of `document`: a list, an object with one list, or a pandas layout."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if document and all(isinstance(value, dict) for value in document.values()):
        rows = dict.fromkeys(row for column in document.values() for row in column)
        if not all(map(str.isdecimal, rows)):
            return list(document.values())
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys():
        return [lists["columns"], *lists["data"]]
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict | list)]
    if len(tables) > 1:
        raise InputError(Message("table_errors.multiple_json_lists", names=", ".join(tables)))
    if tables:
        return lists[tables[0]]
    if lists == document and len({len(column) for column in lists.values()}) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [document]


def _tabulate_records(get_records: Callable[[], Iterable[Any]]) -> RawRows:
    """Iterate `get_records()` twice: to collect every key, then to stream the rows."""
    keys: dict[str, Any] = {}
    record_types, row_count = set(), 0
    for record in get_records():
        row_count += 1
        record_types.add(isinstance(record, dict))
        if isinstance(record, dict):
            keys |= record
            check_column_count(len(keys))
    if len(record_types) > 1:
        raise InputError(Message("table_errors.mixed_json_records"))
    if keys:
        values = (map(record.get, keys) for record in get_records())
        return RawRows(_format_rows(values), list(keys), row_count)
    width = max((len(record) for record in get_records() if isinstance(record, list)), default=1)
    rows = (record if isinstance(record, list) else [record] for record in get_records())
    padded_rows = (row + [None] * (width - len(row)) for row in rows)
    return RawRows(_format_rows(padded_rows), row_count=row_count)


def _make_open_error(format_name: str, cause: object) -> InputError:
    return InputError(Message("table_errors.cannot_open", format_name=format_name, cause=cause))


def _make_workbook_memory_error() -> InputError:
    return InputError(
        Message("table_errors.workbook_memory", gigabytes=MAX_WORKBOOK_MEMORY / 2**30)
    )


def _run_workbook_reader(file: IO[bytes], sheet: str | int | None) -> Iterator[Any]:
    module = "ssm_core.tables.workbook_reader"
    command = [sys.executable, "-P", "-m", module, str(MAX_WORKBOOK_MEMORY)]
    with subprocess.Popen(
        command if sheet is None else [*command, str(sheet)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # a checkout is not installed
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as reader:
        assert reader.stdin
        assert reader.stdout
        file.seek(0)
        with suppress(BrokenPipeError), reader.stdin:
            shutil.copyfileobj(file, reader.stdin)
        yield from (json.loads(line) for line in reader.stdout if line.endswith(b"\n"))
    if reader.returncode:
        raise _make_workbook_memory_error()


def _read_workbook(file: IO[bytes], sheet: str | int | None) -> RawRows:
    check_file_size(file)
    with suppress(*_ARCHIVE_ERRORS), zipfile.ZipFile(file) as archive:
        check_archive_size(archive)
    lines = _run_workbook_reader(file, sheet)
    match metadata := next(lines):
        case {"error": error} if "limit exceeded" in error:
            raise _make_workbook_memory_error()
        case {"error": error}:
            raise _make_open_error(Message("table_errors.workbook"), error)
        case {"choices": names}:
            raise InputError(
                Message("table_errors.unknown_sheet", sheet=sheet, names=", ".join(names))
            )
        case {"several": names}:
            raise MultipleSheetsError(names)
    rows = ([_decode_workbook_cell(cell) for cell in row] for row in lines)
    return RawRows(rows, row_count=metadata.get("height"))


def _decode_workbook_cell(cell: str | list[Any]) -> str:
    if isinstance(cell, str):
        return cell or NULL_CELL
    text, kind, number_format = cell
    return attach_type(text, get_cell_type(kind, number_format))


@contextmanager
def _translate_parquet_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:  # a damaged page is an OSError
        raise _make_open_error("Parquet", str(error).partition("\n")[0]) from error


def _read_parquet(file: IO[bytes]) -> RawRows:
    check_file_size(file)
    with _translate_parquet_errors():
        table = pq.ParquetFile(file)
        names = table.schema_arrow.names

    arrow_types = [serialise_arrow_type(field.type) for field in table.schema_arrow]

    def iter_rows() -> Iterator[list[str]]:
        with _translate_parquet_errors():
            for batch in table.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
                columns = map(_format_arrow_column, batch.columns, arrow_types, strict=True)
                yield from map(list, zip(*columns, strict=True))

    metadata = table.metadata
    size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    return RawRows(iter_rows(), names, metadata.num_rows, unpacked_bytes=size)


def _format_arrow_column(column: pa.Array, arrow_type: str) -> list[str]:
    return [
        value if isinstance(value, str) else make_cell(value, None, arrow_type)
        for value in column.to_pylist()
    ]
