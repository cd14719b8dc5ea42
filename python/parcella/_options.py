"""The keywords that functions share. The library's tables describe them."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar, cast, get_args

from parcella import _core

Function = TypeVar("Function", bound=Callable[..., Any])


class CellOptions(TypedDict, total=False):
    """Where the cells lie, and how to run."""

    spatial_key: str
    library_key: str | None
    um_per_unit: float | None
    n_threads: int | None
    verbose: bool


class GraphOptions(CellOptions, total=False):
    layout: Literal["auto", "cells", "hexagonal", "square", "volume"]
    max_edge: float | None


class ValueOptions(CellOptions, total=False):
    use_rep: str | None
    layer: str | None
    normalize: Literal["auto", "counts", "intensities", "none", "embedding", "cell-types"]


class GraphAndValueOptions(GraphOptions, ValueOptions):
    pass


class TissueOptions(GraphAndValueOptions, total=False):
    exclude: str | Sequence[str]
    min_counts: float
    n_top_genes: int
    n_components: int
    batch_key: str | None
    batch_correction: Literal["auto", "on", "off", "standardize"]
    seed: int


_PYTHON_ONLY = {
    "key": "The column of `obs` with the domains",
    "key_added": "The name to write under",
    "copy": "Return a copy instead of changing `adata`",
    "spatial_key": 'The coordinates in `obsm`; "spatial" by default, or CosMx\'s on the slide',
    "use_rep": "An embedding in `obsm`, or a column of cell types in `obs`, instead of `X`",
    "layer": "A layer to use instead of `X`",
    "min_cells": "The fewest cells that make an instance",
    "n_threads": "Threads to use; all by default. Results do not depend on it",
    "verbose": "Print each choice as it is made",
}

# What other tools, and the command line, call these arguments.
_OTHER_NAMES = {
    "k": "n_domains",
    "n_clusters": "n_domains",
    "sample_key": "library_key",
    "random_state": "seed",
    "n_jobs": "n_threads",
    "threads": "n_threads",
}


def keywords(command: str = "") -> Callable[[Function], Function]:
    """Refuse unknown keywords, and document the known ones from that command's table.

    The docstring's own "Parameters", which must come last, take precedence.
    """
    helps = _core.option_help("read") | _core.option_help("tissue") | _PYTHON_ONLY
    helps |= {k: v for k, v in _core.option_help(command).items() if k not in ("key", "use_rep")}

    def decorate(function: Function) -> Function:
        known = _keywords_of(function)
        text = inspect.getdoc(function) or ""
        if "\nParameters\n" not in text:
            text += "\n\nParameters\n----------"
        described = {name for line in text.splitlines() for name in line.split(", ")}
        for name in known:
            if name in helps and name not in described:
                text += f"\n{name}\n" + textwrap.indent(
                    textwrap.fill(helps[name] + ".", 90), " " * 4
                )

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            if unknown := sorted(given.keys() - known):
                meant = _OTHER_NAMES.get(unknown[0])
                hint = f"; here it is called {meant!r}" if meant in known else ""
                raise TypeError(f"unexpected keyword argument {unknown[0]!r}{hint}")
            return function(*arguments, **given)

        checked.__doc__ = text
        return cast(Function, checked)

    return decorate


def _keywords_of(function: Callable[..., Any]) -> list[str]:
    names: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        is_group = parameter.kind is parameter.VAR_KEYWORD
        names += get_args(parameter.annotation)[0].__annotations__ if is_group else [name]
    return names


def for_library(options: Mapping[str, Any], columns: Any = ()) -> dict[str, Any]:
    """The options less the `CellOptions`, with `use_rep` and `layer` as one place in an AnnData.

    A bare `use_rep` is an embedding unless it is among `columns`.
    """
    settings = {k: v for k, v in options.items() if k not in CellOptions.__annotations__}
    name, layer = settings.pop("use_rep", None), settings.pop("layer", None)
    if layer is not None and name not in (None, "X"):
        raise ValueError("give either `use_rep` or `layer`, not both")
    if layer is not None:
        name = f"layers/{layer}"
    elif name not in (None, "X", "raw") and not name.startswith(("obs/", "obsm/", "layers/")):
        name = f"{'obs' if name in columns else 'obsm'}/{name}"
    return settings | {"use_rep": name}


def as_names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
