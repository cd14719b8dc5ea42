"""Run the peers on every section that has no cached result. Needs install.sh's environment."""

import multiprocessing
import os
import tempfile
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np

from bench.measuring import measure_call, peak_mb
from bench.peers.recipes import PEERS, as_input
from bench.peers.sections import (
    SETS,
    Section,
    accuracy,
    argument_parser,
    blinded_sections,
    result_path,
    save,
)


def in_child(start: str, function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        return pool.submit(function, *arguments).result()


def warm_up(peer: str) -> None:
    """Import the peer and compile its just-in-time code, on made-up counts and components."""
    random = np.random.default_rng(0)
    spatial = random.uniform(0, 1000, (200, 2))
    means = random.gamma(1, 1, (2, 2100))[(spatial[:, 0] > 500).astype(int)]
    counts = ad.AnnData(random.poisson(means), obsm={"spatial": spatial})
    components = counts[:, :0].copy()
    components.obsm["X_pca"] = random.normal(means[:, :50])
    with redirect_stdout(StringIO()):
        PEERS[peer](as_input(counts), 2, "cells")
        PEERS[peer](as_input(components), 2, "hexagon")


def measure(peer: str, section: Section) -> dict[str, float]:
    idle = peak_mb()
    data = as_input(ad.read_h5ad(section.path))
    np.random.seed(100)  # BANKSY and SpaGCN draw from the global generator
    with redirect_stdout(StringIO()):
        labels, cost = measure_call(PEERS[peer], data, section.k, SETS[section.set])
    return accuracy(section, np.asarray(labels).astype(str)) | cost._asdict() | {"idle_mb": idle}


def run_peer(peer: str, sections: list[Section], results: Path) -> None:
    warnings.simplefilter("ignore")
    warm_up(peer)
    for section in sections:
        try:  # a fork keeps the warm-up and has a peak memory of its own
            outcome = in_child("fork", measure, peer, section)
        except Exception as error:
            traceback.print_exc()
            outcome = {"error": repr(error)}
        save(results, peer, section, outcome)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"  # read when each peer's process starts
    with tempfile.TemporaryDirectory() as scratch:
        sections = list(blinded_sections(args.sets, Path(scratch)))
        for peer in args.peers:
            missing = [s for s in sections if not result_path(args.results, peer, s).exists()]
            if missing:
                in_child("spawn", run_peer, peer, missing, args.results)


if __name__ == "__main__":
    main()
