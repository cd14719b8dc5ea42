"""The blinded sections that every method gets, and the scoring and caching of its results."""

import argparse
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bench.data import agreement, blinded, sections, truth_codes
from bench.measuring import make_parser

Layout = Literal["hexagon", "square", "cells"]

# Several peers document one setting for spots and another for cells, so they are told the layout.
SETS: dict[str, Layout] = {
    "dlpfc_pcs": "hexagon",
    "dlpfc_counts": "hexagon",
    "breast_pcs": "hexagon",
    "her2": "square",
    "olfactory_bulb": "square",
    "pdac": "square",
    "starmap_mpfc": "cells",
    "baristaseq": "cells",
    "osmfish": "cells",
    "merfish_pcs": "cells",
}
MEASURES = ["ari", "nmi", "k_found", "cpu_seconds", "peak_mb", "idle_mb"]


@dataclass(frozen=True)
class Section:
    set: str
    sample: str
    path: Path  # an h5ad of values, coordinates and the sample's name; no annotation
    has_counts: bool  # otherwise only obsm["X_pca"]
    truth: np.ndarray  # codes, -1 where not annotated
    k: int


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """The options that both scripts share."""
    parser = make_parser(description)
    parser.add_argument("results", type=Path, help="folder of cached results")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS), metavar="SET")
    return parser


def blinded_sections(sets: list[str], scratch: Path) -> Iterator[Section]:
    for name in sets:
        for adata in sections(name):
            sample, truth = str(adata.obs["sample"].iloc[0]), truth_codes(adata)
            path = scratch / f"{name}.{sample}.h5ad"
            blinded(adata).write_h5ad(path)
            yield Section(name, sample, path, adata.n_vars > 0, truth, int(truth.max()) + 1)


def accuracy(section: Section, labels: np.ndarray) -> dict[str, float]:
    return agreement(section.truth, labels) | {"k_found": len(set(labels) - {""})}


def result_path(results: Path, method: str, section: Section) -> Path:
    return results / method / f"{section.set}.{section.sample}.json"


def save(results: Path, method: str, section: Section, outcome: Mapping[str, float | str]) -> None:
    """Cache the measures, or the "error", of one run and refresh the two overview files."""
    path = result_path(results, method, section)
    path.parent.mkdir(parents=True, exist_ok=True)
    row = {"method": method, "set": section.set, "sample": section.sample, "k": section.k}
    path.write_text(json.dumps({**row, **outcome}))
    print(method, section.set, section.sample, dict(outcome), flush=True)

    table = load(results)
    table.to_csv(results / "results.csv", index=False, float_format="%.4f")
    totals = table.groupby("method").agg(
        sections=("ari", "size"),
        failed=("error", "count"),
        missed_k=("missed_k", "sum"),
        cpu_seconds=("cpu_seconds", "mean"),
        peak_mb=("peak_mb", "max"),
    )
    (results / "summary.txt").write_text(
        f"Mean ARI (a failure counts as 0)\n{set_means(table).round(3).to_string()}\n\n"
        f"{totals.round(1).to_string()}\n"
    )


def load(results: Path) -> pd.DataFrame:
    """One row per cached run. A failure scores 0, the ARI and NMI of a single domain."""
    rows = [json.loads(path.read_text()) for path in sorted(results.glob("*/*.json"))]
    table = pd.DataFrame(rows, columns=["method", "set", "sample", "k", *MEASURES, "error"])
    table["missed_k"] = table["error"].isna() & (table["k_found"] != table["k"])
    return table.fillna({"ari": 0.0, "nmi": 0.0})


def set_means(table: pd.DataFrame, measure: str = "ari") -> pd.DataFrame:
    """Methods by sets, with the mean of the sets for the methods that have them all."""
    means = table.pivot_table(measure, "method", "set")
    means = means[[name for name in SETS if name in means]]
    return means.assign(mean=means.mean(axis=1, skipna=False))
