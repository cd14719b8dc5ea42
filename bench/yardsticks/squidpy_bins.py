"""scanpy and squidpy on the fine bins of `bench.make_cohort`, with their ARI."""

import json

import pandas as pd
import scanpy as sc
import squidpy as sq
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from bench.measuring import make_parser, measure_call
from bench.yardsticks.scanpy_pca import add_components


def niches(adata: sc.AnnData) -> pd.Series:
    # CellCharter is the one flavour that needs no neighbour search and no Leiden. It averages a
    # sparse X and makes that dense, which for genes takes tens of gigabytes; with use_rep it
    # ignores space.
    components = sparse.csr_matrix(adata.obsm["X_pca"])
    reduced = sc.AnnData(components, obsm={"spatial": adata.obsm["spatial"]})
    sq.gr.spatial_neighbors_grid(reduced, n_neighs=4)
    sq.gr.calculate_niche(reduced, flavor="cellcharter", n_components=7)
    return reduced.obs["cellcharter_niche"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("input")
    path = parser.parse_args().input
    adata, pca = measure_call(lambda: add_components(sc.read_h5ad(path)))
    found, rest = measure_call(niches, adata)
    times = {"seconds": pca.seconds + rest.seconds, "pca_seconds": pca.seconds}
    print(json.dumps(times | {"ari": adjusted_rand_score(adata.obs["truth"], found)}))


if __name__ == "__main__":
    main()
