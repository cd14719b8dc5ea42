"""An AnnData as the library's input: cells for a method, or cells with their domains."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from anndata import AnnData

from parcella import _core
from parcella._anndata import check_anndata, require, to_dataset
from parcella._job import running
from parcella._options import for_library
from parcella._results import run_notes, stored_result, stored_run

Need = Literal["nothing", "measurements", "anything", "run-features"]


def library_settings(adata: AnnData, options: Mapping[str, Any]) -> dict[str, Any]:
    check_anndata(adata)
    return for_library(options, set(adata.obs).difference(adata.obsm))


def read_cells(
    adata: AnnData,
    job: _core.Job,
    options: Mapping[str, Any],
    features: str | None,
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
) -> _core.Dataset:
    """`features` is a place as the library names it, such as "layers/counts"."""
    is_layer = bool(features and features.startswith("layers/"))
    return to_dataset(
        adata,
        job,
        spatial_key=options.get("spatial_key"),
        library_key=options.get("library_key"),
        use_rep=None if is_layer else features or None,
        layer=str(features).removeprefix("layers/") if is_layer else None,
        um_per_unit=options.get("um_per_unit"),
        obs_keys=obs_keys,
        obsm_keys=obsm_keys,
    )


def all_columns(adata: AnnData) -> list[str]:
    return [name for name in adata.obs if isinstance(name, str)]


def cell_type_columns(adata: AnnData, key: str, named: str | None) -> list[str]:
    """The columns among which the library looks for the cell types."""
    check_anndata(adata)
    if named:
        return [named]
    used = run_notes(adata, key).get("settings", {}).get("features")
    return [n for n in all_columns(adata) if f"obs/{n}" == used or _core.cell_type_likeness(n)]


@contextmanager
def studying(
    adata: AnnData,
    key: str,
    options: Mapping[str, Any],
    need: Need = "nothing",
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
    levels: _core.Table | None = None,
) -> Iterator[_core.Study]:
    """The cells with the domains in `obs[key]`. The other keys name what else is to be read."""
    settings = library_settings(adata, options)
    require(adata.obs, key, "obs", "key")
    result = stored_result(adata, key)
    if levels is not None:
        result.columns = levels

    def load(features: str | None) -> _core.Dataset:
        is_bare = features is None or (not features and (adata.X is None or adata.n_vars == 0))
        # The labels stand in for a matrix that is not needed, and may be large or missing.
        place = f"obs/{key}" if is_bare else features
        dataset = read_cells(adata, job, options, place, obs_keys, obsm_keys)
        if is_bare:
            dataset.drop_values()
        return dataset

    with running(options.get("n_threads"), options.get("verbose", False)) as job:
        yield _core.Study(stored_run(adata, key), result, load, need, settings, job)
