"""The domains' colours."""

import re
from typing import Any

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import require
from parcella._tables import to_categorical


def palette(adata: AnnData, *, key: str = _keys.DOMAIN) -> dict[str, str]:
    """Each domain's colour: that in `uns[f"{key}_colors"]`, as for scanpy, or else Parcella's."""
    column = require(adata.obs, key, "obs", "key")
    stored = adata.uns.get(f"{key}_colors", ())
    # The stored colours have a place for every category, used or not.
    categories = pd.Categorical(column).categories
    names = to_categorical(pd.Series(pd.Categorical(categories, categories))).levels
    if len(stored) < len(names):
        return dict(zip(names, _core.domain_colors(names), strict=True))
    return {name: as_hex(color) for name, color in zip(names, stored, strict=False)}


def as_hex(color: Any) -> str:
    if isinstance(color, str) and re.fullmatch("#[0-9a-f]{6}", color):
        return str(color)  # Matplotlib is slow to import.
    from matplotlib.colors import to_hex

    return to_hex(color)


def colors_of(study: _core.Study, adata: AnnData, key: str) -> list[str]:
    """In the order of the study's domains."""
    colors = palette(adata, key=key)
    return [colors[name] for name in study.domains.levels]
