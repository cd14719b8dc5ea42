"""Between pandas and the library's tables."""

from typing import Any

import numpy as np
import pandas as pd

from parcella import _core


def to_pandas(column: _core.Categorical) -> "pd.Categorical[Any]":
    return pd.Categorical.from_codes(column.codes, pd.Index(column.levels, dtype=object))


def to_frame(table: _core.Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: to_pandas(column) if isinstance(column, _core.Categorical) else column
            for name, column in table.to_dict().items()
        }
    )


def to_categorical(column: "pd.Series[Any]") -> _core.Categorical:
    """The column's values as categories, with none unused."""
    values = pd.Categorical(column).remove_unused_categories()
    names = values.categories
    if pd.api.types.is_float_dtype(names) and (names == np.floor(names)).all():
        names = names.astype(np.int64)  # Whole numbers turn to floats beside a missing value.
    return _core.Categorical(values.codes.astype(np.int32), [str(name) for name in names])


def to_table(frame: pd.DataFrame) -> _core.Table:
    table = _core.Table()
    for name, column in frame.items():
        if pd.api.types.is_integer_dtype(column) and not column.hasnans:
            table.set_integers(str(name), np.ascontiguousarray(column, dtype=np.int64))
        elif pd.api.types.is_any_real_numeric_dtype(column):
            numbers = column.to_numpy(np.float64, na_value=np.nan)
            table.set_numbers(str(name), np.ascontiguousarray(numbers))
        else:
            table.set_categories(str(name), to_categorical(column))
    return table
