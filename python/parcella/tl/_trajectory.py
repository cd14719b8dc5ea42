"""The order of the domains in an embedding."""

from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from parcella import _core, _keys
from parcella._anndata import require, run_notes
from parcella._job import configure
from parcella._keys import added_key
from parcella._tables import to_frame
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._study import studying


class Trajectory(NamedTuple):
    paga: pd.DataFrame
    """Each pair of domains, its connectivity, and whether the tree joins it."""
    groups: pd.DataFrame
    """Pseudotime by group, with ANOVA F-scores. Empty without a root."""


@documents_input_options
def trajectory(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    root: str | int | None = None,
    root_cell: str | None = None,
    group_key: str | None = None,
    n_neighbors: int | None = None,
    **options: Unpack[InputOptions],
) -> Trajectory:
    """PAGA and, given a root, diffusion pseudotime, which goes to `obs["pseudotime"]`.

    Works on `obsm[use_rep]`; by default on SGAE's embedding if SGAE found the domains, and else on
    the features that the methods cluster.

    Parameters
    ----------
    root, root_cell
        Start at the far end of this domain, or at this cell ("SAMPLE/ID" where ids repeat).
    group_key
        The column to score pseudotime by; the domains by default.
    n_neighbors
        The size of a neighbourhood, the cell included.
    """
    settings = configure(
        _core.TrajectoryOptions(),
        root=None if root is None else str(root),
        root_cell=root_cell,
        group_key=group_key,
        n_neighbors=n_neighbors,
        seed=options.get("seed"),
    )
    embedding = _embedding(adata, key, options)
    with studying(adata, key, options, [group_key]) as study:
        found = study.trajectory(embedding, settings)
    if (times := found.pseudotime()).size:
        adata.obs[added_key(key, "pseudotime")] = times
    return Trajectory(to_frame(found.paga), to_frame(found.groups))


@documents_input_options
def umap(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    key_added: str = "X_umap",
    **options: Unpack[InputOptions],
) -> None:
    """Write to `obsm[key_added]` scanpy's UMAP of the embedding that `trajectory` uses."""
    try:
        import scanpy
    except ImportError:
        raise ImportError("UMAP needs scanpy; install it with `pip install scanpy`") from None
    cells = AnnData(_embedding(adata, key, options))
    seed = options.get("seed", _core.TrajectoryOptions().seed)
    scanpy.pp.neighbors(cells, use_rep="X", random_state=seed)
    scanpy.tl.umap(cells, random_state=seed)
    adata.obsm[key_added] = cells.obsm["X_umap"]


def _embedding(adata: AnnData, key: str, options: InputOptions) -> NDArray[np.float32]:
    name = options.get("use_rep") or ""
    method = run_notes(adata, key).get("method")
    if not name and not options.get("layer") and f"X_{method}" in adata.obsm:
        name = f"X_{method}"
    if name.startswith("obsm/") or name in adata.obsm:
        embedding = require(adata.obsm, name.removeprefix("obsm/"), "obsm", "use_rep")
        return np.ascontiguousarray(embedding, dtype=np.float32)
    with studying(adata, key, options, needs_values=True) as study:
        return study.features()
