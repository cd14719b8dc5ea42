"""Parquet files as plain columns, for the library's table reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from parcella import _core

_VALUES_AT_ONCE = 1 << 19


def column_names(path: Path) -> list[str]:
    """Those that hold one value in each row."""
    return [
        field.name
        for field in pq.read_schema(_unzipped(path))
        if not pa.types.is_nested(field.type)
    ]


def batches(path: Path, columns: list[str]) -> Iterator[_core.Table]:
    source = _unzipped(path)
    rows = max(1024, _VALUES_AT_ONCE // max(1, len(columns)))
    # A gene's name is then decoded once, and not for each of its transcripts.
    texts = [
        field.name
        for field in pq.read_schema(source)
        if field.name in columns and field.type in (pa.string(), pa.binary())
    ]
    with pq.ParquetFile(
        source, pre_buffer=False, buffer_size=1 << 20, read_dictionary=texts
    ) as file:
        for batch in file.iter_batches(rows, columns=columns, use_threads=False):
            table = _core.Table()
            for name in columns:
                _add_column(table, name, batch.column(name))
            yield table


def _unzipped(path: Path) -> Any:
    """Parquet is read from its end, so a gzipped file is unzipped into memory."""
    with open(path, "rb") as file:
        if file.read(4) == b"PAR1":
            return path
    return pa.BufferReader(pa.input_stream(str(path), compression="gzip").read_buffer())


def _add_column(table: _core.Table, name: str, column: Any) -> None:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    is_integer = pa.types.is_integer(column.type)
    if is_integer and column.null_count == 0 and not _overflows(column):
        table.set_integers(name, _to_numpy(column, np.int64))
    elif pa.types.is_floating(column.type) or (is_integer and column.null_count):
        table.set_numbers(name, _to_numpy(column, np.float64))
    else:
        table.set_categories(name, _categories(column))


def _categories(column: Any) -> _core.Categorical:
    # A stored dictionary is that of a whole row group, which for ids is far longer than a batch.
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) > len(column) // 8:
        column = column.cast(pa.string()).dictionary_encode()
    codes = _to_numpy(column.indices.fill_null(-1), np.int32)
    return _core.Categorical(codes, column.dictionary.cast(pa.string()).to_pylist())


def _overflows(column: Any) -> bool:
    return column.type == pa.uint64() and bool((_to_numpy(column, np.int64) < 0).any())


def _to_numpy(column: Any, dtype: Any) -> Any:
    return np.ascontiguousarray(column.to_numpy(zero_copy_only=False), dtype=dtype)
