"""SGAE on blinded data, and the scanpy steps that it is compared with."""

from typing import Any

import anndata as ad
import numpy as np
import scanpy as sc

import parcella as pc
from bench.data import blinded


def run_sgae(adata: ad.AnnData, count: int, **settings: Any) -> ad.AnnData:
    cells = blinded(adata)
    pc.tl.sgae(cells, n_domains=count, use_rep=None if cells.n_vars else "X_pca", **settings)
    return cells


def components_of(adata: ad.AnnData) -> np.ndarray:
    """scanpy's 50 components of counts, or of values that are already normalised."""
    cells = ad.AnnData(adata.X).copy()
    cells.X = cells.X.astype(np.float32)
    if np.all(cells[:100].to_df() % 1 == 0):
        sc.pp.normalize_total(cells)
        sc.pp.log1p(cells)
    sc.pp.pca(cells, min(50, cells.n_vars - 1))
    return np.asarray(cells.obsm["X_pca"])


def leiden_with_count(embedding: np.ndarray, count: int) -> np.ndarray:
    """scanpy's Leiden, its resolution bisected. Where none gives `count`, the last one tried."""
    adata = ad.AnnData(obsm={"rep": embedding})
    sc.pp.neighbors(adata, use_rep="rep", transformer="sklearn")
    low, high = 0.01, 8.0
    for _ in range(12):
        middle = np.sqrt(low * high)
        sc.tl.leiden(adata, resolution=middle, flavor="igraph", n_iterations=2)
        labels = np.asarray(adata.obs["leiden"].cat.codes)
        if labels.max() + 1 == count:
            break
        low, high = (middle, high) if labels.max() + 1 < count else (low, middle)
    return labels
