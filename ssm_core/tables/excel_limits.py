"""Checking a table against Excel's limits, before any work is spent on it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.limits import MAX_COLUMNS

MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767  # in UTF-16 code units


def get_utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_excel_limits(
    chunks: Iterable[pd.DataFrame], added_column_count: int = 0
) -> Iterator[pd.DataFrame]:
    """Yield `chunks`, and raise an `InputError` at the first that Excel cannot hold."""
    row_count = 0
    for chunk in chunks:
        if (column_count := chunk.shape[1] + added_column_count) > MAX_COLUMNS:
            raise InputError(
                Message("table_errors.excel_columns", column_count=column_count, limit=MAX_COLUMNS)
            )
        if row_count + len(chunk) >= MAX_ROWS:
            raise InputError(Message("table_errors.excel_rows", limit=MAX_ROWS))
        for name, cells in chunk.items():
            if get_utf16_length(str(name)) > MAX_CELL_LENGTH:
                raise _make_length_error(Message("table_errors.column_name"), str(name))
            if (index := _find_long_cell(cells)) is not None:
                subject = Message("table_errors.cell", number=row_count + index + 1, name=name)
                raise _make_length_error(subject, cells.iloc[index])
        row_count += len(chunk)
        yield chunk


def _find_long_cell(cells: pd.Series) -> int | None:
    if cells.dtype.kind != "O":
        return None
    candidates = np.arange(len(cells))
    if isinstance(cells.dtype, pd.StringDtype) and len(cells) > 1_000:  # else Python is faster
        candidates = cells.str.len().gt(MAX_CELL_LENGTH // 2).to_numpy(bool).nonzero()[0]
    texts = cells.array.take(candidates).tolist()
    for index, text in zip(candidates, texts, strict=True):
        may_be_long = isinstance(text, str) and len(text) > MAX_CELL_LENGTH // 2
        if may_be_long and get_utf16_length(text) > MAX_CELL_LENGTH:
            return int(index)
    return None


def _make_length_error(subject: str, text: str) -> InputError:
    return InputError(
        Message(
            "table_errors.excel_cell",
            subject=subject,
            length=get_utf16_length(text),
            limit=MAX_CELL_LENGTH,
        )
    )
