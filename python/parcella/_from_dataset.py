"""From the library's dataset to an AnnData."""

from typing import Any

import pandas as pd
from anndata import AnnData
from scipy import sparse

from parcella import _core, _keys
from parcella._in_memory import InMemory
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
    var = pd.DataFrame(index=pd.Index(dataset.feature_names, dtype=object))
    if dataset.feature_aliases:  # The instruments' readers name a gene by its symbol.
        var["gene_ids"] = dataset.feature_aliases
    adata = AnnData(
        to_matrix(dataset.values),
        obs=obs.set_axis(names) if obs.shape[1] else pd.DataFrame(index=names),
        var=var,
        obsm={_keys.SPATIAL: dataset.input_coordinates(), **dataset.embeddings()},
        uns={_keys.UNS: source},
    )
    describe_source(adata, dataset)
    return adata


def describe_source(adata: AnnData, dataset: _core.Dataset) -> None:
    """Store the dataset's samples, unit, passive features and kind of values."""
    _core.describe_source(InMemory(adata), dataset)
    adata.obs[_keys.SAMPLE] = to_pandas(dataset.samples)  # As categories, whatever it was.


def to_matrix(values: _core.Values) -> Any:
    data, columns, offsets = values.arrays()
    if offsets.size == 0:
        return data.reshape(values.shape)
    return sparse.csr_matrix((data, columns, offsets), shape=values.shape)
