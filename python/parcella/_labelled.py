"""Cells with their domains and colours, as the report and the plots take them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import require
from parcella._tables import to_categorical
from parcella.tl._method import InputOptions
from parcella.tl._study import reading


def palette(adata: AnnData, *, key: str = _keys.DOMAIN) -> dict[str, str]:
    """Each domain's colour: that in `uns[f"{key}_colors"]`, as for scanpy, or else Parcella's."""
    column = require(adata.obs, key, "obs", "key")
    stored = adata.uns.get(f"{key}_colors", ())
    # The stored colours have a place for every category, used or not.
    categories = pd.Categorical(column).categories
    names = to_categorical(pd.Series(pd.Categorical(categories, categories))).levels
    if len(stored) < len(names):
        return dict(zip(names, _core.domain_colors(names), strict=True))
    from matplotlib.colors import to_hex

    return {name: to_hex(color) for name, color in zip(names, stored, strict=False)}


@dataclass
class Labelled:
    dataset: _core.Dataset
    domains: _core.Categorical
    colors: list[str]
    job: _core.Job


@contextmanager
def labelled(
    adata: AnnData, key: str, options: InputOptions, with_values: bool
) -> Iterator[Labelled]:
    with reading(adata, key, options, (), with_values) as (dataset, tissue, job, domains):
        colors = palette(adata, key=key)
        if tissue.features.normalize != "auto":
            dataset.kind = tissue.features.normalize
        if not with_values:
            dataset.values = _core.Values.dense(np.empty((adata.n_obs, 0), np.float32))
            dataset.feature_names = []
        yield Labelled(dataset, domains, [colors[name] for name in domains.levels], job)
