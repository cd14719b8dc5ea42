"""SGAE's accuracy: with each part changed in turn, on cell types, and as scanpy's input."""

from typing import Any

import anndata as ad
import numpy as np
from sklearn.cluster import KMeans

from bench.data import agreement, first_section, read, truth_codes
from bench.measuring import make_parser, print_header, print_row
from bench.sgae.runs import components_of, leiden_with_count, run_sgae

SETS = ["dlpfc_counts", "her2", "olfactory_bulb", "pdac", "starmap_mpfc", "baristaseq", "osmfish"]
REDUNDANCY = {"cell_redundancy_weight": 1, "feature_redundancy_weight": 1}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "seed 1": {"seed": 1},
    "untrained": {"model": {"steps": 0}},
    "no hidden cells": {"model": {"masked_share": 0}},
    "no weight decay": {"model": {"weight_decay": 0}},
    "adjacency": {"model": {"adjacency_weight": 1}},
    "redundancy": {"model": REDUNDANCY},
    "guidance": {"model": {"guided_steps": 50}},
    "PageRank": {"model": {"teleport": 0.2, "diffusion_rounds": 6}},
    "one convolution": {"reach": 2},
    "cut edges": {"cross_weight": 0},
    "k-means": {"clustering": "kmeans"},
    "paper": {"variant": "paper"},
    "paper, untrained": {"variant": "paper", "model": {"steps": 0, "guided_steps": 0}},
}


def score(section: ad.AnnData, column: str, settings: dict[str, Any]) -> float:
    truth = truth_codes(section, column)
    found = run_sgae(section, int(truth.max()) + 1, **settings)
    return agreement(truth, found.obs["domain"].cat.codes.to_numpy())["ari"]


def print_scores(name: str, scores: list[float]) -> None:
    print_row(name, *scores, f"{np.mean(scores):.3f}")


def parts(variants: list[str]) -> None:
    """On the first section of each annotated set that has counts."""
    firsts = [first_section(name) for name in SETS]
    print_header("Variant", *SETS, "Mean")
    for name in variants:
        print_scores(name, [score(section, "truth", VARIANTS[name]) for section in firsts])


def embedding() -> None:
    """The ARI of scanpy's Leiden in each space."""
    spaces: dict[str, list[float]] = {"components": [], "X_sgae, untrained": [], "X_sgae": []}
    for section in map(first_section, SETS):
        truth = truth_codes(section)
        count = int(truth.max()) + 1
        embeddings = [
            components_of(section),
            np.asarray(run_sgae(section, 1, **VARIANTS["untrained"]).obsm["X_sgae"]),
            np.asarray(run_sgae(section, 1).obsm["X_sgae"]),
        ]
        for scores, space in zip(spaces.values(), embeddings, strict=True):
            scores.append(agreement(truth, leiden_with_count(space, count))["ari"])
    print_header("Space", *SETS, "Mean")
    for name, scores in spaces.items():
        print_scores(name, scores)


def cell_types() -> None:
    embryo = read("cohorts/seqfish_embryo")
    truth = truth_codes(embryo, "cell_type")
    kmeans = KMeans(int(truth.max()) + 1, n_init=3, random_state=0)
    print_header("Method", "Seed 0", "Seed 1", "Seed 2", "Mean")
    for name, own in {"sgae": {}, "reach 0": {"reach": 0}}.items():
        runs = [own | {"aim": "cell-types", "seed": seed} for seed in range(3)]
        print_scores(name, [score(embryo, "cell_type", settings) for settings in runs])
    print_row("k-means", agreement(truth, kmeans.fit_predict(components_of(embryo)))["ari"])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("table", choices=["parts", "embedding", "cell-types"])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    if args.table == "parts":
        parts(args.variants)
    elif args.table == "embedding":
        embedding()
    else:
        cell_types()


if __name__ == "__main__":
    main()
