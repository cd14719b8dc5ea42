"""What the functions that find domains share."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar, Unpack, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import check_anndata, remember, run_notes, store_result, to_dataset
from parcella._job import configure, running
from parcella._reference import Reference

Function = TypeVar("Function", bound=Callable[..., Any])
Method = Callable[[_core.Dataset, _core.TissueOptions, _core.Job], _core.DomainResult]


class InputOptions(TypedDict, total=False):
    spatial_key: str
    library_key: str | None
    use_rep: str | None
    layer: str | None
    um_per_unit: float | None
    normalize: Literal["auto", "counts", "intensities", "none", "embedding", "cell-types"]
    exclude: str | Sequence[str]
    min_counts: float
    n_top_genes: int
    n_components: int
    batch_key: str | None
    batch_correction: Literal["auto", "on", "off", "standardize"]
    layout: Literal["auto", "cells", "hexagonal", "square", "volume"]
    max_edge: float | None
    seed: int
    n_threads: int | None
    verbose: bool


_INPUT_OPTIONS_DOC = """
    Other Parameters
    ----------------
    spatial_key
        The coordinates in `obsm`; "spatial" by default, or CosMx's positions on the slide.
    library_key
        The column of `obs` that tells samples apart; "sample" where there is one. A function that
        finds domains keeps this, `spatial_key` and `um_per_unit` in `uns` for later calls.
    use_rep, layer
        Use an embedding in `obsm`, a column of cell types in `obs`, or a layer, instead of `X`.
    um_per_unit
        Micrometres per coordinate unit.
    normalize
        What the values are; told from them by default. "none" means already normalised.
    exclude
        Features to leave out; `*` and `?` are wildcards.
    min_counts
        Cells with fewer counts stay unassigned.
    n_top_genes, n_components
        How many variable genes and principal components to use.
    batch_key, batch_correction
        The column of batches (by default the samples), and whether to correct for them.
    layout, max_edge
        How cells lie, and the longest spatial edge. Both come from the data by default.
    seed, n_threads
        One seed gives one result, whatever the number of threads.
    verbose
        Print each choice as it is made.
"""

# What other tools, and the command line, call these arguments.
_OTHER_NAMES = {
    "k": "n_domains",
    "n_clusters": "n_domains",
    "sample_key": "library_key",
    "random_state": "seed",
    "n_jobs": "n_threads",
    "threads": "n_threads",
}


def documents_input_options(function: Function) -> Function:
    function.__doc__ = (function.__doc__ or "").rstrip(" ") + _INPUT_OPTIONS_DOC
    return function


def domain_counts(n_domains: int | Sequence[int] | None) -> list[int] | None:
    if n_domains is None:
        return None
    try:
        return [operator.index(count) for count in np.atleast_1d(n_domains)]
    except TypeError:
        raise TypeError(f"a number of domains is an int or several, not {n_domains!r}") from None


def prepare_input(
    adata: AnnData,
    job: _core.Job,
    options: InputOptions,
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
) -> tuple[_core.Dataset, _core.TissueOptions]:
    if unknown := sorted(options.keys() - InputOptions.__annotations__.keys()):
        meant = _OTHER_NAMES.get(unknown[0])
        hint = f"; here it is called {meant!r}" if meant else ""
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}{hint}")
    if isinstance(excluded := options.get("exclude"), str):
        options = {**options, "exclude": [excluded]}
    dataset = to_dataset(
        adata,
        job,
        spatial_key=options.get("spatial_key"),
        library_key=options.get("library_key"),
        use_rep=options.get("use_rep"),
        layer=options.get("layer"),
        um_per_unit=options.get("um_per_unit"),
        obs_keys=[options.get("batch_key"), *obs_keys],
        obsm_keys=obsm_keys,
    )
    tissue = configure(_core.TissueOptions(), seed=options.get("seed"))
    for part in (tissue.features, tissue.spatial):
        configure(part, **{name: value for name, value in options.items() if hasattr(part, name)})
    return dataset, tissue


def run_method(
    adata: AnnData,
    method: Method,
    key_added: str,
    copy: bool,
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
    **options: Unpack[InputOptions],
) -> AnnData | None:
    """Run `method` and store its result. `obs_keys` and `obsm_keys` name what else it reads."""
    check_anndata(adata)
    if adata.isbacked and (copy or adata.is_view):
        raise ValueError(
            "a backed AnnData cannot be copied, and a part of one cannot take results; "
            "load it with `adata.to_memory()`"
        )
    with running(options.get("n_threads"), options.get("verbose", False)) as job:
        dataset, tissue = prepare_input(adata, job, options, obs_keys, obsm_keys)
        result = method(dataset, tissue, job)
        own = result.has_own_reference and _core.reference_of(dataset, result, tissue, job)
    target = adata.copy() if copy else adata
    store_result(target, result, job, key_added)
    remember(
        target,
        sample_key=options.get("library_key"),
        spatial_key=options.get("spatial_key"),
        um_per_unit=options.get("um_per_unit"),
    )
    # An embedding of one dataset would make a reference that suits no other.
    if kept := _inheritable(options, with_values=options.get("use_rep") in (None, "X")):
        target.uns[_keys.UNS][key_added]["options"] = kept
    if own:
        # As bytes, so that the AnnData can still be written to a file.
        target.uns[_keys.UNS][key_added].update(
            reference=np.frombuffer(Reference(own).to_bytes(), np.uint8),
            fingerprint=_fingerprint(target, key_added),
        )
    return target if copy else None


def following_run(adata: AnnData, key: str, options: InputOptions) -> InputOptions:
    """The options, with those that are not given as in the run that wrote `obs[key]`."""
    names_values = "layer" in options or "use_rep" in options
    kept = _inheritable(run_notes(adata, key).get("options", {}), with_values=not names_values)
    return cast(InputOptions, {**kept, **options})


def _inheritable(options: Mapping[str, Any], with_values: bool) -> dict[str, Any]:
    """What a reference follows a run in, as plain numbers, texts and lists."""
    names = ["layout", "max_edge", "seed"]
    if with_values:
        names += ["layer", "normalize", "exclude", "min_counts", "n_top_genes"]
    given = [name for name in names if options.get(name) is not None]
    return {name: np.asarray(options[name]).tolist() for name in given}


def stored_reference(adata: AnnData, key: str) -> Reference | None:
    """The reference of the run that wrote `obs[key]`, unless that column has changed since."""
    run = run_notes(adata, key)
    if "reference" not in run or run["fingerprint"] != _fingerprint(adata, key):
        return None
    return Reference.from_bytes(run["reference"].tobytes())


def _fingerprint(adata: AnnData, key: str) -> str:
    return str(pd.util.hash_pandas_object(adata.obs[key]).sum())
