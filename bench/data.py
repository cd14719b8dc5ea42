"""The public data sets: reading them, hiding their annotation from a method, and scoring it."""

from collections.abc import Iterator
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from bench import DATA

ad.settings.allow_write_nullable_strings = True  # The files hold them.


def read_all(pattern: str) -> list[ad.AnnData]:
    """The files that match, by name. "annotated/dlpfc_counts_*" is four of them."""
    paths = sorted(DATA.glob(f"{pattern}.h5ad"))
    if not paths:
        raise SystemExit(
            f"no {pattern}.h5ad in {DATA}: set PARCELLA_BENCHMARK_DATA; see docs/benchmarks.md"
        )
    return [ad.read_h5ad(path) for path in paths]


def read(name: str) -> ad.AnnData:
    (adata,) = read_all(name)
    return adata


def published_kidney() -> ad.AnnData:
    """The four regions that the SCGP authors labelled, with those labels, named, as `truth`."""
    kidney = read("cohorts/kidney_codex")
    kidney = kidney[kidney.obs["scgp_published"].notna()].copy()
    names = ["proximal tubule", "interstitium", "distal tubule", "glomerulus", "vessel"]
    kidney.obs["truth"] = pd.Categorical.from_codes(kidney.obs["scgp_published"].astype(int), names)
    return kidney


def sample_rows(adata: ad.AnnData) -> list[np.ndarray]:
    return list(adata.obs.groupby("sample", observed=True).indices.values())


def sections(name: str) -> Iterator[ad.AnnData]:
    """Each sample of an annotated set alone, or all together where the name ends in +joint."""
    stem, _, joint = name.partition("+")
    files = read_all(f"annotated/{stem}*")
    if joint:
        yield ad.concat(files, index_unique="-")
    else:
        yield from (adata[rows].copy() for adata in files for rows in sample_rows(adata))


def first_section(name: str) -> ad.AnnData:
    """The sample that an annotated set's first cell belongs to."""
    adata = read_all(f"annotated/{name}*")[0]
    return adata[adata.obs["sample"] == adata.obs["sample"].iloc[0]].copy()


def blinded(adata: ad.AnnData) -> ad.AnnData:
    """All that a method may see: values, coordinates and sample names."""
    kept = {key: np.asarray(adata.obsm[key]) for key in ("spatial", "X_pca") if key in adata.obsm}
    return ad.AnnData(adata.X, adata.obs[["sample"]].copy(), adata.var[[]], obsm=kept)


def truth_codes(adata: ad.AnnData, column: str = "truth") -> np.ndarray:
    """The annotation as 0 to k - 1, and -1 where there is none."""
    return pd.Categorical(adata.obs[column]).remove_unused_categories().codes


def read_domains(result: Path) -> np.ndarray:
    """Each cell's domain in a result folder; empty for an unassigned cell."""
    cells = pd.read_csv(result / "cells.csv", dtype=str, keep_default_na=False)
    return cells["domain"].to_numpy(dtype=str)


def agreement(truth: np.ndarray, found: np.ndarray) -> dict[str, float]:
    """Over the cells whose code is not -1. Unassigned cells count as one more domain."""
    known = truth >= 0
    return {
        "ari": adjusted_rand_score(truth[known], found[known]),
        "nmi": normalized_mutual_info_score(truth[known], found[known]),
    }
