"""Each peer's documented recipe. README.md gives the source of every setting.

A recipe imports its own packages, so that no peer's memory includes another's libraries.
"""

import math
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import scanpy as sc
from anndata import AnnData
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from bench.peers.sections import Layout

Recipe = Callable[[AnnData, int, Layout], Any]  # data, domains wanted, layout -> labels
LATTICE_NEIGHBORS = {"hexagon": 6, "square": 4}


def has_counts(data: AnnData) -> bool:
    return "X_pca" not in data.obsm


def as_input(blind: AnnData) -> AnnData:
    """Put sparse counts in X or, for a section that has only principal components, those."""
    if has_counts(blind):
        blind.X = sparse.csr_matrix(blind.X, dtype=np.float32)
        return blind
    # These components come from counts that were not logged, which no peer expects. Left as they
    # are, a few outliers claim the clusters, so each cell is scaled to unit length.
    blind.obsm["X_pca"] = normalize(blind.obsm["X_pca"]).astype(np.float32)
    return AnnData(blind.obsm["X_pca"].copy(), blind.obs, obsm=dict(blind.obsm))


def normalized(data: AnnData, *, log: bool = True) -> AnnData:
    """Scanpy's usual steps: equal totals, logarithm, at most 2,000 variable genes."""
    if not has_counts(data):
        return data
    sc.pp.filter_genes(data, min_cells=3)
    sc.pp.normalize_total(data)
    logged = sc.pp.log1p(data, copy=True)
    result = logged if log else data
    if data.n_vars <= 2000:
        return result
    sc.pp.highly_variable_genes(logged, n_top_genes=2000)
    return result[:, logged.var["highly_variable"]].copy()


def add_spatial_graph(data: AnnData, layout: Layout, cell_neighbors: int) -> None:
    import squidpy as sq

    if layout == "cells":
        sq.gr.spatial_neighbors_knn(data, n_neighs=cell_neighbors)
    else:
        sq.gr.spatial_neighbors_grid(data, n_neighs=LATTICE_NEIGHBORS[layout])


class Attempt(NamedTuple):
    miss: int
    resolution: float
    labels: Any


def search_resolution(cluster: Callable[[float], Any], k: int) -> Attempt:
    """A clustering with k clusters, or the nearest count that 12 tries reach."""
    low, high, resolution = 0.0, math.inf, 0.5
    tried = []
    for _ in range(12):
        labels = cluster(resolution)
        found = len(set(labels))
        tried.append(Attempt(abs(found - k), resolution, labels))
        if found == k:
            break
        low, high = (resolution, high) if found < k else (low, resolution)
        # The count grows about as the square root of the resolution; bisect once it is bracketed.
        bracketed = low > 0 and high < math.inf
        resolution = math.sqrt(low * high) if bracketed else resolution * (k / found) ** 2
    return min(tried, key=lambda attempt: attempt.miss)


def reaching(k: int, algorithm: str) -> AbstractContextManager[Any]:
    """Make a peer's call of scanpy's "leiden" or "louvain" search for k clusters.

    Calling the whole peer once per resolution would charge it for its PCA and graph each time.
    """
    original = getattr(sc.tl, algorithm)

    def search(data: AnnData, resolution: float, key_added: str = algorithm) -> None:
        def cluster(candidate: float) -> Any:
            original(data, resolution=candidate, key_added=key_added)
            return data.obs[key_added].copy()

        data.obs[key_added] = search_resolution(cluster, k).labels

    return mock.patch.object(sc.tl, algorithm, search)


def squidpy_niches(data: AnnData, k: int, layout: Layout, flavor: str) -> Any:
    import squidpy as sq

    data = normalized(data)
    options: dict[str, Any] = {"n_neighbors": 15, "resolutions": 0.5}
    if flavor == "cellcharter":
        data.X = sparse.csr_matrix(data.X)  # it accepts nothing else
        options = {"n_components": k}
    add_spatial_graph(data, layout, cell_neighbors=20)
    with reaching(k, "leiden"):
        sq.gr.calculate_niche(data, flavor=flavor, **options)
    return data.obs.filter(like="_niche").squeeze()


def add_niche_components(data: AnnData, knn: int) -> None:
    import nichepca as npc

    steps = ("norm", "log1p", "agg", "pca") if has_counts(data) else ("agg", "pca")
    npc.wf.nichepca(data, knn=knn, pipeline=steps)


