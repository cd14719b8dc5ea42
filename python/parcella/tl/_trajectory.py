"""The order of the domains in an embedding."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._options import (
    TissueOptions,
    keywords,
)
from parcella._results import run_notes, store
from parcella._slots import store_paga
from parcella._study import library_settings, studying
from parcella._tables import to_frame


class Trajectory(NamedTuple):
    paga: pd.DataFrame
    """Each pair of domains, its connectivity, and whether the tree joins it."""
    groups: pd.DataFrame
    """Pseudotime by group, with ANOVA F-scores. Empty without a root."""


@keywords("describe")
def trajectory(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    root: str | int | None = None,
    root_cell: str | None = None,
    group_key: str | None = None,
    n_neighbors: int | None = None,
    **options: Unpack[TissueOptions],
) -> Trajectory:
    """PAGA and, given a root, diffusion pseudotime, which goes to `obs["pseudotime"]`.

    Works on `obsm[use_rep]`; by default on SGAE's embedding if SGAE found the domains, and else on
    the features that the methods cluster. PAGA also goes to `uns["paga"]`, for `sc.pl.paga`, unless
    that is your own.
    """
    settings = {
        "root": root,
        "root_cell": root_cell,
        "group_key": group_key,
        "n_neighbors": n_neighbors,
    }
    with _with_embedding(adata, key, options, group_key) as (study, name):
        found = study.trajectory(name, settings)
    if (times := found.pseudotime()).size:
        store(adata, "obs", _core.added_key(key, "pseudotime"), times, key)
    paga = to_frame(found.paga)
    store_paga(adata, key, paga)
    return Trajectory(paga, to_frame(found.groups))


@keywords("describe")
def umap(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    key_added: str = "X_umap",
    **options: Unpack[TissueOptions],
) -> None:
    """Write to `obsm[key_added]` scanpy's UMAP of the embedding that `trajectory` uses."""
    try:
        import scanpy
    except ImportError:
        raise ImportError("UMAP needs scanpy; install it with `pip install scanpy`") from None
    with _with_embedding(adata, key, options) as (study, name):
        cells, seed = AnnData(study.embedding(name)), study.seed
    scanpy.pp.neighbors(cells, use_rep="X", random_state=seed)
    scanpy.tl.umap(cells, random_state=seed)
    store(adata, "obsm", key_added, cells.obsm["X_umap"])


@contextmanager
def _with_embedding(
    adata: AnnData, key: str, options: TissueOptions, group_key: str | None = None
) -> Iterator[tuple[_core.Study, str]]:
    """The study with all that its embedding may be made from, and the name of one that is given."""
    given = library_settings(adata, options)["use_rep"] or ""
    run = run_notes(adata, key).get("settings", {})
    place = given or run.get("features", "")
    slot, _, name = place.partition("/")
    columns = [
        group_key,
        options.get("batch_key", run.get("batch_key")),
        name if slot == "obs" else None,
    ]
    embeddings = [name] if slot == "obsm" else []
    with studying(adata, key, options, "measurements", columns, embeddings) as study:
        yield study, name if given and embeddings else ""
