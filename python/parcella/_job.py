"""One call into the library: its settings, messages and warnings."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from parcella import _core


@contextlib.contextmanager
def running(n_threads: int | None = None, verbose: bool = False) -> Iterator[_core.Job]:
    """A job whose warnings become Python's once it is done."""
    job = _core.Job(n_threads or 0, _print_note if verbose else None)
    yield job
    for message in job.warnings:
        warn(_core.with_keywords(message))


def warn(message: str) -> None:
    """A warning that points at the first line outside this package."""
    level, frame = 1, sys._getframe()
    own = (str(Path(__file__).parent) + os.sep, contextlib.__file__)
    while frame.f_back and frame.f_code.co_filename.startswith(own):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def _print_note(message: str) -> None:
    print(_core.with_keywords(message), file=sys.stderr)
