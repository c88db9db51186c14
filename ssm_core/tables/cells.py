"""Cells that are text to every reader of a table, and regain their type when it is written."""

import base64
import json
import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

CellKind = Literal[
    "null",
    "boolean",
    "integer",
    "zero_padded",  # an integer that a workbook displays as a code, such as 00007
    "float",
    "decimal",
    "date",
    "datetime",
    "time",
    "duration",
    "binary",
    "json",  # a list or an object
]
_BASE64_PREFIX = "base64:"
_MAX_SHARED_LENGTH = 10  # of labels, counts and dates, which repeat


class CellType(NamedTuple):
    """The type of a cell in its file. The fields are stored in saved data sets."""

    kind: CellKind
    number_format: str | int | None = None  # of a workbook's cell: a format code or a built-in id
    arrow_type: str | None = None  # of a Parquet column, serialised


class TypedCell(str):
    """The text of a cell that is not a string in its file. A column of them has dtype `object`."""

    __slots__ = ("type",)
    type: CellType

    @property
    def value(self) -> Any:
        return parse_cell(self, self.type.kind)


class JsonFloat(float):
    """A JSON number with its spelling, such as `1e5` or `1.10`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


get_cell_type = lru_cache(maxsize=4_096)(CellType)
"""Return a shared `CellType`, so that a cell costs no more than its text and a reference."""


def _create_cell(text: str, cell_type: CellType) -> TypedCell:
    cell = TypedCell(text)
    cell.type = cell_type
    return cell


_create_shared_cell = lru_cache(maxsize=4_096)(_create_cell)


def attach_type(text: str, cell_type: CellType) -> TypedCell:
    """Return `text` as a cell of `cell_type`. Short cells are shared, so never modify one."""
    create_cell = _create_shared_cell if len(text) <= _MAX_SHARED_LENGTH else _create_cell
    return create_cell(text, cell_type)


NULL_CELL = attach_type("", CellType("null"))


def make_cell(
    value: object, number_format: str | int | None = None, arrow_type: str | None = None
) -> str:
    """Return `value` as a `TypedCell`, or as plain text if it is a string or of no known kind."""
    if isinstance(value, str):
        return value
    if value is None and arrow_type is None:
        return NULL_CELL
    text, kind = _format_value(value)
    return attach_type(text, get_cell_type(kind, number_format, arrow_type)) if kind else text


def format_cell(value: object) -> str:
    return value if isinstance(value, str) else _format_value(value)[0]


def parse_cell(text: str, kind: CellKind) -> Any:
    """Return the value of type `kind` that `format_cell` formats as `text`."""
    return _PARSERS[kind](text)


def _format_value(value: object) -> tuple[str, CellKind | None]:
    match value:
        case None:
            return "", "null"
        case bool():
            return str(value).lower(), "boolean"
        case int():
            return str(value), "integer"
        case JsonFloat():
            return value.text, "float"
        case float():
            return _format_float(value), "float"
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=format_cell), "json"
        case datetime():
            return str(value).removesuffix(" 00:00:00"), "datetime"
        case date():
            return str(value), "date"
        case time():
            return str(value), "time"
        case timedelta():
            return _format_duration(value), "duration"
        case Decimal():
            return f"{value:f}", "decimal"
        case bytes():
            return _format_binary(value), "binary"
    return str(value), None


def _format_float(value: float) -> str:
    """Format `value` without `.0`, and an id of up to 21 digits without an exponent."""
    if 1e16 <= abs(value) < 1e21:
        return f"{Decimal(str(value)):f}"
    return "" if math.isnan(value) else str(value).removesuffix(".0")


def _format_duration(value: timedelta) -> str:
    """Format `value` in hours, as a spreadsheet does: 36:00:00."""
    hours, remainder = divmod(abs(value), timedelta(hours=1))
    minutes_and_seconds = str(timedelta(0, remainder.seconds, remainder.microseconds))[1:]
    return f"{'-' if value.days < 0 else ''}{hours}{minutes_and_seconds}"


def _parse_duration(text: str) -> timedelta:
    hours, minutes, seconds = map(float, text.removeprefix("-").split(":"))
    duration = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return -duration if text.startswith("-") else duration


def _format_binary(value: bytes) -> str:
    """Decode `value`, as older Parquet writers store text as binary, or else encode it."""
    text = value.decode(errors="replace")
    if "\ufffd" in text or text.startswith(_BASE64_PREFIX):
        return _BASE64_PREFIX + base64.b64encode(value).decode()
    return text


def _parse_binary(text: str) -> bytes:
    if text.startswith(_BASE64_PREFIX):
        return base64.b64decode(text.removeprefix(_BASE64_PREFIX))
    return text.encode()


_PARSERS: dict[CellKind, Callable[[str], object]] = {
    "null": lambda _: None,
    "boolean": lambda text: text == "true",
    "integer": int,
    "zero_padded": str,  # only a workbook can hold both the number and its zeros
    "float": lambda text: float(text or "nan"),
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "duration": _parse_duration,
    "binary": _parse_binary,
    "json": json.loads,
}
