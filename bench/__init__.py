"""The benchmarks. Run one from the repository's root, as `python -m bench.NAME`."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The public data that the benchmarks and some tests read. docs/benchmarks.md describes it.
DATA = Path(os.environ.get("PARCELLA_BENCHMARK_DATA") or ROOT.parent / "shared/data").absolute()
