"""What the domains are made of."""

import os
from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._options import (
    CellOptions,
    GraphAndValueOptions,
    GraphOptions,
    ValueOptions,
    as_names,
    keywords,
)
from parcella._slots import store_graph, store_markers
from parcella._study import cell_type_columns, studying
from parcella._tables import to_frame


@keywords("describe")
def markers(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[ValueOptions]
) -> pd.DataFrame:
    """Each domain's features, best marker first, by Wilcoxon's rank-sum test against the rest.

    Counts are scaled to the median total and logged first. The p-values count cells, so use them
    to rank markers, and `compare` to test between conditions. They also go to
    `uns["rank_genes_groups"]`, for scanpy's plots, unless that is your own.
    """
    with studying(adata, key, options, "measurements") as study:
        table = to_frame(study.markers())
    store_markers(adata, key, table)
    return table


@keywords("describe")
def gene_sets(
    adata: AnnData,
    sets: str | os.PathLike[str] | Mapping[str, Sequence[str]],
    *,
    key: str = _keys.DOMAIN,
    **options: Unpack[ValueOptions],
) -> pd.DataFrame:
    """Each gene set's score in each domain: its genes' mean, in deviations from that of all cells.

    Parameters
    ----------
    sets
        A GMT file, or each set's genes under its name.
    """
    if isinstance(sets, Mapping):
        listed = [(str(name), as_names(genes)) for name, genes in sets.items()]
    else:
        listed = _core.read_gmt(sets)
    with studying(adata, key, options, "measurements") as study:
        return to_frame(study.gene_sets(listed))


@keywords("describe")
def pseudobulk(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[ValueOptions]
) -> pd.DataFrame:
    """Per sample, domain and feature: the summed counts, or the mean of other values."""
    with studying(adata, key, options, "measurements") as study:
        return to_frame(study.pseudobulk())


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
def cell_types(
    adata: AnnData,
    *,
    cell_types: str | None = None,
    key: str = _keys.DOMAIN,
    **options: Unpack[CellOptions],
) -> pd.DataFrame:
    """Each domain's make-up of cell types in per cent, and their enrichment within samples."""
    with studying(adata, key, options, obs_keys=cell_type_columns(adata, key, cell_types)) as study:
        return to_frame(study.enrichment(cell_types or ""))


enrichment = cell_types


@keywords("describe")
def borders(
    adata: AnnData, *, key: str = _keys.DOMAIN, **options: Unpack[GraphOptions]
) -> pd.DataFrame:
    """Which domains border which: the spatial edges between each pair.

    The graph goes to `obsp["spatial_connectivities"]`, for squidpy, unless that is your own.
    """
    with studying(adata, key, options) as study:
        table, graph = to_frame(study.borders()), study.graph()
    store_graph(adata, graph)
    return table
