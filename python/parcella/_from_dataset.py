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
    obs[_keys.SAMPLE] = to_pandas(dataset.samples)
    obs.index = pd.Index(dataset.cell_ids, dtype=object)
    source: dict[str, Any] = {}
    if dataset.um_per_unit is not None:
        source["um_per_unit"] = dataset.um_per_unit
    if dataset.passive_features:
        source["passive_features"] = dataset.passive_features
    if dataset.kind != "auto":
        source["kind"] = dataset.kind
    return AnnData(
        to_matrix(dataset.values),
        obs=obs,
        var=pd.DataFrame(index=pd.Index(dataset.feature_names, dtype=object)),
        obsm={_keys.SPATIAL: dataset.coordinates, **dataset.embeddings()},
        uns={_keys.UNS: source},
    )


def to_matrix(values: _core.Values) -> Any:
    data, columns, offsets = values.arrays()
    if offsets.size == 0:
        return data.reshape(values.shape)
    return sparse.csr_matrix((data, columns, offsets), shape=values.shape)
