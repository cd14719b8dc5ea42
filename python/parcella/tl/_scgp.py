from collections.abc import Sequence
from functools import partial
from typing import Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._job import configure
from parcella.tl._method import InputOptions, documents_input_options, domain_counts, run_method


@documents_input_options
def scgp(
    adata: AnnData,
    *,
    n_domains: int | Sequence[int] | None = None,
    resolution: float | None = None,
    n_neighbors: int | None = None,
    spatial_edges: bool | None = None,
    damp_outliers: bool | None = None,
    min_share: float | None = None,
    smooth_rounds: int | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[InputOptions],
) -> AnnData | None:
    """Find domains by spatial cellular graph partitioning (Wu et al. 2024).

    Writes `obs[key_added]`, the confidence beside it, and the choices made to `uns["parcella"]`.

    Parameters
    ----------
    n_domains
        Exactly this many domains. Several add the columns `domain_k5`, ... from one graph.
    resolution
        The Potts model's gamma. With neither, the number of domains is chosen from the data.
    n_neighbors
        Feature edges per cell; fewer give smoother domains.
    spatial_edges
        False uses feature edges alone.
    damp_outliers
        False leaves outlying cells where they are, as the paper does.
    min_share
        With `resolution`, partitions below this share of the cells go to their neighbours.
    smooth_rounds
        How often a cell takes the label of most of its spatial neighbours.
    key_added, copy
        The column to write, and whether to return a copy instead of changing `adata`.
    """
    settings = configure(
        _core.ScgpOptions(),
        n_domains=domain_counts(n_domains),
        resolution=resolution,
        n_neighbors=n_neighbors,
        spatial_edges=spatial_edges,
        damp_outliers=damp_outliers,
        min_share=min_share,
        smooth_rounds=smooth_rounds,
    )
    return run_method(adata, partial(_core.scgp, settings), key_added, copy, **options)
