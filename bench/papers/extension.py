"""The claims of Wu et al. about SCGP-Extension."""

from collections.abc import Iterator

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import kneighbors_graph

import parcella as pc
from bench.data import blinded, published_kidney, read, read_all, sample_rows
from bench.papers.claim import Claim, maps
from bench.papers.scgp import VARIANTS, best_f1, section_scores

TITLE = "SCGP-Extension"
SEVERE = ["DKD2B", "DKD3"]


def extended(query: ad.AnnData, reference: pc.Reference, variant: str) -> np.ndarray:
    cells = blinded(query)
    pc.tl.extend(cells, reference, variant=variant)
    return cells.obs["domain"].to_numpy().astype(str)


def with_neighbours(adata: ad.AnnData, features: np.ndarray) -> np.ndarray:
    """Each cell's features, and their mean over it and its six nearest."""
    around = np.empty_like(features)
    for rows in sample_rows(adata):
        graph = kneighbors_graph(adata.obsm["spatial"][rows], 7, include_self=True)
        around[rows] = graph @ features[rows] / 7
    return np.hstack([features, around])


def boosted_trees(adata: ad.AnnData, features: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The paper's baseline, trained on the annotated cells among the `known`."""
    inputs, truth = with_neighbours(adata, features), adata.obs["truth"].to_numpy()
    known = known & pd.notna(truth)
    model = HistGradientBoostingClassifier(max_iter=60, random_state=0)
    return model.fit(inputs[known], truth[known]).predict(inputs)


def z_scores(adata: ad.AnnData, values: np.ndarray) -> np.ndarray:
    scaled = np.empty_like(values)
    for rows in sample_rows(adata):
        scaled[rows] = (values[rows] - values[rows].mean(0)) / (values[rows].std(0) + 1e-9)
    return scaled


def gene_components(adata: ad.AnnData) -> np.ndarray:
    counts = adata.to_df().to_numpy()
    logged = z_scores(adata, np.log1p(1e4 * counts / counts.sum(1, keepdims=True)))
    return logged @ np.linalg.eigh(logged.T @ logged)[1][:, -30:]


def marker_scores(adata: ad.AnnData) -> np.ndarray:
    """The paper's preprocessing of CODEX."""
    values = adata.to_df().to_numpy().copy()
    for rows in sample_rows(adata):
        values[rows] = np.arcsinh(values[rows] / (5 * np.quantile(values[rows], 0.2, 0) + 1e-9))
    return z_scores(adata, values)


def against_a_classifier() -> Claim:
    first, *others = read_all("annotated/dlpfc_counts_*")
    joint = ad.concat([first, *others], index_unique="-")
    is_first = np.arange(joint.n_obs) < first.n_obs
    trees = boosted_trees(joint, gene_components(joint), is_first)
    reference = pc.tl.reference(first, "truth")
    runs = [[extended(other, reference, variant) for other in others] for variant in VARIANTS]
    cortex = [np.mean(list(map(section_scores, others, own))) for own in runs]

    kidney = published_kidney()
    is_healthy = (kidney.obs["condition"] == "DM").to_numpy()
    diseased, healthy = kidney[~is_healthy], pc.tl.reference(kidney[is_healthy], "truth")
    predicted = boosted_trees(kidney, marker_scores(kidney), is_healthy)[~is_healthy]
    in_kidney = [predicted, *(extended(diseased, healthy, variant) for variant in VARIANTS)]
    labellings = {
        "Annotated layers": others[0].obs["truth"],
        "Boosted trees": trees[sample_rows(joint)[1]],
        "As published": runs[0][0],
        "By default": runs[1][0],
    }
    return Claim(
        "It beats a classifier",
        "The paper (Figures 4 and S4) compares extension with gradient-boosted trees on each "
        "cell's and its neighbours' features; its text gives no numbers. Here the trees are "
        "scikit-learn's. One cortex section's annotation is carried to three, and the authors' "
        "labels of two healthy kidney regions to two diseased ones.",
        [
            [
                "Cortex, mean ARI",
                "extension wins",
                np.mean(section_scores(joint, trees)[1:]),
                *cortex,
            ],
            [
                "Kidney",
                "extension wins",
                *(np.mean(section_scores(diseased, x)) for x in in_kidney),
            ],
        ],
        "**This does not reproduce.** As published, extension is about level with the trees on "
        "the cortex and well behind them on the kidney, partly because it calls known tissue "
        "novel. Our default wins on the cortex, and is a little behind on the kidney.",
        maps(others[0], labellings),
        ["", "The paper", "Boosted trees", "Ours as published", "Ours by default"],
    )


def describe_novel(cells: ad.AnnData, labels: np.ndarray, markers: list[str]) -> str:
    """The novel domain that is highest in the markers: its cells, and its fold over the rest."""
    values = cells[:, markers].to_df().to_numpy()
    folds = np.empty_like(values)
    for rows in sample_rows(cells):
        folds[rows] = values[rows] / np.median(values[rows], axis=0)
    novel = [name for name in np.unique(labels) if name.startswith("novel")]
    means = {name: np.median(folds[labels == name], axis=0) for name in novel}
    best = max(novel, key=lambda name: means[name].min(), default=None)
    if best is None or means[best].min() < 1.5:
        return "none"
    return f"{(labels == best).sum():,} cells, {means[best].min():.1f}-fold"


def severe_disease() -> Claim:
    kidney = published_kidney()
    reference = pc.tl.reference(kidney[kidney.obs["condition"] == "DM"], "truth")
    regions = read("cohorts/kidney_codex")
    severe = regions[regions.obs["condition"].isin(SEVERE)]
    runs = [extended(severe, reference, variant) for variant in VARIANTS]
    shown = (severe.obs["condition"] == "DKD3").to_numpy()
    figure = maps(severe[shown], {"As published": runs[0][shown], "By default": runs[1][shown]})
    return Claim(
        "Severe kidney disease has structures that healthy kidneys lack",
        "The paper (Figure 4) extends from healthy to severely diseased kidneys. It finds two "
        "novel partitions: fibrotic glomeruli, rich in collagen IV and poor in CCR6, and immune "
        "aggregates, rich in CD45 and CD68. Our reference is the authors' labels of two healthy "
        "regions, and the queries are a region of class IIB and, in the picture, one of class III. "
        "A novel domain counts if its median is 1.5 times its region's in each marker.",
        [
            [
                "Rich in collagen IV",
                "found",
                *(describe_novel(severe, r, ["CollagenIV"]) for r in runs),
            ],
            [
                "Rich in CD45 and CD68",
                "found",
                *(describe_novel(severe, r, ["CD45", "CD68"]) for r in runs),
            ],
            [
                "Cells called novel",
                "",
                *(f"{np.char.startswith(r, 'novel').mean():.0%}" for r in runs),
            ],
        ],
        "**This reproduces in part, and only as published.** That variant finds a novel domain "
        "of each kind, among several others that together take a fifth of the cells. With no "
        "annotation of these regions, we cannot confirm that the one rich in collagen is "
        "glomeruli. Our default finds neither: it allows more variation in a sample that fits "
        "the reference badly throughout.",
        figure,
    )


def simulated_novelty() -> Claim:
    rows = []
    for values in ("intensities", "counts"):
        cohort = pc.simulate(n_samples=3, values=values, seed=1)
        is_query = cohort.obs["sample"].cat.codes.to_numpy() == 2
        query, truth = cohort[is_query], cohort.obs["truth"].to_numpy()
        scores = []
        for domain in pd.unique(truth):
            reference = pc.tl.reference(cohort[~is_query & (truth != domain)], "truth")
            runs = [extended(query, reference, variant) for variant in VARIANTS]
            is_it = truth[is_query] == domain
            scores.append([best_f1(is_it, run, among="novel") for run in runs])
        rows.append([f"Mean F1, {values}", "found", *np.mean(scores, axis=0)])
    return Claim(
        "It finds a structure that the reference lacks",
        "The paper shows this on simulations (Figure S1). In ours, each of five domains is left "
        "out of the reference in turn.",
        rows,
        "**This reproduces**, provided that gamma is at least 4 / cells. "
        "[Real tissues are harder](extension.md#accuracy).",
    )


def claims() -> Iterator[Claim]:
    yield against_a_classifier()
    yield severe_disease()
    yield simulated_novelty()
    yield Claim(
        "Not tested",
        "We lack the paper's lung (median ARI 0.56), skin and transplant cohorts.",
        [],
        "",
    )
