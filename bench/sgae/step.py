"""Time one SGAE training step on all cells, in Parcella and in PyTorch, on the same cores."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from anndata import AnnData
from scipy.spatial import Delaunay

import parcella as pc
from bench.measuring import make_parser, run_yardstick

WIDTHS = np.array([50, 128, 256, 20])


def flop_per_cell() -> int:
    """In the layers' dense products alone. The two views need no gradient for their input."""
    weights = WIDTHS[:-1] * WIDTHS[1:]
    return int(2 * (3 * 3 * weights.sum() - 2 * weights[0]))


def peak_flop_rate() -> float:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("peak.c"), Path(folder, "peak")
        subprocess.run(
            ["cc", "-O3", "-march=native", "-fopenmp", source, "-o", program], check=True
        )
        return float(subprocess.check_output([program]))


def parcella_step(positions: np.ndarray, features: np.ndarray, steps: int, threads: int) -> float:
    """The difference of two runs, which leaves out allocation as PyTorch's warm-up does."""

    def seconds(count: int) -> float:
        adata = AnnData(obsm={"spatial": positions, "input": features})
        pc.tl.sgae(
            adata,
            n_domains=1,
            use_rep="input",
            variant="paper",
            cross_weight=1,
            model={"steps": count, "tolerance": 0, "batch_cells": len(positions)},
            n_threads=threads,
        )
        return float(adata.uns["parcella"]["domain"]["seconds"]["pretraining"])

    seconds(1)
    return (seconds(2 + steps) - seconds(2)) / steps


def torch_step(
    python: Path, positions: np.ndarray, features: np.ndarray, steps: int, threads: int
) -> float:
    triangles = Delaunay(positions).simplices
    sides = np.vstack([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [0, 2]]])
    edges = np.unique(np.sort(sides), axis=0).T.astype(np.int64)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.npz")
        np.savez(path, features=features, edges=np.ascontiguousarray(edges))
        return run_yardstick("sgae.torch_step", path, threads, steps, python=python)["seconds"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("torch_python", type=Path, help="a Python that has PyTorch")
    parser.add_argument("--cells", type=int, nargs="+", default=[4000, 100_000])
    args = parser.parse_args()
    threads = len(os.sched_getaffinity(0))
    peak = peak_flop_rate()
    print(f"{threads} threads, peak {peak / 1e9:.0f} GFLOP/s")
    print(
        f"{'cells':>8}{'Parcella ms':>13}{'PyTorch ms':>12}{'ratio':>7}{'GFLOP/s':>9}{'of peak':>9}"
    )
    for cells in args.cells:
        random = np.random.default_rng(0)
        positions = random.random((cells, 2)) * np.sqrt(cells)
        # Strips keep neighbours close in memory for PyTorch too.
        positions = positions[np.lexsort((positions[:, 0], positions[:, 1] // 8))]
        features = random.standard_normal((cells, WIDTHS[0]), np.float32)
        steps = max(6, 400_000 // cells)
        ours = parcella_step(positions, features, steps, threads)
        theirs = torch_step(args.torch_python, positions, features, steps, threads)
        rate = cells * flop_per_cell() / ours
        print(
            f"{cells:8}{ours * 1e3:13.1f}{theirs * 1e3:12.1f}{theirs / ours:7.1f}"
            f"{rate / 1e9:9.0f}{rate / peak:9.0%}"
        )


if __name__ == "__main__":
    main()