def nichepca(data: AnnData, k: int, layout: Layout) -> Any:
    import nichepca as npc

    add_niche_components(data, knn=25)
    sc.pp.neighbors(data, use_rep="X_npca")
    npc.cl.leiden_with_nclusters(data, k)
    return data.obs["leiden"]


def nichepca_kmeans(data: AnnData, k: int, layout: Layout) -> Any:
    add_niche_components(data, LATTICE_NEIGHBORS.get(layout, 25))
    return KMeans(k, n_init=10, random_state=0).fit_predict(data.obsm["X_npca"])


def banksy(data: AnnData, k: int, layout: Layout) -> Any:
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy
    from banksy.main import LeidenPartition
    from banksy_utils.refine_clusters import refine_once
    from banksy_utils.umap_pca import pca_umap

    data = normalized(data, log=False)
    if sparse.issparse(data.X):
        data.X = data.X.toarray()
    neighbors, weight = (15, 0.8) if layout == "cells" else (18, 0.2)
    keys = ("x", "y", "spatial")
    no_plots = dict.fromkeys(["plt_edge_hist", "plt_nbr_weights", "plt_theta"], False)
    state = initialize_banksy(data, keys, neighbors, max_m=1, **no_plots)
    state, augmented = generate_banksy_matrix(data, state, [weight], max_m=1, verbose=False)
    pca_umap(state, pca_dims=[20], plt_remaining_var=False)
    graph = LeidenPartition(augmented.obsm["reduced_pc_20"], num_nn=50, verbose=False)
    labels = search_resolution(
        lambda resolution: graph.partition(resolution, n_iterations=-1, seed=1234)[0].dense, k
    ).labels
    return refine_once(data, labels, truth_labels=None, coord_keys=keys)[0]


def spatialleiden(data: AnnData, k: int, layout: Layout) -> Any:
    import spatialleiden as sl

    data = normalized(data)
    if has_counts(data):
        sc.pp.pca(data)
    sc.pp.neighbors(data, use_rep="X_pca")
    add_spatial_graph(data, layout, cell_neighbors=10)
    if layout == "cells":
        distances = data.obsp["spatial_distances"]
        data.obsp["spatial_connectivities"] = sl.distance2connectivity(distances)

    # The two stages of its own search_resolution, whose steps of 0.1 need many more tries.
    def by_expression(resolution: float) -> Any:
        sl.leiden(data, resolution=resolution)
        return data.obs["leiden"].copy()

    def by_both(resolution: float) -> Any:
        resolutions = (latent_resolution, resolution)
        sl.spatialleiden(data, resolution=resolutions, layer_ratio=1.8, directed=(False, True))
        return data.obs["spatialleiden"].copy()

    latent_resolution = search_resolution(by_expression, k).resolution
    return search_resolution(by_both, k).labels


def spagcn(data: AnnData, k: int, layout: Layout) -> Any:
    import SpaGCN as spg
    import torch

    torch.set_flush_denormal(True)  # the tail of its Gaussian kernel otherwise stalls the CPU
    if has_counts(data):
        spg.prefilter_genes(data, min_cells=3)
        spg.prefilter_specialgenes(data)
        sc.pp.normalize_total(data)
        sc.pp.log1p(data)
        data.X = data.X.toarray()  # its sparse path needs an attribute that SciPy has removed
    x, y = data.obsm["spatial"].T
    distances = spg.calculate_adj_matrix(x, y, histology=False)
    model = spg.SpaGCN()
    model.set_l(spg.search_l(0.5, distances))
    random.seed(100)
    torch.manual_seed(100)
    with reaching(k, "louvain"):
        components = min(50, data.n_vars)
        model.train(data, distances, num_pcs=components, tol=5e-3, lr=0.05, max_epochs=200)
    labels = model.predict()[0]
    if layout == "cells":
        return labels
    return spg.refine(list(data.obs_names), list(labels), distances, shape=layout)


PEERS: dict[str, Recipe] = {
    "nichepca": nichepca,
    "nichepca_kmeans": nichepca_kmeans,
    "squidpy_cellcharter": partial(squidpy_niches, flavor="cellcharter"),
    "banksy": banksy,
    "squidpy_utag": partial(squidpy_niches, flavor="utag"),
    "spatialleiden": spatialleiden,
    "spagcn": spagcn,
}
