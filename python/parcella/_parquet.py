"""Parquet files as plain columns, for the library's table reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from parcella import _core

_VALUES_AT_ONCE = 1 << 20


def column_names(path: Path) -> list[str]:
    """Those that hold one value in each row."""
    return [field.name for field in pq.read_schema(path) if not pa.types.is_nested(field.type)]


def batches(path: Path, columns: list[str]) -> Iterator[_core.Table]:
    rows = max(1024, _VALUES_AT_ONCE // max(1, len(columns)))
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(rows, columns=columns, use_threads=False):
            table = _core.Table()
            for name in columns:
                _add_column(table, name, batch.column(name))
            yield table


def _add_column(table: _core.Table, name: str, column: Any) -> None:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    is_integer = pa.types.is_integer(column.type)
    if is_integer and column.null_count == 0 and not _overflows(column):
        table.set_integers(name, _to_numpy(column, np.int64))
    elif pa.types.is_floating(column.type) or (is_integer and column.null_count):
        table.set_numbers(name, _to_numpy(column, np.float64))
    else:
        encoded = column.cast(pa.string()).dictionary_encode()
        codes = _to_numpy(encoded.indices.fill_null(-1), np.int32)
        table.set_categories(name, _core.Categorical(codes, encoded.dictionary.to_pylist()))


def _overflows(column: Any) -> bool:
    return column.type == pa.uint64() and bool((_to_numpy(column, np.int64) < 0).any())


def _to_numpy(column: Any, dtype: Any) -> Any:
    return np.ascontiguousarray(column.to_numpy(zero_copy_only=False), dtype=dtype)
