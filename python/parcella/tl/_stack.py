"""Domains in three dimensions."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._options import (
    CellOptions,
    GraphOptions,
    keywords,
)
from parcella._results import store
from parcella._study import studying
from parcella._tables import to_frame


@keywords("describe")
def register_sections(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    sections: Sequence[str] | None = None,
    spacing: float | None = None,
    flips: bool | None = None,
    key_added: str = "spatial_registered",
    **options: Unpack[CellOptions],
) -> pd.DataFrame:
    """Turn and shift serial sections so that their domains line up.

    Writes x, y and z to `obsm[key_added]` and returns each section's motion.
    """
    settings = {"sections": sections, "spacing": spacing, "flips": flips}
    with studying(adata, key, options) as study:
        stack = study.stack(settings)
    store(adata, "obsm", key_added, stack.coordinates())
    return to_frame(stack.sections)


@keywords("describe")
def meshes(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    sections: Sequence[str] | None = None,
    spacing: float | None = None,
    flips: bool | None = None,
    align: bool | None = None,
    **options: Unpack[GraphOptions],
) -> pd.DataFrame:
    """A closed surface for each domain of a volume, or of serial sections.

    Returns a row per mesh, with its volume and the arrays `vertices` and `faces`.
    """
    settings = {"sections": sections, "spacing": spacing, "flips": flips, "align": align}
    with studying(adata, key, options) as study:
        found = study.meshes(settings)
    if not found.meshes:
        raise ValueError("the samples are flat; if they are serial sections, give their `spacing`")
    return to_frame(found.volumes).assign(
        vertices=pd.Series([mesh.vertices() for mesh in found.meshes], dtype=object),
        faces=pd.Series([mesh.faces() for mesh in found.meshes], dtype=object),
    )
