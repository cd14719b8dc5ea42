"""A method's result in an AnnData."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._in_memory import InMemory
from parcella._job import running
from parcella._palette import palette
from parcella._reference import Reference
from parcella._tables import to_categorical, to_table


def run_notes(adata: AnnData, key: str) -> Mapping[str, Any]:
    """What the method that made `obs[key]` left in `uns`; nothing for labels from elsewhere."""
    notes = adata.uns.get(_keys.UNS, {}).get(_core.notes_key(key))
    return notes if isinstance(notes, Mapping) and "method" in notes else {}


def store(adata: AnnData, slot: str, name: str, values: Any, owner: str = "") -> None:
    """Write to `obs` or `obsm`, and keep what the user has under that name.

    What follows from the domains in `obs[owner]` is removed when they are replaced.
    """
    elements = InMemory(adata)
    with running() as job:
        _core.store(elements, slot, name, owner, lambda: elements.write(slot, name, values), job)


def store_columns(adata: AnnData, columns: pd.DataFrame, owner: str) -> None:
    for name, column in columns.items():
        store(adata, "obs", str(name), column.array, owner)


def stored_run(adata: AnnData, key: str) -> _core.RunRecord:
    notes = run_notes(adata, key)

    def entries(name: str) -> list[tuple[str, Any]]:
        # An h5ad file gives NumPy's types back.
        return [(k, np.asarray(value).tolist()) for k, value in notes.get(name, {}).items()]

    method, version = notes.get("method", ""), notes.get("version", _core.version)
    warnings = list(notes.get("warnings", ()))
    return _core.RunRecord(method, version, entries("settings"), entries("choices"), warnings)


def stored_result(adata: AnnData, key: str) -> _core.DomainResult:
    notes = run_notes(adata, key)
    result = _core.DomainResult()
    result.method = notes.get("method", "")
    result.domains = to_categorical(adata.obs[key])
    _core.check_domains(result.domains, key)
    result.tables = {k: to_table(v) for k, v in notes.items() if isinstance(v, pd.DataFrame)}
    if f"{key}_colors" in adata.uns:
        # They may have been chosen in scanpy since.
        _core.choose_colors(result, palette(adata, key=key))
    confidence = adata.obs.get(_keys.confidence_of(key))
    if pd.api.types.is_float_dtype(confidence):
        result.set_confidence(np.ascontiguousarray(confidence, np.float32))
    for name in adata.obsm.keys() & {f"X_{result.method}", *notes.get("embeddings", ())}:
        result.set_embedding(name, np.ascontiguousarray(adata.obsm[name], np.float32))
    return result


def store_reference(adata: AnnData, key: str, reference: Reference) -> None:
    """As bytes, so that the AnnData can still be written to a file."""
    adata.uns[_keys.UNS][_core.notes_key(key)].update(
        reference=np.frombuffer(reference.to_bytes(), np.uint8),
        fingerprint=_fingerprint(adata, key),
    )


def stored_reference(adata: AnnData, key: str) -> Reference | None:
    """The reference of the run that wrote `obs[key]`, unless that column has changed since."""
    run = run_notes(adata, key)
    if "reference" not in run or run["fingerprint"] != _fingerprint(adata, key):
        return None
    return Reference.from_bytes(run["reference"].tobytes())


def _fingerprint(adata: AnnData, key: str) -> str:
    return str(pd.util.hash_pandas_object(adata.obs[key]).sum())
