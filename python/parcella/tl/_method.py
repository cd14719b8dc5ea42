"""What the functions that find domains share."""

from collections.abc import Mapping
from typing import Any

from anndata import AnnData

from parcella import _core
from parcella._anndata import remember
from parcella._in_memory import InMemory
from parcella._job import running
from parcella._reference import Reference
from parcella._results import store_reference
from parcella._study import all_columns, library_settings, read_cells


def run_method(method: _core.Method, arguments: Mapping[str, Any]) -> AnnData | None:
    """Run `method` and store its result. `arguments` are those of the public function."""
    options = {**arguments, **arguments["options"]}
    del options["options"]
    adata, key_added, copy = (options.pop(name) for name in ("adata", "key_added", "copy"))
    settings = library_settings(adata, options)
    run = _core.Run(method, settings)
    if adata.isbacked and (copy or adata.is_view):
        raise ValueError(
            "a backed AnnData cannot be copied, and a part of one cannot take results; "
            "load it with `adata.to_memory()`"
        )
    with running(options.get("n_threads"), options.get("verbose", False)) as job:
        columns = [*run.columns, *(all_columns(adata) if run.needs_all_columns else [])]
        dataset = read_cells(adata, job, options, settings["use_rep"], columns, run.embeddings)
        result = run.find_domains(dataset, job)
        own = result.has_own_reference and run.reference(dataset, result, job)
        target = adata.copy() if copy else adata
        sample_key = options.get("library_key") or ""
        _core.store_result(InMemory(target), dataset, sample_key, result, key_added, job)
    remember(target, spatial_key=options.get("spatial_key"), um_per_unit=options.get("um_per_unit"))
    if own:
        store_reference(target, key_added, Reference(own))
    return target if copy else None
