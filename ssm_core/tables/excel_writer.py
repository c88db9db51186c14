"""Writing .xlsx. Text is never a formula or a link, and a value that Excel would alter is text."""

import io
import math
import re
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import IO, cast

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from ssm_core.files import create_temporary_directory
from ssm_core.tables.cells import TypedCell, format_cell
from ssm_core.tables.excel_limits import check_excel_limits
from ssm_core.tables.frames import iter_rows
from ssm_core.tables.number_formats import GENERAL, NumberFormat

_MAX_DIGITS = 15  # Excel's precision
_MIN_SCIENTIFIC = 10**11  # the General format displays a larger number with an exponent
_FIRST_DATE = date(1900, 3, 1)  # Excel's calendar is wrong or undefined before it
_FORMATTED_COLUMN_WIDTH = 20  # Excel displays #### for a formatted value that does not fit


class _ExactFloat(float):
    """A float that XlsxWriter writes whole, where it would round to 16 digits."""

    def __format__(self, format_spec: str) -> str:
        return repr(self).removesuffix(".0")


def write_excel(chunks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    buffer = io.BytesIO()
    try:
        with (
            create_temporary_directory(Path(tempfile.gettempdir())) as directory,
            xlsxwriter.Workbook(buffer, {"constant_memory": True, "tmpdir": directory}) as workbook,
        ):
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            _write_rows(workbook, sheet, _iter_checked_rows(chunks))
    except FileCreateError as error:
        cause = error.args[0]  # the OSError that XlsxWriter wrapped
        # Close XlsxWriter's archive and row file now, or their finalisers print errors later.
        traceback.clear_frames(cause.__traceback__)
        with suppress(OSError):
            sheet.row_data_fh.close()
        raise cause from None
    file.write(buffer.getvalue())


def write_excel_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> int:
    """Write `text` as a string, never a formula or link, and return XlsxWriter's status."""
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        return int(sheet.write_rich_string(row, column, "<", "r", text[2:], *filter(None, style)))
    return int(sheet.write_string(row, column, text, *style))


def _iter_checked_rows(chunks: Iterator[pd.DataFrame]) -> Iterator[list[object]]:
    for index, chunk in enumerate(check_excel_limits(chunks)):
        if index == 0:
            yield list(chunk.columns)
        yield from iter_rows(chunk)


def _write_rows(
    workbook: xlsxwriter.Workbook, sheet: Worksheet, rows: Iterator[list[object]]
) -> None:
    @cache
    def get_style(number_format: NumberFormat) -> object:
        return workbook.add_format({"num_format": number_format}) if number_format else None

    widened_columns = set()
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is None or cell == "":
                continue
            value, number_format = (cell, None) if type(cell) is str else _convert_cell(cell)
            if number_format is None:
                write_excel_text(sheet, row, column, format_cell(cell))
                continue
            write = sheet.write_number if isinstance(value, float) else sheet.write
            write(row, column, value, get_style(number_format))
            if number_format and column not in widened_columns:
                widened_columns.add(column)
                sheet.set_column(column, column, _FORMATTED_COLUMN_WIDTH)


def _convert_cell(cell: object) -> tuple[object, NumberFormat | None]:
    """Return the value to write for `cell` and its number format, which is None for text."""
    if not isinstance(cell, TypedCell):
        value, own_format = cell, None
    elif cell.type.kind == "zero_padded":
        value, own_format = int(re.sub(r"\D", "", cell)), cell.type.number_format
    elif cell.type.kind in ("json", "binary"):
        return cell, None
    else:
        value, own_format = cell.value, cell.type.number_format
    number_format = own_format or _select_number_format(
        value, is_from_workbook=own_format == GENERAL
    )
    if number_format is not None and type(value) in (int, float, Decimal):
        value = _ExactFloat(cast(float, value))
    return value, number_format


def _select_number_format(value: object, is_from_workbook: bool) -> NumberFormat | None:
    """Return the default format of `value`, or None if Excel cannot hold it exactly."""
    match value:
        case str():
            return None
        case bool():
            return GENERAL
        case int() if abs(value) < 10**_MAX_DIGITS or is_from_workbook:
            return "0" if abs(value) >= _MIN_SCIENTIFIC else GENERAL
        case float() if math.isfinite(value):
            is_id = value.is_integer() and _MIN_SCIENTIFIC <= abs(value) < 1e21
            return "0" if is_id else GENERAL
        case Decimal() if value.is_finite() and len(value.as_tuple().digits) <= _MAX_DIGITS:
            return re.sub(r"\d", "0", f"{abs(value) % 1:f}")
        case datetime() | time() if value.tzinfo or value.microsecond % 1_000:
            return None
        case datetime():
            return "yyyy-mm-dd hh:mm:ss" if value.date() >= _FIRST_DATE else None
        case date() if value >= _FIRST_DATE:
            return "yyyy-mm-dd"
        case time():
            return "hh:mm:ss"
        case timedelta() if value.days >= 0 and not value.microseconds % 1_000:
            return "[h]:mm:ss"
    return None
