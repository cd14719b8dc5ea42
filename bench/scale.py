"""A million cells, ten million, and half a million bins, each beside its baseline in one run."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata as ad

from bench.data import agreement, read_domains, truth_codes
from bench.make_cohort import large_input
from bench.measuring import Cost, make_parser, measure_process, print_row, run_yardstick

REPEATS = 3

# What was run, its seconds and peak, how that compares, and whether the targets are met.
Row = tuple[str, float, float, str, bool]


def run(settings: argparse.Namespace, line: str, path: Path, repeats: int = REPEATS) -> Cost:
    """The run of the median time."""
    command, *options = line.split()
    options += ["-o", settings.out, "--outputs", "cells", "--force", "--quiet"]
    costs = [measure_process(settings.parcella, command, path, *options)[1] for _ in range(repeats)]
    return sorted(costs)[repeats // 2]


def cells(settings: argparse.Namespace) -> Iterator[Row]:
    million = large_input("cells", 1_000_000)
    ten_million = large_input("cells", 10_000_000)
    theirs = run_yardstick("yardsticks.scgp", million, "--resolution", 4e-6)
    yield "1 million cells: the SCGP yardstick", theirs["seconds"], theirs["peak_mb"], "", True

    for line, least_ratio, most_mb in (
        ("scgp --resolution 4e-6 --neighbors 4", 10, float("inf")),
        ("partition -k 6", 2, 1500),
    ):
        cost = run(settings, line, million)
        ratio = theirs["seconds"] / cost.seconds
        is_met = ratio >= least_ratio and cost.peak_mb <= most_mb
        yield f"`{line}`", cost.seconds, cost.peak_mb, f"{ratio:.1f} times as fast", is_met

    large = run(settings, line, ten_million)
    growth = large.seconds / cost.seconds
    is_met = growth <= 11 and large.peak_mb <= 8000
    remark = f"{growth:.1f} times a million's time"
    yield f"10 million cells: `{line}`", large.seconds, large.peak_mb, remark, is_met

    cost = run(settings, "sgae -k 6", million, repeats=1)
    yield "1 million cells: `sgae -k 6`", cost.seconds, cost.peak_mb, "", cost.peak_mb <= 4000


def bins(settings: argparse.Namespace) -> Iterator[Row]:
    path = large_input("bins", 500_000)
    theirs = run_yardstick("yardsticks.squidpy_bins", path, python=settings.peers_python)
    remark = f"ARI {theirs['ari']:.2f}; PCA ends after {theirs['pca_seconds']:.0f} s"
    yield "500,000 bins: scanpy, squidpy", theirs["seconds"], theirs["peak_mb"], remark, True

    cost = run(settings, "partition -k 7", path)
    truth = truth_codes(ad.read_h5ad(path, backed="r"))
    ari = agreement(truth, read_domains(Path(settings.out)))["ari"]
    ratio = theirs["seconds"] / cost.seconds
    files = cost.peak_mb * 2**20 / path.stat().st_size
    remark = f"ARI {ari:.2f}; {ratio:.1f} times as fast; {files:.1f} times the file's size"
    yield (
        "`partition -k 7`",
        cost.seconds,
        cost.peak_mb,
        remark,
        ari >= 0.9 and ratio >= 5 and files <= 2,
    )


def main() -> int:
    parts = {"cells": cells, "bins": bins}
    parser = make_parser(__doc__, runs_command=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--peers-python", default=sys.executable, help="one that has squidpy")
    settings = parser.parse_args()
    print("| Run | Seconds | Peak, MB | |\n|---|--:|--:|---|")
    missed = []
    with tempfile.TemporaryDirectory() as settings.out:
        for part in settings.parts:
            for name, seconds, peak_mb, remark, is_met in parts[part](settings):
                print_row(name, f"{seconds:.1f}", round(peak_mb), remark)
                missed += [] if is_met else [name]
    if missed:
        print("Targets missed:", ", ".join(missed))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
