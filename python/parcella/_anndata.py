"""From an AnnData to the library's dataset, and its results back."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from parcella import _core, _keys
from parcella._tables import to_categorical, to_table


def require(slot: Mapping[str, Any] | pd.DataFrame, key: str, where: str, argument: str) -> Any:
    """`slot[key]`, or an error that names what is there."""
    if key not in slot:
        present = ", ".join(map(repr, slot)) or "nothing"
        raise KeyError(f"adata.{where} has no {key!r}; it holds {present}. Set `{argument}`.")
    return slot[key]


def check_anndata(adata: object) -> None:
    if not isinstance(adata, AnnData):
        raise TypeError(
            f"the first argument is a {type(adata).__name__}, not an AnnData; "
            "`pc.read(path)` reads files and instruments' folders"
        )


def to_dataset(
    adata: AnnData,
    job: _core.Job,
    *,
    spatial_key: str | None = None,
    library_key: str | None = None,
    use_rep: str | None = None,
    layer: str | None = None,
    um_per_unit: float | None = None,
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
) -> _core.Dataset:
    """A valid dataset that borrows the matrix where it already is float32."""
    dataset = _core.Dataset()
    positions = require(adata.obsm, spatial_key or _spatial_key(adata), "obsm", "spatial_key")
    dataset.coordinates = np.ascontiguousarray(positions, dtype=np.float64)
    dataset.cell_ids = adata.obs_names.astype(str).tolist()
    source = adata.uns.get(_keys.UNS, {})
    if library_key is None and source.get("sample_key") in adata.obs:
        library_key = source["sample_key"]
    dataset.samples = _samples(adata, library_key)
    dataset.um_per_unit = source.get("um_per_unit") if um_per_unit is None else um_per_unit
    if use_rep in (None, "X"):
        matrix = adata.X if layer is None else require(adata.layers, layer, "layers", "layer")
        if matrix is None or adata.n_vars == 0:
            raise ValueError("adata.X is empty; name an embedding in adata.obsm with `use_rep`")
        dataset.values = _values(matrix, job)
        dataset.feature_names = adata.var_names.astype(str).tolist()
        dataset.passive_features = list(source.get("passive_features", []))
        # What the values were when they were read no longer holds once they are normalised.
        if (read := source.get("values")) and np.isclose(
            dataset.values.total(), read["total"], 1e-6
        ):
            dataset.kind = read["kind"]
    elif layer is not None:
        raise ValueError("give either `use_rep` or `layer`, not both")
    else:
        _set_representation(dataset, adata, str(use_rep), job)
    columns = {key: require(adata.obs, key, "obs", "the column's name") for key in obs_keys if key}
    dataset.annotations = to_table(pd.DataFrame(columns))
    for key in obsm_keys:
        embedding = require(adata.obsm, key, "obsm", "the embedding's name")
        dataset.set_embedding(key, np.ascontiguousarray(embedding, dtype=np.float32))
    dataset.validate(job)
    return dataset


def remember(adata: AnnData, **settings: Any) -> None:
    """Keep how the cells were read, so that plots and statistics need not be told again."""
    given = {name: value for name, value in settings.items() if value is not None}
    adata.uns.setdefault(_keys.UNS, {}).update(given)


def _spatial_key(adata: AnnData) -> str:
    """As for an h5ad file. In CosMx data, "spatial" holds the position within the field of view."""
    known = adata.uns.get(_keys.UNS, {}).get("spatial_key")
    on_slide = ["spatial_fov", "global"] if "fov" in adata.obs else ["spatial_fov"]
    keys = [known, *on_slide, _keys.SPATIAL, "X_spatial"]
    return next((key for key in keys if key and key in adata.obsm), _keys.SPATIAL)


def _samples(adata: AnnData, library_key: str | None) -> _core.Categorical:
    if library_key is None and _keys.SAMPLE not in adata.obs:
        return _core.Categorical(np.zeros(adata.n_obs, np.int32), [_keys.SAMPLE])
    return to_categorical(require(adata.obs, library_key or _keys.SAMPLE, "obs", "library_key"))


def _set_representation(dataset: _core.Dataset, adata: AnnData, name: str, job: _core.Job) -> None:
    """An embedding in `obsm`, or cell types in `obs`."""
    column = name.removeprefix("obs/")
    if name not in adata.obsm and column in adata.obs:
        cell_types = to_categorical(adata.obs[column])
        dataset.values = _core.Values.one_hot(cell_types)
        dataset.feature_names = cell_types.levels
        dataset.kind = "cell-types"
        return
    name = name.removeprefix("obsm/")
    embedding = require(adata.obsm, name, "obsm", "use_rep")
    dataset.values = _values(embedding, job)
    dataset.feature_names = [f"{name}_{j + 1}" for j in range(embedding.shape[1])]
    dataset.kind = "embedding"


def _values(matrix: Any, job: _core.Job) -> _core.Values:
    if hasattr(matrix, "to_memory"):  # A sparse matrix of a backed AnnData.
        matrix = matrix.to_memory()
    if not sparse.issparse(matrix):
        return _core.Values.dense(np.ascontiguousarray(matrix, dtype=np.float32))
    rows = matrix.tocsr()
    return _core.Values.sparse(
        rows.shape[1],
        np.ascontiguousarray(rows.indptr, dtype=np.int64),
        np.ascontiguousarray(rows.indices[: rows.nnz], dtype=np.int32),
        np.ascontiguousarray(rows.data[: rows.nnz], dtype=np.float32),
        job,
    )
