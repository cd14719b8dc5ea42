"""What the domains are made of."""

from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._options import (
    CellOptions,
    GraphAndValueOptions,
    GraphOptions,
    ValueOptions,
    keywords,
)
from parcella._study import studying
from parcella._tables import to_frame


@keywords("describe")
def markers(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[ValueOptions]
) -> pd.DataFrame:
    """Each domain's features, best marker first, by Wilcoxon's rank-sum test against the rest.

    Counts are scaled to the median total and logged first. The p-values count cells, so use them
    to rank markers, and `compare` to test between conditions.
    """
    with studying(adata, key, options, "measurements") as study:
        return to_frame(study.markers())


@keywords("describe")
def overview(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[GraphOptions]
) -> pd.DataFrame:
    """Each domain's cells, the samples that have it, and its Moran's I."""
    with studying(adata, key, options) as study:
        return to_frame(study.overview())


@keywords("describe")
def autocorrelation(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[GraphAndValueOptions]
) -> pd.DataFrame:
    """Each feature's Moran's I on the spatial graph."""
    with studying(adata, key, options, "measurements") as study:
        return to_frame(study.autocorrelation())


@keywords("describe")
def enrichment(
    adata: AnnData,
    *,
    cell_types: str = "cell_type",
    key: str = _keys.DOMAIN,
    **options: Unpack[CellOptions],
) -> pd.DataFrame:
    """The cell types of `obs[cell_types]` in each domain, against chance within each sample."""
    with studying(adata, key, options, obs_keys=[cell_types]) as study:
        return to_frame(study.enrichment(cell_types))


@keywords("describe")
def borders(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[GraphOptions]
) -> pd.DataFrame:
    """Which domains border which: the spatial edges between each pair."""
    with studying(adata, key, options) as study:
        return to_frame(study.borders())
