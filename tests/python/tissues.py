"""Small tissues made without Parcella, and access to the steps of its methods."""

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

from parcella import _core
from parcella._study import library_settings, read_cells


def make_adata(values, positions, **obs):
    obs = pd.DataFrame(obs, index=[f"c{i}" for i in range(len(positions))])
    var = pd.DataFrame(index=[f"g{j}" for j in range(values.shape[1])])
    return ad.AnnData(values, obs, var, obsm={"spatial": np.asarray(positions, dtype=float)})


def scattered(n_side, rng):
    """Cells that keep their distance, as segmented ones do, in a square of 1,000 units."""
    grid = np.stack(np.meshgrid(np.arange(n_side), np.arange(n_side)), -1).reshape(-1, 2)
    return (grid + 0.5 + rng.uniform(-0.35, 0.35, grid.shape)) * 1000 / n_side


def stripes(n_regions=4, n_side=40, n_genes=60, seed=0, axis=0, regions=None):
    """Counts in stripes. Every tissue draws its regions' profiles from the same list."""
    rng = np.random.default_rng(seed)
    profiles = np.random.default_rng(99).lognormal(0.5, 0.7, (16, n_genes))
    regions = np.arange(n_regions) if regions is None else np.asarray(regions)
    positions = scattered(n_side, rng)
    truth = regions[(positions[:, axis] * len(regions) / 1000).astype(int)]
    counts = rng.poisson(profiles[truth]).astype(np.float32)
    return make_adata(counts, positions, truth=pd.Categorical([f"r{t}" for t in truth]))


class Steps:
    """Features and graphs as the methods see them, with `cells` mapping nodes to rows."""

    def __init__(self, adata, **options):
        job = _core.Job(0, None)
        settings = library_settings(adata, options)
        dataset = read_cells(
            adata, job, options, settings.pop("use_rep"), [options.get("batch_key")]
        )
        self.tissue = _core.Tissue(dataset, settings, job)
        self.choices = dict(job.choices)
        self.cells = self.tissue.cells()

    def features(self):
        return self.tissue.features()[np.argsort(self.cells)]

    def spatial_edges(self):
        return edge_set(self.cells[self.tissue.spatial_graph().edges()])


def edge_set(pairs):
    return set(map(tuple, np.sort(pairs, axis=1).tolist()))


def adjacency(graph):
    weights, targets, offsets = graph.csr()
    return sparse.csr_matrix((weights, targets, offsets.astype(np.int64)))
