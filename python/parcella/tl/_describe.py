"""What the domains are made of."""

from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._tables import to_frame
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._study import studying


@documents_input_options
def markers(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[InputOptions]
) -> pd.DataFrame:
    """Each domain's features, best marker first, by Wilcoxon's rank-sum test against the rest.

    Counts are scaled to the median total and logged first. The p-values count cells, so use them
    to rank markers, and `compare` to test between conditions.
    """
    with studying(adata, key, options, needs_values=True) as study:
        return to_frame(study.markers())


@documents_input_options
def overview(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[InputOptions]
) -> pd.DataFrame:
    """Each domain's cells, the samples that have it, and its Moran's I."""
    with studying(adata, key, options) as study:
        return to_frame(study.overview())


@documents_input_options
def autocorrelation(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[InputOptions]
) -> pd.DataFrame:
    """Each feature's Moran's I on the spatial graph."""
    with studying(adata, key, options, needs_values=True) as study:
        return to_frame(study.autocorrelation())


@documents_input_options
def enrichment(
    adata: AnnData,
    *,
    cell_types: str = "cell_type",
    key: str = _keys.DOMAIN,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """The cell types of `obs[cell_types]` in each domain, against chance within each sample."""
    with studying(adata, key, options, [cell_types]) as study:
        return to_frame(study.enrichment(cell_types))


@documents_input_options
def borders(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[InputOptions]
) -> pd.DataFrame:
    """Which domains border which: the spatial edges between each pair."""
    with studying(adata, key, options) as study:
        return to_frame(study.borders())
