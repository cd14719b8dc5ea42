"""Time markers beside scanpy's on the same simulated counts, and check that they agree.

Usage: python bench/markers.py [--cells 200000] [--genes 5000] [--scanpy-genes N]
"""

import argparse
import sys
import time

import numpy as np
import scanpy as sc
from anndata import AnnData

import parcella as pc

TARGET = 5


def scanpy_markers(adata: AnnData) -> None:
    sc.tl.rank_genes_groups(adata, "truth", method="wilcoxon", tie_correct=True, pts=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", type=int, default=200_000)
    parser.add_argument("--genes", type=int, default=5000)
    parser.add_argument("--scanpy-genes", type=int, help="give scanpy only the first genes")
    settings = parser.parse_args()

    counts = pc.simulate(
        n_samples=1,
        n_cells=settings.cells,
        n_domains=10,
        values="counts",
        n_features=settings.genes,
        depth=500,
    )
    logged = counts.copy()
    sc.pp.normalize_total(logged)
    sc.pp.log1p(logged)
    logged = logged[:, : settings.scanpy_genes].copy()
    scanpy_markers(logged[:: settings.cells // 2000, :50].copy())  # Compiles its loops.

    start = time.perf_counter()
    ours = pc.tl.markers(counts, key="truth")
    middle = time.perf_counter()
    scanpy_markers(logged)
    our_time, their_time = middle - start, time.perf_counter() - middle

    theirs = sc.get.rank_genes_groups_df(logged, None).set_index(["group", "names"])["scores"]
    scores = ours.set_index(["domain", "feature"])["score"].loc[theirs.index]
    gap = np.abs(scores.to_numpy() - theirs.to_numpy()).max()
    print(f"{counts.n_obs} cells, {counts.X.nnz / counts.n_obs:.0f} genes detected per cell")
    print(f"parcella, {counts.n_vars} genes, normalising included: {our_time:.2f} s")
    print(f"scanpy, {logged.n_vars} genes: {their_time:.2f} s")
    print(f"ratio {their_time / our_time:.1f} (target {TARGET}); largest gap in z {gap:.1e}")
    return int(their_time < TARGET * our_time or gap > 0.01)


if __name__ == "__main__":
    sys.exit(main())
