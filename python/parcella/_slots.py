"""Results in the slots that scanpy and squidpy read. What the user put there stays."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from parcella import _core, _keys
from parcella._in_memory import InMemory
from parcella._job import warn
from parcella._tables import to_categorical

_FINGERPRINTS = f"uns/{_keys.UNS}/written/slots"
_MARKER_COLUMNS = {
    "scores": "score",
    "pvals": "p_value",
    "pvals_adj": "p_adjusted",
    "logfoldchanges": "log2_fold_change",
}


def store_markers(adata: AnnData, key: str, markers: pd.DataFrame) -> None:
    """As `sc.tl.rank_genes_groups` does."""
    groups = {str(name): rows for name, rows in markers.groupby("domain", observed=True)}

    def records(column: str, dtype: Any) -> Any:
        columns = [rows[column].to_numpy(dtype) for rows in groups.values()]
        return np.rec.fromarrays(columns, dtype=[(name, dtype) for name in groups])

    def shares(column: str) -> pd.DataFrame:
        names = markers.astype({"feature": str, "domain": str})
        table = names.pivot(index="feature", columns="domain", values=column)
        return table.rename_axis(index=None, columns=None)

    entry = {name: records(column, np.float64) for name, column in _MARKER_COLUMNS.items()}
    entry |= {"names": records("feature", object)}
    if not any("/" in name for name in groups):  # An h5ad file allows none in a column's name.
        entry |= {"pts": shares("share_in"), "pts_rest": shares("share_out")}
    entry["params"] = {
        "groupby": key,
        "reference": "rest",
        "method": "wilcoxon",
        "use_raw": False,
        "corr_method": "benjamini-hochberg",
    }
    if not _offer(adata, "uns", "rank_genes_groups", entry):
        is_stored = _offer(adata, "uns", "parcella_markers", entry)
        hint = '; give scanpy\'s plots key="parcella_markers"' if is_stored else ""
        warn(f"uns['rank_genes_groups'] is not Parcella's, and stays{hint}")


def store_paga(adata: AnnData, key: str, paga: pd.DataFrame) -> None:
    """As `sc.tl.paga` does: with a node for each category, used or not."""
    column = pd.Categorical(adata.obs[key])
    nodes = pd.Categorical(column.categories, column.categories)
    names = pd.Index(to_categorical(pd.Series(nodes)).levels)

    def matrix(pairs: pd.DataFrame) -> Any:
        ends = tuple(names.get_indexer(pd.Index(pairs[end])) for end in ("domain_a", "domain_b"))
        return sparse.csr_matrix((pairs["connectivity"], ends), (len(names), len(names)))

    joined = paga[paga["connectivity"] > 0]
    entry = {
        "connectivities": matrix(joined) + matrix(joined).T,
        "connectivities_tree": matrix(joined[joined["in_tree"] == 1]),
        "groups": key,
    }
    if _offer(adata, "uns", "paga", entry):
        _offer(adata, "uns", f"{key}_sizes", column.value_counts().to_numpy())
    else:
        warn("uns['paga'] is not Parcella's, and stays; delete it first")


def store_graph(adata: AnnData, graph: _core.Graph) -> None:
    """As `sq.gr.spatial_neighbors` does. The user's own graph serves squidpy as well."""
    _, targets, offsets = graph.csr()
    weights = np.ones(len(targets), np.float32)
    matrix = sparse.csr_matrix((weights, targets, offsets.astype(np.int64)), (adata.n_obs,) * 2)
    _offer(adata, "obsp", "spatial_connectivities", matrix)


def _offer(adata: AnnData, slot: str, name: str, entry: Any) -> bool:
    """Write the entry unless one is there that Parcella did not write. False in that case."""
    elements = InMemory(adata)
    label = name.replace("/", "_")
    earlier = getattr(adata, slot).get(name)
    if earlier is not None and _fingerprint(earlier) != elements.find(f"{_FINGERPRINTS}/{label}"):
        return False
    if not (adata.is_view and adata.isbacked):  # Nothing can be written to that.
        elements.write(slot, name, entry)
        elements.write(_FINGERPRINTS, label, _fingerprint(entry))
    return True


def _fingerprint(entry: Any) -> str:
    """Of the entry's main numbers, since a file changes types and scanpy's plots add to it."""
    if isinstance(entry, Mapping):
        entry = entry.get("scores", entry.get("connectivities"))
    if sparse.issparse(entry):
        rows = entry.tocsr()
        parts = [rows.data, rows.indices, rows.indptr]
    elif isinstance(entry, np.ndarray):
        parts = [entry[name] for name in entry.dtype.names] if entry.dtype.names else [entry]
    else:
        return ""
    digest = hashlib.sha256()
    for part in parts:
        if part.dtype.kind in "biuf":
            digest.update(part.astype(np.float32).tobytes())
    return digest.hexdigest()[:16]
