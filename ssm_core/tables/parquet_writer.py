"""Writing Parquet, whose columns have one type each. A column of mixed types is written as text."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ssm_core.tables.arrow_types import CONVERSION_ERRORS, build_typed_array, unify_arrow_types
from ssm_core.tables.cells import TypedCell
from ssm_core.tables.frames import list_typed_columns


class _ArrowChunk(NamedTuple):
    text: pa.Table  # every column, with a `TypedCell` as its text
    values: pa.Table  # the typed columns that have one Arrow type in this chunk


def write_parquet(chunks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    arrow_chunks: Iterator[_ArrowChunk] = map(_convert_chunk, chunks)
    first = next(arrow_chunks, _ArrowChunk(pa.table({}), pa.table({})))
    arrow_chunks = chain([first], arrow_chunks)
    if not first.values.num_columns:
        _write_chunks(arrow_chunks, _build_schema(first.text, {}), set(), file)
        return
    # A later chunk may widen a column's type, so the schema is known only after the last one.
    with tempfile.TemporaryFile() as spool:
        for table in chain.from_iterable(arrow_chunks):
            with pa.ipc.new_stream(spool, table.schema) as stream:
                stream.write_table(table)
        size = spool.tell()

        def iter_spooled_chunks() -> Iterator[_ArrowChunk]:
            spool.seek(0)
            while spool.tell() < size:
                yield _ArrowChunk(*(pa.ipc.open_stream(spool).read_all() for _ in range(2)))

        fields = _select_typed_fields(iter_spooled_chunks)
        _write_chunks(iter_spooled_chunks(), _build_schema(first.text, fields), set(fields), file)


def _convert_chunk(chunk: pd.DataFrame) -> _ArrowChunk:
    table = pa.Table.from_pandas(chunk, preserve_index=False, nthreads=1)
    names, columns, values = table.column_names, table.columns, {}
    for index in list_typed_columns(chunk):
        cells = chunk.iloc[:, index].tolist()
        texts = [None if isinstance(cell, TypedCell) and not cell else cell for cell in cells]
        columns[index] = pa.array(texts, pa.large_string(), from_pandas=True)
        if (array := build_typed_array(cells)) is not None:
            values[names[index]] = array
    return _ArrowChunk(pa.table(columns, names, metadata=table.schema.metadata), pa.table(values))


def _select_typed_fields(iter_chunks: Callable[[], Iterator[_ArrowChunk]]) -> dict[str, pa.Field]:
    """Return the field of each column whose values fit one type in all of `iter_chunks()`."""
    chunk_count, nullable_names = 0, set()
    chunk_types: dict[str, list[pa.DataType]] = defaultdict(list)
    for chunk in iter_chunks():
        chunk_count += 1
        for name, column in zip(chunk.values.column_names, chunk.values.columns, strict=True):
            chunk_types[name].append(column.type)
            if column.null_count:
                nullable_names.add(name)
    types = {name: set(found) for name, found in chunk_types.items() if len(found) == chunk_count}
    fields = {}
    for chunk in iter_chunks():
        for name in list(types):
            try:
                if name not in fields:
                    fields[name] = pa.field(
                        name, unify_arrow_types(types[name]), name in nullable_names
                    )
                chunk.values[name].cast(fields[name].type)  # a float cannot hold every integer
            except CONVERSION_ERRORS:
                del types[name]
    return {name: fields[name] for name in types if not pa.types.is_null(fields[name].type)}


def _build_schema(text: pa.Table, typed_fields: dict[str, pa.Field]) -> pa.Schema:
    # A column that is empty throughout the first chunk, as `note` often is, has no type yet.
    schema = pa.schema(
        typed_fields[field.name].with_nullable(True)
        if field.name in typed_fields
        else field.with_type(pa.string() if pa.types.is_null(field.type) else field.type)
        for field in text.schema
    )
    if not typed_fields:
        return schema.with_metadata(text.schema.metadata or {})
    # Unless the metadata says Int64, pandas reads integers with nulls as floats, and rounds ids.
    metadata = text.schema.pandas_metadata
    for column in metadata["columns"]:
        field = typed_fields.get(column["field_name"])
        if field is not None and field.nullable and pa.types.is_integer(field.type):
            dtype = str(field.type).replace("u", "U").replace("int", "Int")
            column |= {"pandas_type": str(field.type), "numpy_type": dtype}
    return schema.with_metadata({"pandas": json.dumps(metadata)})


def _write_chunks(
    chunks: Iterable[_ArrowChunk], schema: pa.Schema, typed_names: set[str], file: IO[bytes]
) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for text, values in chunks:
            columns = [
                values[name] if name in typed_names else column
                for name, column in zip(text.column_names, text.columns, strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))
