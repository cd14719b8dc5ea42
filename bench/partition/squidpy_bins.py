"""The baseline for fine bins. Prints its seconds, without imports, as a line of JSON."""

import json
import sys
import time

import scanpy as sc
import squidpy as sq

start = time.perf_counter()
adata = sc.read_h5ad(sys.argv[1])
sc.pp.normalize_total(adata)
sc.pp.log1p(adata)
sc.pp.highly_variable_genes(adata, n_top_genes=2000, subset=True)
sc.pp.pca(adata, n_comps=50)
print(f"  baseline's PCA done after {time.perf_counter() - start:.1f} s", file=sys.stderr)
sq.gr.spatial_neighbors_grid(adata, n_neighs=4)
sq.gr.calculate_niche(adata, flavor="cellcharter", use_rep="X_pca", n_components=7)
print(json.dumps({"seconds": time.perf_counter() - start}))
