"""Parsing delimited text into rows of cells. A stray quote never merges rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import dropwhile, islice, tee
from operator import itemgetter

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.limits import MAX_QUOTED_CELL_CHARACTERS

_HEAD_LINES = 200
_DELIMITERS = "\t|;,"  # a tie goes to the one least likely in a sentence
# The text may end inside a cell, hence \Z.
_QUOTED_CELLS = {
    delimiter: re.compile(rf'(?<![^{delimiter}\r\n])"(?:[^"]++|"")*+(?:"(?![^{delimiter}\r\n])|\Z)')
    for delimiter in _DELIMITERS
}
# A closing quote is sought far past the cell limit, to tell a long cell from a stray quote.
csv.field_size_limit(max(csv.field_size_limit(), 2**23))


def split_rows(lines: Iterator[str], suffix: str) -> tuple[Iterator[list[str]], str]:
    """Return the rows of `lines`, including empty ones, and their delimiter."""
    lines, lookahead = tee(lines)
    delimiter, width = _detect_delimiter(lookahead, suffix)
    if width == 1 and suffix != ".csv":
        return ([line.rstrip("\r\n")] for line in lines), delimiter
    head = "".join(islice(lookahead, _HEAD_LINES))
    has_bare_quotes = delimiter == "\t" and '"' in _QUOTED_CELLS[delimiter].sub("", head)
    records = _parse_records(lines, delimiter, width, has_bare_quotes)
    return map(itemgetter(0), records), delimiter


def _list_line_widths(lines: Iterator[str], delimiter: str) -> list[int]:
    """Return, for each of the first non-empty `lines`, the cell count of the row that it is in."""
    widths: list[int] = []
    remaining = _HEAD_LINES
    for cells, line_count in _parse_records(lines, delimiter, width=0, has_bare_quotes=False):
        if len(cells) > 1 or "".join(cells).strip():
            widths += [len(cells)] * min(line_count, remaining)
        if (remaining := remaining - line_count) <= 0:
            break
    return widths


def _detect_delimiter(lines: Iterator[str], suffix: str) -> tuple[str, int]:
    """Return the delimiter and modal cell count of `lines`: a tab and 1 for a plain list.

    `lines` is the result of `tee`, and is not advanced.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        widths = _list_line_widths(tee(lines, 1)[0], delimiter)
        body = list(dropwhile(lambda width: width == 1, widths))  # skips title rows
        split_widths = [width for width in body if width > 1]
        # Sentences contain commas, so outside a .csv nearly every line must have the delimiter.
        min_fraction = 0.5 if suffix == ".csv" or delimiter == "\t" else 0.9
        min_count = max(min_fraction * len(body), 0.4 * len(widths), 1)
        if len(split_widths) >= min_count:
            width, count = Counter(split_widths).most_common(1)[0]
            candidates.append((count, delimiter == "\t", width, delimiter))
    if not candidates:
        return "\t", 1
    *_, width, delimiter = max(candidates, key=lambda candidate: candidate[:3])
    return delimiter, width


def _parse_records(
    lines: Iterator[str], delimiter: str, width: int, has_bare_quotes: bool
) -> Iterator[tuple[list[str], int]]:
    """Yield the cells and line count of each row of `lines`. `width` is 0 if unknown.

    With `has_bare_quotes`, quotes are literal in a line that already has `width` cells.
    """
    pending_lines: deque[str] = deque()

    def read_line() -> str:
        return pending_lines.popleft() if pending_lines else next(lines, "")

    def iter_record_lines(record_lines: list[str]) -> Iterator[str]:
        yield record_lines[0]
        for line in iter(read_line, ""):
            record_lines.append(line)
            yield line

    for number, line in enumerate(iter(read_line, ""), 1):
        unquoted_cells = line.rstrip("\r\n").split(delimiter)
        if '"' not in line:
            yield unquoted_cells, 1
            continue
        record_lines, cells = [line], []
        record = iter_record_lines(record_lines)
        has_spaces = _has_space_before_quote(line, delimiter)
        reader = csv.reader(record, delimiter=delimiter, strict=True, skipinitialspace=has_spaces)
        try:
            cells = next(reader)
        except csv.Error as error:
            if "field limit" in str(error) and _is_unfinished_cell(record_lines, delimiter, width):
                raise _make_cell_length_error(number) from error
        has_expected_width = len(unquoted_cells) == width
        if len(record_lines) == 1:
            is_quoted = bool(cells) and not (has_bare_quotes and has_expected_width)
        else:
            breaks_width = has_expected_width and len(cells) != width
            merges_rows = delimiter == "\t" and _are_merged_rows(record_lines, cells, width)
            is_quoted = bool(cells) and not merges_rows and not breaks_width
        has_wrong_width = width and len(unquoted_cells) not in (1, width)
        if not is_quoted and has_wrong_width and delimiter != "\t":
            raise InputError(
                Message("table_errors.stray_quote", number=number, text=line.strip()[:40])
            )
        if not is_quoted:
            pending_lines.extendleft(reversed(record_lines[1:]))
            yield unquoted_cells, 1
        elif width and max(map(len, cells)) > MAX_QUOTED_CELL_CHARACTERS:
            raise _make_cell_length_error(number)
        else:
            yield cells, len(record_lines)


def _has_space_before_quote(line: str, delimiter: str) -> bool:
    """Return whether `line` has a quoted cell after a space, as in `a, "b, c"`."""
    start = f'{delimiter} "'
    return delimiter != "\t" and start in line and start in _QUOTED_CELLS[delimiter].sub("", line)


def _are_merged_rows(lines: list[str], cells: list[str], width: int) -> bool:
    """Return whether stray quotes on different tab-separated `lines` made them one row, `cells`."""
    # Spreadsheets end a row with CRLF, and a line within a cell with LF.
    if lines[-1].endswith("\r\n") and not all(line.endswith("\r\n") for line in lines):
        return False
    if len(cells) == width and all(line.count("\t") != width - 1 for line in lines):
        return False
    return any(0 < cell.count("\t") >= width - 1 for cell in cells if "\n" in cell or "\r" in cell)


def _is_unfinished_cell(lines: list[str], delimiter: str, width: int) -> bool:
    """Return whether `lines`, whose quote never closes, start a long cell instead of being rows."""
    if not width and lines[0].startswith('"'):  # `delimiter` may be the wrong one
        return False
    return len({line.count(delimiter) for line in lines if line.strip()}) > 1


def _make_cell_length_error(row_number: int) -> InputError:
    return InputError(
        Message(
            "table_errors.quoted_cell_too_long",
            row_number=row_number,
            limit=MAX_QUOTED_CELL_CHARACTERS,
        )
    )
