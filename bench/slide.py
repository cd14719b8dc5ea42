"""One whole slide of thousands of genes, with all outputs on, beside scanpy's components alone."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import Cost, make_parser, measure_process, print_row, run_yardstick

CELLS = "--cells 500000 --features 5000 --depth 400 -k 12"
BINS = "--cells 8000000 --features 18000 --depth 25 -k 8 --layout square"

# What was run, its cost, how that compares, and whether the targets are met.
Row = tuple[str, Cost, str, bool]


def run(parcella: str, line: str, folder: Path) -> Cost:
    force = ["--force"] if " -o " in line else []
    return measure_process(parcella, *line.split(), *force, "--quiet", cwd=folder)[1]


def simulate(parcella: str, shape: str, folder: Path) -> Path:
    run(parcella, f"simulate -o slide.h5ad --samples 1 --values counts {shape}", folder)
    return folder / "slide.h5ad"


def cells(settings: argparse.Namespace, folder: Path) -> Iterator[Row]:
    slide = simulate(settings.parcella, CELLS, folder)
    theirs = Cost(**run_yardstick("yardsticks.scanpy_pca", slide))
    yield "500,000 cells: scanpy's components", theirs, "", True
    for line, least_ratio in (
        ("convert slide.h5ad -o copy.h5ad", 0),
        ("partition slide.h5ad -o out", 4),
        ("extend slide.h5ad --reference out -o extended", 4),
        ("describe out", 4),
        ("scgp slide.h5ad -k 12 -o scgp", 2),
    ):
        cost = run(settings.parcella, line, folder)
        ratio = theirs.seconds / cost.seconds
        yield f"`{line.split()[0]}`", cost, f"{ratio:.1f} times as fast", ratio >= least_ratio


def bins(settings: argparse.Namespace, folder: Path) -> Iterator[Row]:
    slide = simulate(settings.parcella, BINS, folder)
    line = "partition slide.h5ad -o out"
    cost = run(settings.parcella, line, folder)
    files = cost.peak_mb * 2**20 / slide.stat().st_size
    is_met = files <= 2 and cost.cpu_seconds >= 1.7 * cost.seconds
    yield "8 million bins: `partition`", cost, f"{files:.1f} times the file's size", is_met
    if settings.earlier:
        before = run(settings.earlier, line, folder)
        ratio = before.seconds / cost.seconds
        yield "the earlier build", before, f"{ratio:.1f} times as long", ratio >= 3


def main() -> int:
    parts = {"cells": cells, "bins": bins}
    parser = make_parser(__doc__, runs_command=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--earlier", help="the command of version 0.1.0, to run on the bins too")
    settings = parser.parse_args()
    print("| Run | Seconds | Cores busy | Peak, MB | |\n|---|--:|--:|--:|---|")
    missed = []
    for part in settings.parts:
        with tempfile.TemporaryDirectory() as folder:
            for name, cost, remark, is_met in parts[part](settings, Path(folder)):
                cores = f"{cost.cpu_seconds / cost.seconds:.1f}"
                print_row(name, f"{cost.seconds:.1f}", cores, round(cost.peak_mb), remark)
                missed += [] if is_met else [name]
    if missed:
        print("Targets missed:", ", ".join(missed))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
