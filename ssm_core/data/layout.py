"""Separating the data rows of a table from its titles, header and blank rows."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, starmap
from statistics import mode

from ssm_core.data.headers import compute_fraction, find_table_start, is_number_or_date
from ssm_core.data.summary import NoticeKind, ReadSummary
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.formats import RawRows
from ssm_core.tables.limits import check_column_count

_HEAD_ROWS = 100
_RULED_CELL = re.compile(r"[\s:=-]*")
_TOTAL_WORDS = {"total", "totals", "grand total", "sum", "合计", "合計", "总计", "總計"}

_NumberedRow = tuple[int, list[str]]


def select_data_rows(
    rows: RawRows, header: bool | None, selected_names: Collection[str], summary: ReadSummary
) -> tuple[list[str], Iterator[list[str]]]:
    """Return the column names and equally wide data rows. Record other rows in `summary`."""
    numbered_rows = _iter_non_blank_rows(rows.cells, summary)
    if rows.names:
        summary.is_header_certain = True
        return rows.names, (row for _, row in numbered_rows)
    if not (head := list(islice(numbered_rows, _HEAD_ROWS))):
        return [], iter([])
    start = find_table_start(_unpad_titles(head), header, selected_names)
    for number, row in head[: start.row_index]:
        summary.add_notice(NoticeKind.TITLE_ROWS, [number], [next(filter(str.strip, row))])
    number, first_row = head[start.row_index]
    if start.has_header:
        summary.is_header_certain = start.is_certain
        summary.add_notice(NoticeKind.HEADER, [number], filter(str.strip, first_row))
        names, head = first_row, head[start.row_index + 1 :]
    else:
        summary.add_notice(NoticeKind.NO_HEADER, [number])
        head = head[start.row_index :]
        names = [""] * mode(len(row) for _, row in reversed(head))
    head_rows = [row for _, row in head]
    fitter = _RowFitter(head_rows, len(names), rows.delimiter)
    fitter.widen_to_fit(head_rows)
    if fitter.allows_extra_cells and head:
        fitter.widen_to_fit(islice(rows.reread_cells(), head[-1][0], None))
    body = _skip_non_data_rows(chain(head, numbered_rows), names, summary)
    sample = [first_row] if start.has_header else head_rows
    if rows.delimiter not in ("\t", None) and _has_padded_cells(sample):
        body = ((number, [cell.strip(" ") for cell in row]) for number, row in body)
    return names + [""] * (fitter.width - len(names)), starmap(fitter.fit_row, body)


def _iter_non_blank_rows(rows: Iterator[list[str]], summary: ReadSummary) -> Iterator[_NumberedRow]:
    """Yield the numbered non-blank `rows`. Blank rows at the end shift nothing: ignore them."""
    next_number = 1
    for number, row in enumerate(rows, 1):
        if "".join(row).strip():
            if number > next_number:
                summary.add_notice(NoticeKind.BLANK_ROWS, range(next_number, number))
            next_number = number + 1
            yield number, row


def _unpad_titles(head: list[_NumberedRow]) -> list[list[str]]:
    """Return the rows of `head`, shortening to one cell a lone first cell above a blank row."""
    numbers = {number for number, _ in head}
    return [
        row if number + 1 in numbers or row is head[-1][1] or any(row[1:]) else row[:1]
        for number, row in head
    ]


def _has_padded_cells(rows: list[list[str]]) -> bool:
    """Return whether a space follows most delimiters, as in a typed list or a Markdown table."""
    cells = [cell for row in rows for cell in row[1:] if cell]
    return compute_fraction(cells, lambda cell: cell.startswith(" ")) > 0.5


def _is_total_row(row: list[str]) -> bool:
    if row[0].strip(" :：").casefold() not in _TOTAL_WORDS:
        return False
    return {is_number_or_date(cell) for cell in row[1:] if cell.strip()} == {True}


def _skip_non_data_rows(
    rows: Iterator[_NumberedRow], names: list[str], summary: ReadSummary
) -> Iterator[_NumberedRow]:
    """Skip the headers of concatenated files, a ruled line below the header, and totals."""
    for index, (number, row) in enumerate(rows):
        is_rule = index == 0 and len(row) > 1 and all(map(_RULED_CELL.fullmatch, row))
        if row == names or is_rule or _is_total_row(row):
            summary.add_notice(NoticeKind.NON_DATA_ROWS, [number])
        else:
            yield number, row


class _RowFitter:
    """Resizes rows to one width, and rejects those that a delimiter inside a cell has shifted."""

    def __init__(self, head: list[list[str]], named_width: int, delimiter: str | None) -> None:
        self.width = self._named_width = named_width
        regular_rows = [row for row in head if len(row) == named_width]
        self._numeric_indices = [
            index
            for index, cells in enumerate(zip(*regular_rows, strict=True))
            if all(map(is_number_or_date, cells))
        ]
        # Sentences contain commas and semicolons, so only a final number proves the alignment.
        self.allows_extra_cells = (
            delimiter in ("\t", None) or named_width - 1 in self._numeric_indices
        )

    def widen_to_fit(self, rows: Iterable[list[str]]) -> None:
        for row in rows:
            if len(row) > self.width and "".join(row[self.width :]).strip():
                self.width = len(row)
        check_column_count(self.width)

    def _is_aligned(self, row: list[str]) -> bool:
        cells = (row[index] for index in self._numeric_indices)
        return self.allows_extra_cells and all(map(is_number_or_date, cells))

    def fit_row(self, number: int, row: list[str]) -> list[str]:
        if len(row) == self._named_width == self.width:
            return row
        if "".join(row[self._named_width :]).strip() and not self._is_aligned(row):
            raise InputError(
                Message(
                    "data_errors.row_too_wide",
                    number=number,
                    start=row[0][:20],
                    cell_count=len(row),
                    width=self._named_width,
                )
            )
        return row[: self.width] + [""] * (self.width - len(row))
