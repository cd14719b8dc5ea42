"""From the library's dataset to an AnnData."""

from typing import Any

import pandas as pd
from anndata import AnnData
from scipy import sparse

from parcella import _core, _keys
from parcella._tables import to_frame, to_pandas


def to_anndata(dataset: _core.Dataset) -> AnnData:
    """Laid out like the h5ad file that the command line writes for the dataset."""
    obs = to_frame(dataset.annotations)
    source = {}
    names = ids = pd.Index(dataset.cell_ids, dtype=object)
    if len(dataset.samples.levels) > 1 and not ids.is_unique:
        names = pd.Index(to_pandas(dataset.samples).astype(object), dtype=object) + ":" + ids
        source["id_key"] = _keys.unused("cell_id", obs, "parcella_")
        obs[source["id_key"]] = ids.to_numpy()
    adata = AnnData(
        to_matrix(dataset.values),
        obs=obs.set_axis(names) if obs.shape[1] else pd.DataFrame(index=names),
        var=pd.DataFrame(index=pd.Index(dataset.feature_names, dtype=object)),
        obsm={_keys.SPATIAL: dataset.coordinates, **dataset.embeddings()},
        uns={_keys.UNS: source},
    )
    describe_source(adata, dataset)
    return adata


def describe_source(adata: AnnData, dataset: _core.Dataset) -> None:
    """Store the dataset's samples, unit, passive features and kind of values."""
    samples = to_pandas(dataset.samples)
    own = adata.obs.get(_keys.SAMPLE)
    if own is not None and (own.astype(str).to_numpy() != samples.astype(str)).any():
        adata.obs[_keys.unused(_keys.SAMPLE, adata.obs)] = own
    adata.obs[_keys.SAMPLE] = samples
    source = adata.uns.setdefault(_keys.UNS, {})
    source.pop("sample_key", None)
    if dataset.um_per_unit is not None:
        source["um_per_unit"] = dataset.um_per_unit
    if dataset.passive_features:
        source["passive_features"] = dataset.passive_features
    if dataset.kind != "auto":
        source["values"] = {"kind": dataset.kind, "total": dataset.values.total()}


def to_matrix(values: _core.Values) -> Any:
    data, columns, offsets = values.arrays()
    if offsets.size == 0:
        return data.reshape(values.shape)
    return sparse.csr_matrix((data, columns, offsets), shape=values.shape)
