"""Time and memory of `parcella partition` on files from make_cohort.py, beside a baseline.

Files of cells are timed beside yardstick.py, and files of bins beside scanpy's PCA followed by
squidpy's CellCharter flavour, for which --python must name an environment that has squidpy.
Needs GNU time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata as ad
import pandas as pd
from sklearn.metrics import adjusted_rand_score

SHARED = Path(__file__).resolve().parents[3] / "shared"


def run_parcella(program: str, source: Path, k: int, has_truth: bool) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        out, usage = Path(scratch, "out"), Path(scratch, "usage")
        call = [program, "partition", source, "-o", out, "-k", k, "--outputs", "cells", "--quiet"]
        start = time.perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", usage, *map(str, call)], check=True)
        seconds = time.perf_counter() - start
        peak, size = int(usage.read_text()) * 1024 / 1e6, source.stat().st_size / 1e6
        print(f"{source.name} ({size:.0f} MB): {seconds:.2f} s, peak {peak:.0f} MB")
        stages = json.loads((out / "run.json").read_text())["seconds"]
        print("  " + ", ".join(f"{name} {spent:.2f}" for name, spent in stages.items()), flush=True)
        if has_truth:
            truth = ad.read_h5ad(source, backed="r").obs["truth"]
            found = pd.read_csv(out / "cells.csv", usecols=["domain"])["domain"].fillna(0)
            print(f"  ARI {adjusted_rand_score(truth.cat.codes, found):.3f}", flush=True)
    return seconds


def run_baseline(args: argparse.Namespace, source: Path) -> float:
    if args.kind == "bins":
        call = [Path(__file__).with_name("squidpy_bins.py"), source]
    else:
        resolution = 4 / ad.read_h5ad(source, backed="r").n_obs
        call = [args.data / "tools/yardstick.py", source, "--resolution", resolution]
    output = subprocess.check_output([args.python, *map(str, call)], text=True)
    return float(json.loads(output.splitlines()[-1])["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["cells", "bins"])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--alone", action="store_true", help="leave out the baseline")
    parser.add_argument("--parcella", default="parcella")
    parser.add_argument("--python", default=sys.executable, help="for the baseline")
    parser.add_argument("--data", type=Path, default=SHARED, help="default: ../shared")
    args = parser.parse_args()
    is_bins = args.kind == "bins"
    for source in args.files:
        ours = run_parcella(args.parcella, source, 7 if is_bins else 6, is_bins)
        if not args.alone:
            theirs = run_baseline(args, source)
            print(f"  baseline {theirs:.1f} s: {theirs / ours:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
