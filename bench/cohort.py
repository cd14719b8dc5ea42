"""Time a cohort on one and two single-threaded workers, and watch each process's memory.

Usage: python bench/cohort.py FILE.h5ad FOLDER [--samples 1000] [options of `parcella cohort`]

FILE.h5ad comes from `tools/make_cohort.py cells`. Its samples are cropped and written to FOLDER
once, and the sheet names them in turn until it is long enough. Each run starts afresh and writes
cells.csv, the summaries and the cohort's report.
"""

import argparse
import itertools
import os
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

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


def write_samples(file: Path, folder: Path, most_cells: int) -> None:
    os.environ["ANNDATA_ALLOW_WRITE_NULLABLE_STRINGS"] = "1"
    import anndata as ad

    cohort = ad.read_h5ad(file)
    folder.mkdir(parents=True)
    for number, cells in enumerate(cohort.obs.groupby("sample", observed=True).indices.values()):
        cells = cells[cohort.obsm["spatial"][cells, 0].argsort()[:most_cells]]
        cohort[cells].write_h5ad(folder / f"{number}.h5ad")


def peak_mb(process: psutil.Process) -> float:
    try:
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
    except (OSError, IndexError):  # It has just ended.
        return 0


def measure(sheet: Path, samples: int, workers: int, options: list[str]) -> Run:
    output = sheet.with_name(f"workers_{workers}")
    shutil.rmtree(output, ignore_errors=True)
    command = [sys.executable, "-m", "parcella", "cohort", str(sheet), "-o", str(output), "-q"]
    command += ["--outputs", "cells", f"--workers={workers}", f"--threads={workers}", *options]
    run, start = Run(0, 0, 0, 0), time.perf_counter()
    process = psutil.Popen(command)
    children: list[psutil.Process] = []
    while process.poll() is None:
        run.command_mb = max(run.command_mb, peak_mb(process))
        if len(children) <= workers:  # Python starts a resource tracker too.
            children = process.children()
        run.worker_mb = max(run.worker_mb, 0, *map(peak_mb, children))
        if not run.early_worker_mb and (output / f"work/labels/s{int(EARLY * samples)}").exists():
            run.early_worker_mb = run.worker_mb
        time.sleep(0.1)
    run.seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit("the cohort failed")
    return run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--cells", type=int, default=6500, help="the most in a sample")
    settings, options = parser.parse_known_args()

    if not (settings.folder / "inputs").exists():
        write_samples(settings.file, settings.folder / "inputs", settings.cells)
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
