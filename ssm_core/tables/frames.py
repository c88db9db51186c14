"""DataFrames of text cells, some of which are `TypedCell`s."""

import json
import sys
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from ssm_core.tables.cells import NULL_CELL, CellType, TypedCell, attach_type

_TYPE_COLUMN_PREFIX = "\x1ftype:"  # the reader strips this character from a column name
_BLOCK_CELLS = 100_000
_MIN_BLOCK_ROWS = 100


def build_frame(rows: list[list[str]], index: pd.Index, names: list[str]) -> pd.DataFrame:
    """Return `rows` with dtype `str`, or `object` for a column that has a `TypedCell`."""
    columns = [
        pd.Index(cells, dtype=object) if TypedCell in map(type, cells) else pd.array(cells, "str")
        for cells in np.array(rows, object).T
    ]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index, copy=False)


def list_typed_columns(frame: pd.DataFrame) -> list[int]:
    """Return the indices of the columns of `frame` that have a `TypedCell`."""
    return [
        index
        for index, dtype in enumerate(frame.dtypes)
        if dtype == np.dtype(object) and TypedCell in map(type, frame.iloc[:, index].to_numpy())
    ]


def estimate_memory(frame: pd.DataFrame) -> int:
    """Return the bytes that the cells of `frame` occupy, counting a shared cell once."""
    size = 0
    for _, column in frame.items():
        size += column.array.nbytes
        if column.dtype == np.dtype(object):
            size += sum(map(sys.getsizeof, {id(cell): cell for cell in column.tolist()}.values()))
    return size


def iter_rows(frame: pd.DataFrame) -> Iterator[list[object]]:
    """Yield the rows of `frame` as Python values, with None for a missing one."""
    if narrow := [name for name, dtype in frame.dtypes.items() if dtype == np.dtype("float32")]:
        # A direct conversion would turn 0.1 into 0.10000000149.
        frame = frame.astype(dict.fromkeys(narrow, "str")).astype(dict.fromkeys(narrow, float))
    block_rows = max(_BLOCK_CELLS // max(frame.shape[1], 1), _MIN_BLOCK_ROWS)
    for start in range(0, len(frame), block_rows):
        cells = frame.iloc[start : start + block_rows].to_numpy(object)
        yield from np.where(pd.isna(cells), np.array(None), cells).tolist()


def convert_to_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with text in every cell, and its `TypedCell`s unchanged."""
    untyped = frame.columns.delete(list_typed_columns(frame))
    return frame.astype(dict.fromkeys(untyped, "str")).fillna("")


def encode_cell_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` as plain text, with an added column of types for each typed column."""
    encode_type = cache(json.dumps)
    typed_names = frame.columns[list_typed_columns(frame)]
    columns = {}
    for name in typed_names:
        cells = frame[name].fillna(NULL_CELL)
        types = [encode_type(cell.type) if isinstance(cell, TypedCell) else None for cell in cells]
        columns[f"{_TYPE_COLUMN_PREFIX}{name}"] = pd.Categorical(types)
    text = frame.astype(dict.fromkeys(typed_names, "str")).fillna(dict.fromkeys(typed_names, ""))
    return pd.concat([text, pd.DataFrame(columns, frame.index)], axis="columns")


def decode_cell_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Invert `encode_cell_types`. A `frame` without columns of types is returned unchanged."""
    decode_type = cache(lambda text: CellType(*json.loads(text)))
    type_columns = [name for name in frame.columns if name.startswith(_TYPE_COLUMN_PREFIX)]
    decoded = frame.drop(columns=type_columns)
    for type_column in type_columns:
        name = type_column.removeprefix(_TYPE_COLUMN_PREFIX)
        cells = [
            attach_type(text, decode_type(encoded)) if isinstance(encoded, str) else text
            for text, encoded in zip(frame[name].tolist(), frame[type_column].tolist(), strict=True)
        ]
        decoded[name] = pd.Series(cells, frame.index, object)
    return decoded
