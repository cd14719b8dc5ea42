"""A million cells, ten million, and half a million bins, each beside its baseline in one run."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata as ad
import pandas as pd
from measuring import Cost, large_input, make_parser, measure, print_row, yardstick
from sklearn.metrics import adjusted_rand_score

REPEATS = 3

# What was run, its cost, how that compares, and whether the targets are met.
Row = tuple[str, Cost, str, bool]


def run(settings: argparse.Namespace, line: str, path: Path, repeats: int = REPEATS) -> Cost:
    """The run of the median time."""
    command, *options = line.split()
    options += ["-o", settings.out, "--outputs", "cells", "--force", "--quiet"]
    costs = [measure(settings.parcella, command, path, *options) for _ in range(repeats)]
    return sorted(costs)[repeats // 2]


def cells(settings: argparse.Namespace) -> Iterator[Row]:
    million = large_input(settings, "cells", 1_000_000)
    ten_million = large_input(settings, "cells", 10_000_000)
    theirs = yardstick(settings, million, 4e-6)
    baseline = Cost(theirs["seconds"], theirs["peak_mb"])
    yield "1 million cells: `yardstick.py`", baseline, "", True

    for line, least_ratio, most_mb in (
        ("scgp --resolution 4e-6 --neighbors 4", 10, float("inf")),
        ("partition -k 6", 2, 1500),
    ):
        cost = run(settings, line, million)
        ratio = baseline.seconds / cost.seconds
        is_met = ratio >= least_ratio and cost.peak_mb <= most_mb
        yield f"`{line}`", cost, f"{ratio:.1f} times as fast", is_met

    large = run(settings, line, ten_million)
    growth = large.seconds / cost.seconds
    is_met = growth <= 11 and large.peak_mb <= 8000
    yield f"10 million cells: `{line}`", large, f"{growth:.1f} times a million's time", is_met

    cost = run(settings, "sgae -k 6", million, repeats=1)
    yield "1 million cells: `sgae -k 6`", cost, "", cost.peak_mb <= 4000


def bins(settings: argparse.Namespace) -> Iterator[Row]:
    path = large_input(settings, "bins", 500_000)
    call = [settings.peers_python, Path(__file__).parent / "peers/squidpy_bins.py", path]
    theirs = json.loads(subprocess.check_output(call, text=True).splitlines()[-1])
    remark = f"ARI {theirs['ari']:.2f}; PCA ends after {theirs['pca_seconds']:.0f} s"
    yield "500,000 bins: scanpy, squidpy", Cost(theirs["seconds"], theirs["peak_mb"]), remark, True

    cost = run(settings, "partition -k 7", path)
    found = pd.read_csv(Path(settings.out, "cells.csv"))["domain"].fillna(0)
    ari = adjusted_rand_score(ad.read_h5ad(path, backed="r").obs["truth"].cat.codes, found)
    ratio = theirs["seconds"] / cost.seconds
    files = cost.peak_mb * 2**20 / path.stat().st_size
    remark = f"ARI {ari:.2f}; {ratio:.1f} times as fast; {files:.1f} times the file's size"
    yield "`partition -k 7`", cost, remark, ari >= 0.9 and ratio >= 5 and files <= 2


def main() -> int:
    parts = {"cells": cells, "bins": bins}
    parser = make_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--peers-python", default=sys.executable, help="one that has squidpy")
    settings = parser.parse_args()
    print("| Run | Seconds | Peak, MB | |\n|---|--:|--:|---|")
    missed = []
    with tempfile.TemporaryDirectory() as settings.out:
        for part in settings.parts:
            for name, cost, remark, is_met in parts[part](settings):
                print_row(name, f"{cost.seconds:.1f}", round(cost.peak_mb), remark)
                missed += [] if is_met else [name]
    if missed:
        print("Targets missed:", ", ".join(missed))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
