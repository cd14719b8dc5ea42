"""From an AnnData to the library's dataset."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._in_memory import InMemory
from parcella._options import for_library


def require(slot: Mapping[str, Any] | pd.DataFrame, key: str, where: str, argument: str) -> Any:
    """`slot[key]`, or an error that names what is there."""
    if key not in slot:
        present = ", ".join(map(repr, slot)) or "nothing"
        raise KeyError(f"adata.{where} has no {key!r}; it holds {present}. Set `{argument}`.")
    return slot[key]


def check_anndata(adata: object) -> None:
    if not isinstance(adata, AnnData):
        raise TypeError(
            f"the first argument is a {type(adata).__name__}, not an AnnData; "
            "`pc.read(path)` reads files and instruments' folders"
        )


def to_dataset(
    adata: AnnData,
    job: _core.Job,
    *,
    spatial_key: str | None = None,
    library_key: str | None = None,
    use_rep: str | None = None,
    layer: str | None = None,
    um_per_unit: float | None = None,
    obs_keys: Iterable[str | None] = (),
    obsm_keys: Iterable[str] = (),
) -> _core.Dataset:
    """A valid dataset that borrows the matrix where it already is float32."""
    columns, embeddings = [key for key in obs_keys if key], list(obsm_keys)
    is_column = use_rep not in adata.obsm and use_rep in adata.obs
    features = for_library({"use_rep": use_rep, "layer": layer}, [use_rep] * is_column)["use_rep"]
    slot, _, name = (features or "").partition("/")
    # A key that is absent is a KeyError, as in scanpy.
    for where, keys, argument in (
        ("obsm", [spatial_key], "spatial_key"),
        ("obs", [library_key], "library_key"),
        ("obs", columns, "the column's name"),
        ("obsm", embeddings, "the embedding's name"),
        (slot, [name], "layer" if layer else "use_rep"),
    ):
        for key in filter(None, keys):
            require(getattr(adata, where), key, where, argument)
    options = {
        "use_rep": features,
        "library_key": library_key,
        "coordinates": spatial_key and [f"obsm/{spatial_key}"],
        "um_per_unit": um_per_unit,
    }
    return _core.read_anndata(InMemory(adata), options, columns, embeddings, job)


def remember(adata: AnnData, **settings: Any) -> None:
    """Keep how the cells were read, so that plots and statistics need not be told again."""
    given = {name: value for name, value in settings.items() if value is not None}
    adata.uns.setdefault(_keys.UNS, {}).update(given)
