"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The shared tools write string arrays that anndata 0.12 takes only on request.
os.environ["ANNDATA_ALLOW_WRITE_NULLABLE_STRINGS"] = "1"


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=SHARED, help="the data and tools")
    parser.add_argument("--parcella", default="parcella", help="the command to measure")
    parser.add_argument("--cache", type=Path, default=Path("build/bench"), help="for large inputs")
    return parser


def measure(*command: object) -> Cost:
    """A whole process. GNU time starts it, since a child of this one would inherit its peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        call = ["/usr/bin/time", "-f", "%M", "-o", report.name, *map(str, command)]
        start = time.perf_counter()
        subprocess.run(call, check=True, stdout=subprocess.DEVNULL)
        return Cost(time.perf_counter() - start, int(report.read()) / 1024)


def large_input(settings: argparse.Namespace, kind: str, size: int) -> Path:
    path = Path(settings.cache, f"{kind}_{size}.h5ad")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        tool = settings.shared / "tools/make_cohort.py"
        subprocess.run([sys.executable, tool, kind, str(size), path], check=True)
    return path


def yardstick(settings: argparse.Namespace, path: Path, resolution: float) -> Any:
    tool = settings.shared / "tools/yardstick.py"
    call = [sys.executable, tool, path, "--resolution", str(resolution)]
    return json.loads(subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout)


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
