"""The claims of Wu et al. about SCGP."""

from collections.abc import Iterator
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, f1_score

import parcella as pc
from bench.data import blinded, published_kidney, read_all, sample_rows, sections
from bench.papers.claim import Claim, maps, panels

TITLE = "SCGP"
VARIANTS = ("paper", "adaptive")
SEEDS = range(3)


def scgp(adata: ad.AnnData, **options: Any) -> np.ndarray:
    cells = blinded(adata)
    um_per_unit = 1 if adata.uns.get("spatial_units") == "um" else None
    pc.tl.scgp(cells, um_per_unit=um_per_unit, **options)
    return cells.obs["domain"].to_numpy()


def section_scores(adata: ad.AnnData, labels: np.ndarray) -> list[float]:
    """Each section's ARI, over its annotated cells."""
    truth = adata.obs["truth"].to_numpy()
    scored = [rows[pd.notna(truth[rows])] for rows in sample_rows(adata)]
    return [adjusted_rand_score(truth[rows], labels[rows].astype(str)) for rows in scored]


def best_f1(is_it: np.ndarray, labels: np.ndarray, among: str = "") -> float:
    """As in the paper: that of the best partition, of those whose names begin with `among`."""
    names = [name for name in pd.unique(labels) if str(name).startswith(among)]
    return max((f1_score(is_it, labels == name) for name in names), default=0.0)


def kidney_structures(kidney: ad.AnnData) -> Claim:
    runs = [[scgp(kidney, n_domains=5, variant=v, seed=seed) for seed in SEEDS] for v in VARIANTS]
    glomeruli = (kidney.obs["truth"] == "glomerulus").to_numpy()
    ari = [np.mean([np.median(section_scores(kidney, run)) for run in own]) for own in runs]
    f1 = [np.mean([best_f1(glomeruli, run) for run in own]) for own in runs]
    shown = sample_rows(kidney)[2]
    labellings = {
        "The authors' labels": kidney.obs["truth"].to_numpy()[shown],
        "As published": runs[0][0][shown],
        "By default": runs[1][0][shown],
    }
    return Claim(
        "It finds the structures of the kidney",
        "The paper (Figure 2) partitions 17 regions together and scores them against a manual "
        "annotation. We have four of the regions, and in place of that annotation the authors' own "
        "SCGP labels. Ours are means of three seeds at `-k 5`.",
        [["Median ARI of a region", 0.60, *ari], ["F1 of the glomeruli", "about 0.8", *f1]],
        "**The structures reproduce; the accuracy cannot be tested.** Our figures measure "
        "agreement with the authors' program, and the paper's measure agreement with people.",
        maps(kidney[shown], labellings),
    )


def cortex_sections() -> Claim:
    alone = read_all("annotated/dlpfc_counts_*")
    (joint,) = sections("dlpfc_counts+joint")
    each = [
        np.median([section_scores(one, scgp(one, n_domains=7, variant=v)) for one in alone])
        for v in VARIANTS
    ]
    runs = [scgp(joint, n_domains=7, variant=variant) for variant in VARIANTS]
    together = [np.median(section_scores(joint, run)) for run in runs]
    shown = sample_rows(joint)[0]
    labellings = {
        "Annotated layers": joint.obs["truth"].to_numpy()[shown],
        "Together, as published": runs[0][shown],
        "Together, by default": runs[1][shown],
    }
    return Claim(
        "It finds cortical layers, and does worse on sections taken together",
        "The paper partitions 12 Visium sections one by one (Figure 3), and then one donor's four "
        "together (Figure S4, for which its text gives no number). We have counts of those four: "
        "5,000 genes each, of which they share 1,125. All runs have `-k 7`.",
        [["Median ARI, each alone", 0.56, *each], ["Together", "worse", *together]],
        "**The layers are found, but less well than in the paper**, which has all genes and "
        "eight more sections. **The loss from taking sections together does not reproduce** on "
        "the genes that these share.",
        maps(joint[shown], labellings),
    )


def sweeps(kidney: ad.AnnData) -> Claim:
    counts, resolutions = [1, 2, 4, 8, 16], [1, 2, 4, 8, 16, 32]
    figure, (by_count, by_resolution) = panels(2)
    scores, sizes = [], []
    for variant, name in zip(VARIANTS, ("as published", "by default"), strict=True):
        runs = [scgp(kidney, n_domains=5, n_neighbors=k, variant=variant) for k in counts]
        scores.append([np.median(section_scores(kidney, run)) for run in runs])
        runs = [scgp(kidney, resolution=r / kidney.n_obs, variant=variant) for r in resolutions]
        sizes.append([pd.Series(run).nunique() for run in runs])
        by_count.plot(counts, scores[-1], "o-", label=name)
        by_resolution.plot(resolutions, sizes[-1], "o-")
    by_count.set(xlabel="k, feature edges per cell", ylabel="Median ARI", ylim=(0, 1))
    by_resolution.set(xlabel="Gamma times cells", ylabel="Partitions")
    by_count.legend()
    expected = {1: "stable", 2: "stable", 4: "stable", 8: "fragmented", 16: "fragmented"}
    rows = [
        [f"ARI, k = {k}", expected[k], *(own[i] for own in scores)] for i, k in enumerate(counts)
    ]
    rows += [
        [f"Partitions, gamma = {r} / cells", "rising", *(own[i] for own in sizes)]
        for i, r in enumerate(resolutions)
    ]
    return Claim(
        "k matters little, and gamma sets the granularity",
        "The paper (Figure S3) finds like results with 1 to 4 feature edges a cell, and fragments "
        "with more than 5. These runs are on the four kidney regions, with one seed.",
        rows,
        "**Both reproduce in part.** Agreement is flat from 1 to 4 edges, but more than 5 cost "
        "little of it. The partitions rise steadily with gamma.",
        figure,
    )


def claims() -> Iterator[Claim]:
    kidney = published_kidney()
    yield kidney_structures(kidney)
    yield cortex_sections()
    yield sweeps(kidney)
    yield Claim(
        "Not tested",
        "We lack the data or the annotation for the whole mouse brain (ARI 0.75), tumour against "
        "stroma (ARI above 0.8), and the comparisons with UTAG, SpiceMix, SpaGCN and BayesSpace on "
        "the kidney. The checks of segmentation noise and of each kind of edge are on "
        "[SCGP's page](scgp.md#accuracy).",
        [],
        "",
    )
