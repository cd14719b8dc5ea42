"""Time markers beside scanpy's on the same simulated counts, and check that they agree."""

import sys

import numpy as np
import scanpy as sc
from anndata import AnnData

import parcella as pc
from bench.measuring import make_parser, measure_call

TARGET = 5


def scanpy_markers(adata: AnnData) -> None:
    sc.tl.rank_genes_groups(adata, "truth", method="wilcoxon", tie_correct=True, pts=True)


def main() -> int:
    parser = make_parser(__doc__)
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

    ours, cost = measure_call(pc.tl.markers, counts, key="truth")
    our_time, their_time = cost.seconds, measure_call(scanpy_markers, logged)[1].seconds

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
