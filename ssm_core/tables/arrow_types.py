"""Converting typed cells to Arrow arrays, of their Parquet type or else an inferred one."""

import base64
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa

from ssm_core.tables.cells import TypedCell, parse_cell

CONVERSION_ERRORS = (pa.ArrowException, ValueError, TypeError, OverflowError)
_NANOSECONDS = re.compile(r"\.\d{9}")
_COMPATIBLE_KINDS = ({"integer", "float"}, {"date", "datetime"})


def serialise_arrow_type(arrow_type: pa.DataType) -> str:
    return base64.b64encode(pa.schema([("", arrow_type)]).serialize()).decode()


@lru_cache(maxsize=256)
def _deserialise_arrow_type(text: str) -> pa.DataType:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text))).field(0).type


def build_typed_array(cells: Sequence[object]) -> pa.Array | None:
    """Return the values of `cells`, or None if only text can hold them all."""
    if any(isinstance(cell, str) and not isinstance(cell, TypedCell) and cell for cell in cells):
        return None
    typed_cells = [cell if isinstance(cell, TypedCell) else None for cell in cells]
    types = {cell.type for cell in typed_cells if cell is not None}
    kinds = {cell_type.kind for cell_type in types} - {"null"}
    if "zero_padded" in kinds or (len(kinds) > 1 and kinds not in _COMPATIBLE_KINDS):
        return None
    arrow_types = {cell_type.arrow_type for cell_type in types if cell_type.arrow_type}
    arrow_type = _deserialise_arrow_type(arrow_types.pop()) if len(arrow_types) == 1 else None
    try:
        values = [_get_value(cell, "datetime" in kinds) for cell in typed_cells]
        if arrow_type is not None and "json" in kinds:
            values = [_restore_nested_value(value, arrow_type) for value in values]
        array = pa.array(values, arrow_type)
    except CONVERSION_ERRORS:
        return None
    return None if "struct<>" in str(array.type) else array  # Parquet has no empty struct


def _get_value(cell: TypedCell | None, is_timestamp: bool) -> object:
    if cell is None:
        return None
    return _parse_timestamp(cell) if is_timestamp and cell else cell.value


def _parse_timestamp(text: str) -> datetime:
    return pd.Timestamp(str(text)) if _NANOSECONDS.search(text) else datetime.fromisoformat(text)


def _restore_nested_value(value: Any, arrow_type: pa.DataType) -> object:
    """Return `value`, which was parsed from JSON, in the form that `arrow_type` takes."""
    match value, arrow_type:
        case list(), pa.MapType(key_type=key_type, item_type=item_type):
            return [
                (_restore_nested_value(key, key_type), _restore_nested_value(item, item_type))
                for key, item in value
            ]
        case list(), _:
            item_type = getattr(arrow_type, "storage_type", arrow_type).value_type
            return [_restore_nested_value(item, item_type) for item in value]
        case dict(), _:
            return {key: _restore_nested_value(value[key], arrow_type[key].type) for key in value}
        case str(), pa.TimestampType():
            return _parse_timestamp(value)
        case str(), _:
            for kind in "date", "time", "duration", "decimal", "binary":
                if kind in str(arrow_type):  # as in date32[day] or large_binary
                    return parse_cell(value, kind)
    return value


def unify_arrow_types(types: set[pa.DataType]) -> pa.DataType:
    """Return the type that all `types` widen to. Raise one of `CONVERSION_ERRORS` if none does."""
    if any(map(pa.types.is_timestamp, types)):
        types = types - {pa.date32()}
    schemas = [pa.schema([("", arrow_type)]) for arrow_type in sorted(types, key=str)]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
