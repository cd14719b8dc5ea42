"""Parcella's matrix product beside OpenBLAS, and its HDF5 decoder beside H5Dread.

Times are the least of several runs. BUILD is a configured build folder, as `make test` leaves it.
"""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ.pop("OPENBLAS_CORETYPE", None)  # OpenBLAS must choose its own best kernel.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import h5py
import numpy as np
from threadpoolctl import threadpool_info

from bench import ROOT
from bench.measuring import Cost, make_parser, measure_call, print_header, print_row

# Rows, depth and columns of the products that the methods spend their time on.
PRODUCTS = {
    "cells onto components": (100_000, 50, 20),
    "a mixture's densities": (100_000, 20, 160),
    "dense genes onto components": (10_000, 2000, 50),
    "SGAE's widest layer": (20_000, 128, 256),
    "square, for comparison": (1000, 1000, 1000),
}
FILTERS = {
    "gzip": {"compression": "gzip"},
    "gzip, shuffled": {"compression": "gzip", "shuffle": True},
    "LZF": {"compression": "lzf"},
    "none, in chunks": {"chunks": True},
}


def least(work: Callable[[], object], repeats: int) -> Cost:
    return Cost(*np.min([measure_call(work)[1] for _ in range(repeats)], axis=0))


def products(library: ctypes.CDLL) -> None:
    blas = next(pool for pool in threadpool_info() if pool["internal_api"] == "openblas")
    print(f"OpenBLAS {blas['version']}, {blas['architecture']} kernel; GFLOP per CPU second")
    print_header("Product", "Shape", "Parcella", "OpenBLAS", "Ratio")
    random = np.random.default_rng(0)
    for name, (rows, depth, cols) in PRODUCTS.items():
        a, b = random.random((rows, depth), "f4"), random.random((depth, cols), "f4")
        ours, theirs = np.zeros((2, rows, cols), "f4")
        works = (
            partial(library.product, a.ctypes, b.ctypes, ours.ctypes, rows, depth, cols),
            partial(np.matmul, a, b, out=theirs),
        )
        rates = [2e-9 * rows * depth * cols / least(work, 30).cpu_seconds for work in works]
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)
        print_row(name, f"{rows} x {depth} x {cols}", *map(round, rates), rates[0] / rates[1])


def chunks(library: ctypes.CDLL) -> None:
    random = np.random.default_rng(0)
    arrays = {
        "intensities": random.lognormal(4, 1, (250_000, 40)).round(2).astype("f4"),
        "sparse counts": random.geometric(0.6, 10_000_000).astype("f4"),
        "their columns": np.sort(random.integers(0, 5000, (20_000, 500), "i4")).ravel(),
    }
    threads = len(os.sched_getaffinity(0))
    print("Milliseconds for 10 million values: of CPU, but elapsed in the last two columns")
    print_header("Values, filter", "H5Dread", "One thread", "Ratio", f"{threads} threads", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = os.fsencode(Path(folder, "values.h5"))
        for kind, values in arrays.items():
            for name, settings in FILTERS.items():
                with h5py.File(path, "w") as file:
                    file.create_dataset("values", data=values, **settings)
                ours, theirs = np.zeros((2, *values.shape), "f4")
                stock = least(partial(library.read_with_library, path, theirs.ctypes), 3)
                decode = partial(library.read_with_decoder, path, ours.ctypes)
                one, several = (least(partial(decode, count), 3) for count in (1, threads))
                if not (np.array_equal(ours, values) and np.array_equal(theirs, values)):
                    raise SystemExit(f"{kind}, {name}: other values were read than written")
                print_row(
                    f"{kind}, {name}",
                    round(1000 * stock.cpu_seconds),
                    *(round(1000 * one.cpu_seconds), stock.cpu_seconds / one.cpu_seconds),
                    *(round(1000 * several.seconds), stock.seconds / several.seconds),
                )


def main() -> None:
    parts = {"products": products, "chunks": chunks}
    parser = make_parser(__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    settings = parser.parse_args()
    subprocess.run(["cmake", "--build", settings.build, "-t", "parcella_bench"], check=True)
    library = ctypes.CDLL(settings.build.absolute() / "libparcella_bench.so")
    for name in settings.parts:
        parts[name](library)


if __name__ == "__main__":
    main()
