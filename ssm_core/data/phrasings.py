"""Splitting the cells of an FAQ that hold several phrasings."""

import re

import pandas as pd

from ssm_core.data.list_cells import parse_list_cell
from ssm_core.data.summary import NoticeKind, ReadSummary

_INLINE_SEPARATORS = re.compile(r"[|｜]+|##(?!#)")  # c### is c# and a separator
_SEPARATORS = re.compile(rf"[\r\n]+|{_INLINE_SEPARATORS.pattern}")
_SEMICOLONS = re.compile("[;；]")
_BULLET = re.compile(r"[-*•]\s+|\d{1,2}(、|[.)]\s+)")


def is_phrasing_list(cell: str) -> bool:
    """Return whether `cell` is a list in a form that an answer would not have."""
    return parse_list_cell(cell) is not None or len(_split_text(cell, _INLINE_SEPARATORS)) > 1


def _split_text(text: str, separator: re.Pattern[str]) -> list[str]:
    return [part.strip() for part in separator.split(text) if part.strip()]


def _split_lines(cell: str) -> list[str]:
    parts = _split_text(cell, _SEPARATORS)
    if len(parts) > 1 and all(map(_BULLET.match, parts)):
        return [_BULLET.sub("", part, count=1) for part in parts]
    return parts


def split_phrasings(table: pd.DataFrame, names: list[str], summary: ReadSummary) -> list[list[str]]:
    """Return the phrasings in the columns `names`, by row.

    A semicolon may also be punctuation. It separates in a column where most cells have one, and
    otherwise in a cell with no other separator, unless there is a column for each phrasing.
    """
    rows: list[list[str]] = [[] for _ in range(len(table))]
    semicolon_rows = set()
    for name in names:
        cells = {row: cell for row, cell in enumerate(table[name].tolist()) if cell.strip()}
        is_semicolon_column = 2 * sum(map(bool, map(_SEMICOLONS.search, cells.values()))) > len(
            cells
        )
        for row, cell in cells.items():
            if (phrasings := parse_list_cell(cell)) is None:
                phrasings = parts = _split_lines(cell)
                if is_semicolon_column or len(parts) == len(names) == 1:
                    phrasings = [text for part in parts for text in _split_text(part, _SEMICOLONS)]
                if len(phrasings) > len(parts):
                    semicolon_rows.add(row)
            rows[row] += map(str.strip, phrasings)
    summary.add_data_rows(NoticeKind.SEMICOLON_LISTS, sorted(semicolon_rows))
    return rows
