"""Reading a table of pairs or questions, with its header row detected."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from ssm_core.data.columns import NO_COLUMN, ColumnSelector
from ssm_core.data.layout import select_data_rows
from ssm_core.data.summary import NoticeKind, ReadSummary
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.progress import ProgressCallback
from ssm_core.tables.formats import MultipleSheetsError
from ssm_core.tables.reader import CHUNK_ROWS, FileSource, RowSelector, read_chunks

_DOCUMENTATION_SHEET = re.compile(
    r"(?i)read[ _-]?me|instructions?|help|about|cover|legend|notes?|.{,4}([说說]明|[须須]知)|封面"
)


def _read_data_chunks(
    read_sheet: Callable[[RowSelector, str | int | None], Iterator[pd.DataFrame]],
    header: bool | None,
    sheet: str | int | None,
    selectors: Iterable[ColumnSelector],
    summary: ReadSummary,
) -> Iterator[pd.DataFrame]:
    """Yield the data rows of `sheet`, or of the only sheet that is not named as documentation."""
    if header is not None and not isinstance(header, bool):  # pandas takes a row index here
        raise InputError(Message("data_errors.invalid_header", header=header))
    texts = [selector.strip() for selector in selectors if isinstance(selector, str)]
    names = [text for text in texts if not text.isdecimal() and text.casefold() != NO_COLUMN]
    select_rows = partial(select_data_rows, header=header, selected_names=names, summary=summary)
    try:
        yield from read_sheet(select_rows, sheet)
    except MultipleSheetsError as error:
        data_sheets = [name for name in error.names if not _DOCUMENTATION_SHEET.fullmatch(name)]
        if len(data_sheets) != 1:
            raise
        summary.add_notice(
            NoticeKind.SKIPPED_SHEETS, values=[n for n in error.names if n not in data_sheets]
        )
        yield from read_sheet(select_rows, data_sheets[0])


def read_table(
    source: FileSource,
    *,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    selectors: Iterable[ColumnSelector] = (),
    summary: ReadSummary | None = None,
) -> pd.DataFrame:
    """Read every cell of `source` as text. Without a header, the columns are `column1`...

    `header` says whether the first row is a header. By default that is detected, and a row that
    holds a name in `selectors` is the header. Skipped rows are recorded in `summary`.
    """
    read_sheet = partial(read_chunks, source, encoding=encoding, limit_size=True)
    return pd.concat(
        _read_data_chunks(read_sheet, header, sheet, selectors, summary or ReadSummary())
    )


def iter_table_chunks(
    source: FileSource,
    max_rows: int = CHUNK_ROWS,
    *,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    selectors: Iterable[ColumnSelector] = (),
    summary: ReadSummary | None = None,
    progress: ProgressCallback | None = None,
) -> Iterator[pd.DataFrame]:
    """Stream `read_table` in chunks of up to `max_rows`. Line-based formats have no size limit."""
    read_sheet = partial(
        read_chunks, source, encoding=encoding, max_rows=max_rows, progress=progress
    )
    return _read_data_chunks(read_sheet, header, sheet, selectors, summary or ReadSummary())
