"""The claims of Cao et al. about SGAE."""

from collections.abc import Iterator
from typing import Any

import anndata as ad
import numpy as np

from bench.data import agreement, read, read_all, truth_codes
from bench.papers.claim import Claim, maps
from bench.sgae.runs import components_of, leiden_with_count, run_sgae

TITLE = "SGAE"
COLUMNS = ("", "The paper", "Leiden", "Ours as published", "Ours by default")


def labellings(adata: ad.AnnData, column: str, refine: bool = False, **own: Any) -> dict[str, Any]:
    """The annotation, and the labels of the three methods with as many groups."""
    truth = truth_codes(adata, column)
    count = int(truth.max()) + 1
    return {
        "Annotation": adata.obs[column],
        "Leiden": leiden_with_count(components_of(adata), count),
        "As published": run_sgae(adata, count, variant="paper", refine=refine).obs["domain"],
        "By default": run_sgae(adata, count, **own).obs["domain"],
    }


def scores(adata: ad.AnnData, column: str, found: dict[str, Any], measure: str) -> list[float]:
    truth = truth_codes(adata, column)
    _, *methods = found.values()
    return [agreement(truth, np.asarray(labels, dtype=str))[measure] for labels in methods]


def verdict(ari: list[float]) -> str:
    """The claim is that the published method beats Leiden. Seeds differ by some 0.02."""
    leiden, published, _ = ari
    if abs(published - leiden) <= 0.02:
        return "**Does not reproduce:** as published, SGAE is level with Leiden."
    if published < leiden:
        return "**Does not reproduce:** as published, SGAE is behind Leiden."
    return "**The lead over Leiden reproduces.**"


def cortex() -> Claim:
    sections = read_all("annotated/dlpfc_counts_*")
    found = [labellings(section, "truth", refine=True) for section in sections]
    ari, nmi = (
        np.median([scores(s, "truth", f, measure) for s, f in zip(sections, found, strict=True)], 0)
        for measure in ("ari", "nmi")
    )
    return Claim(
        "It finds the layers of the cortex",
        "The paper (Figure 2E) ranks SGAE above Leiden, SpaGCN, GraphST and STAGATE on 12 DLPFC "
        "sections. Its text gives no numbers for this or the next two claims, only plots that we "
        "do not have. We run four of the sections, each alone, with the true number of layers and "
        "one seed. As in the paper, only here are the published method's labels refined. Leiden is "
        "scanpy's on 50 components, without coordinates. GraphST and STAGATE were not run.",
        [["Median ARI", "best of five", *ari], ["Median NMI", "best of five", *nmi]],
        verdict(list(ari)),
        maps(sections[0], found[0]),
        COLUMNS,
    )


def cell_type_claim(adata: ad.AnnData, column: str, title: str, text: str, rank: str) -> Claim:
    found = labellings(adata, column, aim="cell-types")
    ari, nmi = (scores(adata, column, found, measure) for measure in ("ari", "nmi"))
    shown = (adata.obs["sample"] == adata.obs["sample"].iloc[0]).to_numpy()
    picture = maps(adata[shown], {name: np.asarray(v)[shown] for name, v in found.items()})
    return Claim(
        title, text, [["ARI", rank, *ari], ["NMI", rank, *nmi]], verdict(ari), picture, COLUMNS
    )


def claims() -> Iterator[Claim]:
    yield cortex()
    yield cell_type_claim(
        read("cohorts/seqfish_embryo"),
        "cell_type",
        "It finds the cell types of a mouse embryo",
        "The paper (Figure 2F) scores 19,416 seqFISH cells against 22 cell types. We have 14,891 "
        "cells of the same study, with 24 types. Our default is given `--aim cell-types`.",
        "best of five",
    )
    yield cell_type_claim(
        read("cohorts/drosophila_3d"),
        "truth",
        "It labels the serial sections of a fly together",
        "The paper (Figure 4B) clusters whole Stereo-seq series at three stages, without batch "
        "correction, and ranks SGAE above Leiden and STAligner. We have three sections of one "
        "series. Their annotation names clusters of expression, which favours Leiden, so our "
        "default is given `--aim cell-types`. The meshes of whole organs cannot be tested.",
        "best of three",
    )
