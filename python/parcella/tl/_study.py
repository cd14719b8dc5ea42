"""What the functions that analyse domains share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique

from parcella import _core
from parcella._anndata import require
from parcella._job import running
from parcella._tables import to_categorical
from parcella.tl._method import InputOptions, prepare_input


@contextmanager
def reading(
    adata: AnnData,
    key: str,
    options: InputOptions,
    obs_keys: Iterable[str | None] = (),
    needs_values: bool = False,
) -> Iterator[tuple[_core.Dataset, _core.TissueOptions, _core.Job, _core.Categorical]]:
    """The cells with the domains in `obs[key]`. `obs_keys` names the other columns to be read."""
    domains = to_categorical(require(adata.obs, key, "obs", "key"))
    _core.check_domains(domains, key)
    if not needs_values:  # The labels stand in for the matrix, which may be large or missing.
        options = {**options, "use_rep": f"obs/{key}", "layer": None}
    with running(options.get("n_threads"), options.get("verbose", False)) as job:
        dataset, tissue = prepare_input(adata, job, options, obs_keys)
        dataset.feature_names = make_index_unique(pd.Index(dataset.feature_names)).to_list()
        yield dataset, tissue, job, domains


@contextmanager
def studying(
    adata: AnnData,
    key: str,
    options: InputOptions,
    obs_keys: Iterable[str | None] = (),
    needs_values: bool = False,
) -> Iterator[_core.Study]:
    """What `reading` gives, as one object."""
    with reading(adata, key, options, obs_keys, needs_values) as parts:
        yield _core.Study(*parts)


def has_values(adata: AnnData, options: InputOptions) -> bool:
    """Whether there is anything to describe the domains by."""
    has_matrix = adata.X is not None and adata.n_vars > 0
    return has_matrix or bool(options.get("layer") or options.get("use_rep"))


def as_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
