"""The subprocess that reads a workbook from stdin and prints its rows as JSON lines.

Calamine allocates every cell of a sheet's bounding box and aborts when memory runs out, which a
file of a few kilobytes can cause. It therefore runs in a separate process with a memory limit.

The first output line is an object with `height`, or with the reason why no rows follow. In a
row, a cell is its text, or else a list of its text, kind and number format.
"""

import io
import json
import sys
from collections.abc import Iterator
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ssm_core.tables.cells import TypedCell, make_cell
from ssm_core.tables.number_formats import GENERAL, NumberFormat, iter_number_formats, pad_integer


def _limit_memory(max_bytes: int) -> None:
    if sys.platform == "linux":  # other systems have no such limit, or do not enforce it
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (soft if 0 <= soft < max_bytes else max_bytes, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _select_sheet(data: bytes, sheet: str | None) -> tuple[dict[str, object], CalamineSheet | None]:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        sheets = {
            metadata.name: workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
            for number, metadata in enumerate(workbook.sheets_metadata, 1)
            if metadata.typ == SheetTypeEnum.WorkSheet
            and (
                metadata.visible == SheetVisibleEnum.Visible
                if sheet is None
                else sheet.casefold() in (metadata.name.casefold(), str(number))
            )
        }
        if sheet is not None and not sheets:
            return {"choices": workbook.sheet_names}, None
    non_empty = [name for name, cells in sheets.items() if cells.height]
    if len(non_empty) > 1:
        return {"several": non_empty}, None
    cells = sheets[non_empty[0]] if non_empty else None
    return {"height": cells.height if cells else 0}, cells


def _encode_cell(value: object, number_format: NumberFormat) -> str | tuple[str, str, NumberFormat]:
    cell = make_cell(getattr(value, "value", value))  # an error cell such as #N/A has `value`
    if not isinstance(cell, TypedCell):
        return cell
    if cell.type.kind != "float" or not cell.removeprefix("-").isdecimal():
        return cell, cell.type.kind, number_format
    padded = pad_integer(cell, number_format)  # a workbook holds every number as a float
    return padded or cell, "zero_padded" if padded else "integer", number_format


def _print_rows(data: bytes, sheet: CalamineSheet) -> None:
    first_column = sheet.start[1] if sheet.start else 0
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for row, formats in zip(rows, iter_number_formats(data, sheet.name), strict=False):
        cells = [
            value if isinstance(value, str) else _encode_cell(value, formats.get(column, GENERAL))
            for column, value in enumerate(row if row.count("") < len(row) else (), first_column)
        ]
        print(json.dumps(cells))


def main(max_bytes: str, sheet: str | None = None) -> None:
    _limit_memory(int(max_bytes))
    data = sys.stdin.buffer.read()
    try:
        metadata, cells = _select_sheet(data, sheet)
    except CalamineError as error:
        metadata, cells = {"error": str(error)}, None
    print(json.dumps(metadata))
    if cells:
        _print_rows(data, cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
