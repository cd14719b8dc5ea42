"""Time and peak memory, of a process or of a call. Needs only the standard library and GNU time."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from bench import ROOT

Result = TypeVar("Result")
WATCH_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of all threads, in user and kernel mode.
    peak_mb: float  # The largest resident size, in MiB.


class CommandFailed(SystemExit):
    """Ends a benchmark with the command's last words, unless the benchmark scores failures."""


def measure_process(
    *command: object, cwd: Path | None = None, watch: Callable[[int], None] | None = None
) -> tuple[str, Cost]:
    """What a command prints, and its cost. `watch` is polled with the id of the command's parent.

    GNU time starts it, since a child of this process would inherit this process's peak.
    """
    with tempfile.TemporaryDirectory() as folder:
        usage, printed, errors = (Path(folder, name) for name in ("usage", "printed", "errors"))
        words = [str(word) for word in command]
        call = ["time", "--format=%U %S %M", f"--output={usage}", *words]
        start = time.perf_counter()
        with (
            printed.open("w") as stdout,
            errors.open("w") as stderr,
            subprocess.Popen(call, cwd=cwd, stdout=stdout, stderr=stderr) as process,
        ):
            while watch and process.poll() is None:
                watch(process.pid)
                time.sleep(WATCH_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            last_words = errors.read_text(errors="replace").strip()[-600:]
            raise CommandFailed(f"{' '.join(words)}: exit {process.returncode}: {last_words}")
        user, kernel, kibibytes = map(float, usage.read_text().split())
        return printed.read_text(), Cost(seconds, user + kernel, kibibytes / 1024)


def measure_call(work: Callable[..., Result], *args: Any, **kwargs: Any) -> tuple[Result, Cost]:
    """What a function returns, and its cost. The peak is that of this process so far."""
    start, cpu_start = time.perf_counter(), time.process_time()
    result = work(*args, **kwargs)
    return result, Cost(time.perf_counter() - start, time.process_time() - cpu_start, peak_mb())


def peak_mb(pid: int | None = None) -> float:
    """The peak so far of a running process, by default this one; 0 if it has ended."""
    try:
        status = Path(f"/proc/{pid or os.getpid()}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
    except (OSError, IndexError):
        return 0


def run_yardstick(module: str, *arguments: object, python: object = sys.executable) -> Any:
    """The JSON that a module of this package prints last, with its process's `peak_mb` added."""
    call = ["env", f"PYTHONPATH={ROOT}", python, "-m", f"bench.{module}", *arguments]
    printed, cost = measure_process(*call)
    return json.loads(printed.splitlines()[-1]) | {"peak_mb": cost.peak_mb}


def make_parser(description: str | None, *, runs_command: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # Some benchmarks pass the options that they do not know on.
    )
    if runs_command:
        parser.add_argument("--parcella", default="parcella", help="the command to measure")
    return parser


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(first: str, *numbers: str) -> None:
    print_row(first, *numbers)
    print("|---" + "|--:" * len(numbers) + "|")
