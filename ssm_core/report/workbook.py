"""The report as an Excel workbook: numbers are numbers, and text is never a formula or a link."""

import io
import math
from functools import cache
from typing import Any

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from ssm_core.charts.theme import BLUE
from ssm_core.report.content import Report, Table, escape_control_characters
from ssm_core.tables.excel_limits import MAX_CELL_LENGTH, get_utf16_length
from ssm_core.tables.excel_writer import write_excel_text

_NUMBER_FORMATS = {
    "text": "@",
    "count": "#,##0",
    "percent": "0.00%",
    "points": "+0.00;-0.00;0.00",
    "score": "0.000",
    "decimal": "#,##0.0",
}
_HEADER_FORMAT = {"bold": True, "font_color": "white", "bg_color": BLUE, "valign": "top"}
_PUBLISHED_FORMAT = {"italic": True, "bg_color": "#E9EBEE"}
_MAX_COLUMN_WIDTH = 60


def write_text(sheet: Worksheet, row: int, column: int, text: str, *cell_format: Any) -> int:
    text = escape_control_characters(text)
    if get_utf16_length(text) > MAX_CELL_LENGTH:
        text = (
            text.encode("utf-16-le")[: 2 * MAX_CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
        )
    return write_excel_text(sheet, row, column, text, *cell_format)


def _compute_column_width(table: Table, column: int) -> int:
    texts = [cell for row in table.rows[:200] if isinstance(cell := row[column], str)]
    sizes = (sum(2 - char.isascii() for char in t) for t in [table.columns[column].title, *texts])
    return min(max(sizes) + 5, _MAX_COLUMN_WIDTH)


def render_report(report: Report) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": escape_control_characters(report.title)})
        header = workbook.add_format(_HEADER_FORMAT)

        @cache
        def get_format(style: str, is_published: bool) -> Any:
            properties = {"num_format": _NUMBER_FORMATS[style], "valign": "top", "text_wrap": True}
            return workbook.add_format(properties | (_PUBLISHED_FORMAT if is_published else {}))

        for table in report.sheets:
            sheet = workbook.add_worksheet(table.name)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)
            for index, column in enumerate(table.columns):
                sheet.set_column(index, index, _compute_column_width(table, index))
                write_text(sheet, 0, index, column.title, header)
            for row, cells in enumerate(table.rows):
                for index, cell in enumerate(cells):
                    style = get_format(table.columns[index].style, table.is_published(row, index))
                    if isinstance(cell, str):
                        if cell:
                            write_text(sheet, row + 1, index, cell, style)
                    elif cell is not None and math.isfinite(cell):
                        sheet.write_number(row + 1, index, cell, style)
    return file.getvalue()
