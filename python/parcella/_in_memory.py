"""The elements of an AnnData in memory, as the library asks for them. It holds no rules."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

from parcella import _core
from parcella._tables import to_frame, to_table


class InMemory:
    """Paths are those of an h5ad file. See `include/parcella/io/anndata.hpp`."""

    def __init__(self, adata: ad.AnnData) -> None:
        self.adata = adata

    def find(self, path: str) -> Any:
        slot, _, rest = path.partition("/")
        if slot == "X" and self.adata.isbacked and "X" not in self.adata.file:
            return None
        element = getattr(self.adata, slot)
        if slot == "raw":
            return getattr(element, rest, None)
        for key in rest.split("/", -1 if slot == "uns" else 0) if rest else ():
            element = element.get(key) if isinstance(element, Mapping) else None
        return element

    def size(self) -> int:
        return int(self.adata.n_obs)

    def has(self, path: str) -> bool:
        return self.find(path) is not None

    def names(self, path: str) -> list[str]:
        element = self.find(path)
        is_named = isinstance(element, Mapping | pd.DataFrame) and not sparse.issparse(element)
        return [str(name) for name in element if name is not None] if is_named else []

    def index(self, frame: str) -> list[str]:
        return list(self.find(frame).index.astype(str).tolist())

    def column(self, frame: str, name: str) -> _core.Table:
        """A table of that column, or an empty one if it holds lists or the like."""
        try:
            return to_table(self.find(frame).iloc[:, [self.names(frame).index(name)]])
        except TypeError:
            return _core.Table()

    def values(self, path: str) -> tuple[Any, ...] | None:
        """A dense array, or the shape and arrays of sparse rows. float32 is not copied."""
        matrix = self.find(path)
        if hasattr(matrix, "to_memory"):  # A sparse matrix of a backed AnnData.
            matrix = matrix.to_memory()
        if getattr(matrix, "ndim", 0) != 2 or not hasattr(matrix, "dtype"):
            return None
        if not sparse.issparse(matrix):
            dense = _as_numbers(matrix, np.float32)
            return None if dense is None else (dense,)
        rows = matrix.tocsr()
        return (
            rows.shape[1],
            np.ascontiguousarray(rows.indptr, dtype=np.int64),
            np.ascontiguousarray(rows.indices[: rows.nnz], dtype=np.int32),
            np.ascontiguousarray(rows.data[: rows.nnz], dtype=np.float32),
        )

    def positions(self, path: str) -> Any:
        array = self.find(path)
        is_narrow = np.ndim(array) == 2 and array.shape[1] in (2, 3)
        return _as_numbers(array, np.float64) if is_narrow and not sparse.issparse(array) else None

    def texts(self, path: str) -> list[str]:
        entry = self.find(path)
        entries = entry if isinstance(entry, list | tuple | np.ndarray) else [entry]
        return [str(text) for text in np.ravel(entries) if isinstance(text, str)]

    def number(self, path: str) -> float | None:
        entry = self.find(path)
        return float(entry) if isinstance(entry, int | float | np.number) else None

    def write_h5ad(self, file: Path, only_uns: bool) -> None:
        adata = ad.AnnData(uns=self.adata.uns) if only_uns else self.adata
        try:
            with ad.settings.override(allow_write_nullable_strings=True):
                adata.write_h5ad(file, convert_strings_to_categoricals=False)
        except (OSError, RuntimeError) as error:
            raise ValueError(f"{file.name} cannot be written; check the free space") from error

    def write(self, slot: str, name: str, element: Any) -> None:
        if isinstance(element, _core.Table):
            frame = to_frame(element)
            element = frame[name].array if slot == "obs" else frame
        self._changeable(slot)[name] = element

    def rename(self, slot: str, old: str, new: str) -> None:
        parent = self._changeable(slot)
        if slot == "obs":
            parent.rename(columns={old: new}, inplace=True)
        else:
            parent[new] = parent.pop(old)

    def remove(self, slot: str, name: str) -> None:
        if name in self.names(slot):
            del self._changeable(slot)[name]

    def _changeable(self, slot: str) -> Any:
        if self.adata.is_view:  # Its `uns` shares mappings with the AnnData that it shows.
            self.adata.obs = self.adata.obs.copy()
        first, *rest = slot.split("/")
        parent = getattr(self.adata, first)
        for key in rest:
            parent = parent.setdefault(key, {})
        return parent


def _as_numbers(array: Any, dtype: Any) -> Any:
    try:
        return np.ascontiguousarray(array, dtype=dtype)
    except (TypeError, ValueError):
        return None
