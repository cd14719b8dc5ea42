"""The baseline for fine bins. Prints its seconds, without imports, and its ARI as JSON."""

import json
import resource
import sys
import time

import scanpy as sc
import squidpy as sq
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

start = time.perf_counter()
adata = sc.read_h5ad(sys.argv[1])
sc.pp.normalize_total(adata)
sc.pp.log1p(adata)
sc.pp.highly_variable_genes(adata, n_top_genes=2000, subset=True)
sc.pp.pca(adata, n_comps=50)
pca_seconds = time.perf_counter() - start

# CellCharter is the one flavour that needs no neighbour search and no Leiden. It averages a sparse
# X and makes that dense, which for genes takes tens of gigabytes; with use_rep it ignores space.
reduced = sc.AnnData(
    sparse.csr_matrix(adata.obsm["X_pca"]), obsm={"spatial": adata.obsm["spatial"]}
)
sq.gr.spatial_neighbors_grid(reduced, n_neighs=4)
sq.gr.calculate_niche(reduced, flavor="cellcharter", n_components=7)
seconds = time.perf_counter() - start
ari = adjusted_rand_score(adata.obs["truth"], reduced.obs["cellcharter_niche"])
peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps({"seconds": seconds, "pca_seconds": pca_seconds, "peak_mb": peak_mb, "ari": ari}))
