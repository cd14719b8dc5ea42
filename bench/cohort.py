"""Time a cohort on one and two single-threaded workers, and watch each process's memory.

The samples of `bench.make_cohort cells` are cropped and written to FOLDER
once, and the sheet names them in turn until it is long enough. Each run starts afresh and writes
cells.csv, the summaries and the cohort's report. Unknown options are passed to `parcella cohort`.
"""

import contextlib
import itertools
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import anndata as ad
import psutil

from bench.data import sample_rows
from bench.make_cohort import large_input
from bench.measuring import make_parser, measure_process, peak_mb

LEAST_SPEED_UP = 1.7
MOST_GROWTH = 1.1
# The workers' memory is compared between this share of the samples and all of them.
EARLY = 0.2


@dataclass
class Run:
    seconds: float
    early_worker_mb: float
    worker_mb: float
    command_mb: float


def write_samples(folder: Path, most_cells: int) -> None:
    cohort = ad.read_h5ad(large_input("cells", 137_654))
    folder.mkdir(parents=True)
    for number, cells in enumerate(sample_rows(cohort)):
        cells = cells[cohort.obsm["spatial"][cells, 0].argsort()[:most_cells]]
        cohort[cells].write_h5ad(folder / f"{number}.h5ad")


def measure(sheet: Path, samples: int, workers: int, options: list[str]) -> Run:
    output = sheet.with_name(f"workers_{workers}")
    shutil.rmtree(output, ignore_errors=True)
    command = [sys.executable, "-m", "parcella", "cohort", str(sheet), "-o", str(output), "-q"]
    command += ["--outputs", "cells", f"--workers={workers}", f"--threads={workers}", *options]
    run = Run(0, 0, 0, 0)
    family: list[psutil.Process] = []

    def watch(parent: int) -> None:
        if len(family) < workers + 2:  # The command comes first; Python adds a resource tracker.
            with contextlib.suppress(psutil.NoSuchProcess):
                family[:] = psutil.Process(parent).children(recursive=True)
        own, *others = [peak_mb(process.pid) for process in family] or [0]
        run.command_mb, run.worker_mb = max(run.command_mb, own), max([run.worker_mb, *others])
        if not run.early_worker_mb and (output / f"work/labels/s{int(EARLY * samples)}").exists():
            run.early_worker_mb = run.worker_mb

    run.seconds = measure_process(*command, watch=watch)[1].seconds
    return run


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--cells", type=int, default=6500, help="the most in a sample")
    settings, options = parser.parse_known_args()

    if not (settings.folder / "inputs").exists():
        write_samples(settings.folder / "inputs", settings.cells)
    files = itertools.cycle(sorted((settings.folder / "inputs").iterdir()))
    lines = [f"s{number},inputs/{next(files).name}\n" for number in range(settings.samples)]
    (sheet := settings.folder / "sheet.csv").write_text("sample,path\n" + "".join(lines))

    one, two = runs = [measure(sheet, settings.samples, workers, options) for workers in (1, 2)]
    for workers, run in enumerate(runs, 1):
        print(
            f"{workers} worker(s): {run.seconds:.1f} s; peak of one {run.early_worker_mb:.0f} MB"
            f" after {EARLY:.0%} of the samples, {run.worker_mb:.0f} MB after all;"
            f" the command's {run.command_mb:.0f} MB"
        )
    speed_up = one.seconds / two.seconds
    growth = max(run.worker_mb / run.early_worker_mb for run in runs)
    print(f"speed-up {speed_up:.2f} (target {LEAST_SPEED_UP}); growth in memory {growth:.2f}")
    return int(speed_up < LEAST_SPEED_UP or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
