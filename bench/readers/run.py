"""Time each reader beside its usual Python counterpart, and check that they agree."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.measuring import make_parser, measure_process, run_yardstick
from bench.readers.inputs import WRITERS

PARCELLA = (sys.executable, "-m", "parcella")
SPEED_TARGET = 2
MEMORY_TARGET = 2
RUNS = 3
PATIENCE_SECONDS = 10
BYTES_PER_CELL = 52  # An id, two coordinates and a sample.

# The peer's function, its name, and Parcella's arguments.
CASES = {
    "h5ad_dense": ("h5ad", "anndata", ["cells.h5ad"]),
    "h5ad_sparse": ("h5ad", "anndata", ["cells.h5ad"]),
    "tenx_h5": ("tenx", "scanpy", ["."]),
    "tenx_mtx": ("tenx", "scanpy", ["."]),
    "cell_table": ("cell_table", "pandas", ["cells.csv"]),
    "merscope": ("merscope", "pandas", ["."]),
    "cosmx": ("cosmx", "pandas", ["."]),
    "slide_seq": ("slide_seq", "pandas", ["."]),
    "gem": ("gem", "pandas", ["chip.gem"]),
    "gef": ("gef", "h5py, pandas", ["chip.gef"]),
    "transcripts": ("transcripts", "pandas", ["transcripts.csv", "--min-tissue", "0"]),
    "tiff": ("tiff", "tifffile, NumPy", ["image.ome.tif", "--mask", "mask.tif"]),
    "parquet_table": ("parquet_table", "pandas", ["cells.parquet"]),
    "parquet_transcripts": (
        "parquet_transcripts",
        "pandas",
        ["transcripts.parquet", "--min-tissue", "0"],
    ),
    "zarr": ("zarr", "anndata", ["cells.zarr"]),
}


def prepare(folder: Path, size: float) -> None:
    unfinished = folder.with_suffix(".partial")
    unfinished.mkdir(parents=True)
    WRITERS[folder.name](unfinished, size, np.random.default_rng(0))
    unfinished.rename(folder)


def run_parcella(folder: Path, arguments: list[str]) -> dict[str, Any]:
    printed, cost = measure_process(*PARCELLA, "inspect", *arguments, "--json", cwd=folder)
    return json.loads(printed) | cost._asdict()


def fastest(run: Callable[[], dict[str, Any]]) -> tuple[dict[str, Any], float, float]:
    """The best of a few runs, so from the page cache: its facts, seconds and peak in bytes."""
    runs: list[dict[str, Any]] = []
    while len(runs) < RUNS and sum(facts["seconds"] for facts in runs) < PATIENCE_SECONDS:
        runs.append(run())
    best = min(runs, key=lambda facts: facts["seconds"])
    return best, best["seconds"], best["peak_mb"] * 2**20


def compare(folder: Path) -> bool:
    function, peer, arguments = CASES[folder.name]
    idle = measure_process(*PARCELLA, "--version")[1].peak_mb * 2**20
    ours, seconds, peak = fastest(lambda: run_parcella(folder, arguments))
    theirs, their_seconds, their_peak = fastest(
        lambda: run_yardstick("readers.peers", function, folder)
    )
    if abs(ours["total"] - theirs["total"]) > 1e-6 * theirs["total"]:
        sys.exit(f"{folder.name}: the totals differ, {ours['total']} and {theirs['total']}")
    kept = theirs["bytes"] + BYTES_PER_CELL * ours["n_cells"]
    speed, memory = their_seconds / seconds, (peak - idle) / kept
    print(
        f"| {folder.name} | {seconds:.2f} | {peer} | {their_seconds:.2f} | {speed:.1f} "
        f"| {kept / 1e6:.0f} | {peak / 1e6:.0f} | {memory:.2f} | {their_peak / 1e6:.0f} |",
        flush=True,
    )
    return speed >= SPEED_TARGET and memory <= MEMORY_TARGET


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path, help="where the inputs are kept")
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--prepare", action="store_true", help="only write the inputs")
    settings = parser.parse_args()
    folders = [settings.folder / case for case in settings.cases]
    for folder in folders:
        if not folder.exists():
            prepare(folder, 1e9 * settings.gigabytes)
    if settings.prepare:
        return 0
    print("| Input | Parcella, s | Peer | Peer, s | Times as fast ", end="")
    print("| Kept, MB | Peak, MB | Above idle / kept | Peer's peak, MB |\n" + "|---" * 9 + "|")
    met = [compare(folder) for folder in folders]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
