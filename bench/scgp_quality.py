"""SCGP's neighbour recall and Potts quality, its parity on the kidney, and the paper's checks."""

import random
from typing import Any

import anndata as ad
import igraph
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.neighbors import NearestNeighbors

import parcella as pc
from bench.data import read, sample_rows
from bench.make_cohort import large_input
from bench.measuring import make_parser, print_row
from parcella import _core
from parcella._study import read_cells

SEEDS = range(5)
GLOMERULUS, VESSEL = 3, 4


def tissue_of(adata: ad.AnnData) -> _core.Tissue:
    job = _core.Job(0, None)
    return _core.Tissue(read_cells(adata, job, {}, None), {}, job)


def recall(features: np.ndarray) -> float:
    found = _core.feature_neighbors(features, 4, 0)[0][::10]
    exact = NearestNeighbors(n_neighbors=5).fit(features).kneighbors(features[::10])[1][:, 1:]
    return float((found[:, :, None] == exact[:, None, :]).any(axis=1).mean())


def potts_qualities(tissue: _core.Tissue, resolution: float) -> tuple[float, float]:
    """Ours and igraph's on one graph, as means over the seeds."""
    graph = tissue.scgp_graph(4, 0)
    weights, targets, offsets = graph.csr()
    edges = sparse.triu(sparse.csr_matrix((weights.astype(float), targets, offsets.astype(int))))
    rival = igraph.Graph(edges.shape[0], np.c_[edges.row, edges.col])

    def quality(labels: np.ndarray) -> float:
        sizes = np.bincount(labels).astype(float)
        inside = edges.data[labels[edges.row] == labels[edges.col]].sum()
        return float(inside - resolution * (sizes * (sizes - 1) / 2).sum())

    ours, theirs = [], []
    for seed in SEEDS:
        random.seed(seed)
        ours.append(quality(_core.leiden(graph, False, resolution, seed)[0]))
        found = rival.community_leiden("CPM", edges.data, resolution, n_iterations=2)
        theirs.append(quality(np.array(found.membership)))
    return float(np.mean(ours)), float(np.mean(theirs))


def parity(name: str, kidney: ad.AnnData, **options: Any) -> None:
    published = kidney.obs["scgp_published"].astype(int)
    scores = []
    for seed in SEEDS:
        pc.tl.scgp(kidney, n_domains=5, seed=seed, **options)
        found = kidney.obs["domain"].cat.codes
        best = [
            max(f1_score(published == c, found == d) for d in range(5))
            for c in (GLOMERULUS, VESSEL)
        ]
        scores.append([adjusted_rand_score(published, found), *best])
    print_row(name, scores[0][0], *np.mean(scores, axis=0))


def missegmented(kidney: ad.AnnData, spill: float, lost: float) -> ad.AnnData:
    """Each cell takes up to `spill` of its signal from its nearest cell, and `lost` are missed."""
    rng = np.random.default_rng(0)
    noisy = kidney.copy()
    for rows in sample_rows(kidney):
        positions = kidney.obsm["spatial"][rows]
        nearest = rows[cKDTree(positions).query(positions, 2)[1][:, 1]]
        share = rng.uniform(0, spill, (len(rows), 1))
        noisy.X[rows] = (1 - share) * kidney.X[rows] + share * kidney.X[nearest]
    noisy.obsm["spatial"] = kidney.obsm["spatial"] + rng.normal(0, 2, (kidney.n_obs, 2))
    return noisy[rng.random(kidney.n_obs) >= lost].copy()


def main() -> None:
    make_parser(__doc__).parse_args()
    for name in ("kidney_codex", "head_neck_codex", "seqfish_embryo", "starmap_3d"):
        features = tissue_of(read(f"cohorts/{name}")).features()
        print(f"recall on {name}: {recall(features):.3f}")

    kidney = read("cohorts/kidney_codex")
    for adata in (kidney, ad.read_h5ad(large_input("cells", 137_654))):
        ours, theirs = potts_qualities(tissue_of(adata), 4 / adata.n_obs)
        print(f"Potts quality on {adata.n_obs} cells: {ours:.0f}; igraph {theirs:.0f}")

    kidney = kidney[kidney.obs["scgp_published"].notna()].copy()
    print_row("Kidney, k = 5", "ARI, seed 0", "ARI", "Glomeruli F1", "Vessels F1")
    parity("Defaults", kidney)
    parity("`--variant paper`", kidney, variant="paper", um_per_unit=1)
    parity("No feature edges", kidney, n_neighbors=0)
    parity("No spatial edges", kidney, spatial_edges=False)
    for spill, lost in [(0.25, 0.1), (0.5, 0.2), (0.5, 0.5)]:
        name = f"Spill-over up to {spill:.0%}, {lost:.0%} of cells lost"
        parity(name, missegmented(kidney, spill, lost))


if __name__ == "__main__":
    main()
