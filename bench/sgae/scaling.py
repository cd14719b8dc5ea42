"""Wall time and peak memory of `parcella sgae` as the cells grow, on simulated tissue."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path


def measure(call: list[str]) -> tuple[float, float]:
    """Seconds, and gigabytes at the peak. Linux counts the latter in KiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(call[0], call, os.environ), 0)
    if status:
        raise SystemExit(f"{' '.join(call)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parcella", default="parcella")
    parser.add_argument("--cells", type=int, nargs="+", default=[20_000, 200_000, 1_000_000])
    args = parser.parse_args()
    print(f"{'cells':>9}{'seconds':>9}{'ratio':>7}{'GB':>6}")
    times = []
    for cells in args.cells:
        with tempfile.TemporaryDirectory() as folder:
            source, out = str(Path(folder, "tissue.h5ad")), str(Path(folder, "out"))
            shape = f"--samples 1 --cells {cells} --values counts --features 60 --domains 7"
            simulate = [args.parcella, "simulate", "-o", source, "--quiet", *shape.split()]
            subprocess.run(simulate, check=True)
            seconds, memory = measure([args.parcella, "sgae", source, "-o", out, "-k7", "--quiet"])
        times.append(seconds)
        print(f"{cells:9}{seconds:9.1f}{seconds / times[0]:7.1f}{memory:6.2f}", flush=True)


if __name__ == "__main__":
    main()
