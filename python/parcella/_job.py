"""One call into the library: its settings, messages and warnings."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from parcella import _core

Options = TypeVar("Options")


def configure(options: Options, **settings: Any) -> Options:
    """Set what is not None, which leaves every default to the library."""
    for name, value in settings.items():
        if value is None:
            continue
        try:
            setattr(options, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return options


@contextmanager
def running(n_threads: int | None = None, verbose: bool = False) -> Iterator[_core.Job]:
    """A job whose warnings become Python's once it is done."""
    job = _core.Job(n_threads or 0, _print_note if verbose else None)
    yield job
    for message in job.warnings:
        warnings.warn(message, stacklevel=_callers_level())


def _print_note(message: str) -> None:
    print(message, file=sys.stderr)


def _callers_level() -> int:
    """The stack level, seen from `running`, of the first frame outside this package."""
    level, frame = 3, sys._getframe(3)
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parent):
        level, frame = level + 1, frame.f_back
    return level
