"""The number formats of an .xlsx sheet, which Calamine does not expose."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby, repeat
from operator import itemgetter
from xml.etree import ElementTree

from ssm_core.tables.xlsx_archive import iter_xml_blocks

NumberFormat = str | int
"""A format code, or the id of a built-in format, whose code depends on the locale."""

GENERAL = 0
_STYLED_CELL = re.compile(rb'<(?:\w+:)?c(?=[^>]*\ss="(\d+)")[^>]*\sr="([A-Z]+)(\d+)"')
_PADDING_FORMAT = re.compile(r"(?:[- ()]*0){2,}")


def pad_integer(digits: str, number_format: NumberFormat) -> str | None:
    """Return `digits` as displayed by a `number_format` such as 00000 or 000-0000, or else None."""
    template = str(number_format).replace("\\", "")
    if not (_PADDING_FORMAT.fullmatch(template) and digits.isdecimal()):
        return None
    width = template.count("0")
    padded = digits.zfill(width)
    return template.replace("0", "{}").format(padded[: 1 - width], *padded[1 - width :])


def iter_number_formats(workbook: bytes, sheet_name: str) -> Iterator[dict[int, NumberFormat]]:
    """Yield the formats of each row from the first, by column index, without end.

    They are empty for a `workbook` that is not .xlsx.
    """
    next_row = 0
    with (
        suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError),
        zipfile.ZipFile(io.BytesIO(workbook)) as archive,
    ):
        for row, cells in groupby(_iter_formatted_cells(archive, sheet_name), itemgetter(0)):
            if row >= next_row:
                yield from repeat({}, row - next_row)
                yield {column: number_format for _, column, number_format in cells}
                next_row = row + 1
    yield from repeat({})


def _read_style_formats(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    """Map the index of each cell style to its number format, unless that is `GENERAL`."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {
        element.get("numFmtId"): element.get("formatCode")
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    ids = [element.get("numFmtId", "0") for element in styles.iterfind("{*}cellXfs/{*}xf")]
    formats = (codes.get(format_id) or int(format_id) for format_id in ids)
    return {b"%d" % index: code for index, code in enumerate(formats) if code != GENERAL}


def _find_sheet_path(archive: zipfile.ZipFile, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[sheet_name]
    ids = {name.rpartition("}")[2]: value for name, value in attributes.items()}
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.attrib["Target"] for element in relationships}
    return posixpath.join("/xl", targets[ids["id"]]).removeprefix("/")


@cache
def _parse_column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _iter_formatted_cells(
    archive: zipfile.ZipFile, sheet_name: str
) -> Iterator[tuple[int, int, NumberFormat]]:
    """Yield the row index, column index and format of each cell that has a number format."""
    if not (formats := _read_style_formats(archive)):
        return
    for block in iter_xml_blocks(archive, _find_sheet_path(archive, sheet_name)):
        for style, column, row in _STYLED_CELL.findall(block):
            if style in formats:
                yield int(row) - 1, _parse_column_index(column), formats[style]
