"""Tissue domains in spatial omics data."""

# The command line imports this package too, so nothing heavy is imported until it is used.
import importlib

from parcella._core import version as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from parcella import pl as pl
    from parcella import tl as tl
    from parcella._cohort import cohort as cohort
    from parcella._example import example as example
    from parcella._read import read as read
    from parcella._reference import Reference as Reference
    from parcella._report import report as report
    from parcella._simulate import simulate as simulate
    from parcella._view import view as view

# Each public name, and the module that defines it; None for a subpackage.
_HOMES: dict[str, str | None] = {
    "Reference": "_reference",
    "cohort": "_cohort",
    "example": "_example",
    "pl": None,
    "report": "_report",
    "read": "_read",
    "simulate": "_simulate",
    "tl": None,
    "view": "_view",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'parcella' has no attribute {name!r}")
    if home := _HOMES[name]:
        return getattr(importlib.import_module(f"parcella.{home}"), name)
    return importlib.import_module(f"parcella.{name}")


def __dir__() -> list[str]:
    return __all__
