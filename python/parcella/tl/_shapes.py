"""Where the domains lie, and their shapes."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._options import (
    GraphAndValueOptions,
    GraphOptions,
    as_names,
    keywords,
)
from parcella._palette import colors_of
from parcella._results import store, store_columns
from parcella._study import studying
from parcella._tables import to_frame


def _shapes(study: _core.Study, min_cells: int | None) -> _core.Shapes:
    return study.shapes({"min_instance_cells": min_cells})


@keywords("describe")
def composition(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[GraphOptions],
) -> pd.DataFrame:
    """Per sample, each domain's share of the cells and of the area or volume."""
    with studying(adata, key, options) as study:
        return to_frame(_shapes(study, min_cells).composition)


@keywords("describe")
def instances(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[GraphOptions],
) -> pd.DataFrame:
    """Each connected piece of a domain, with its area, perimeter, elongation and thickness.

    Round structures that touch are split at their neck. `at_edge` marks those that the tissue's
    edge cuts. Writes each cell's `instance`, `border_distance` (to another domain) and
    `edge_distance` to `obs`, after `key` and an underscore unless `key` is "domain".
    """
    with studying(adata, key, options) as study:
        shapes = _shapes(study, min_cells)
        distances = to_frame(study.distances())
    rows = shapes.cell_instances()
    numbers = pd.arrays.IntegerArray(rows + 1, rows < 0)
    store(adata, "obs", _core.added_key(key, "instance"), numbers, key)
    store_columns(adata, distances.rename(columns=lambda name: _core.added_key(key, name)), key)
    return to_frame(shapes.measures)


@keywords("describe")
def instance_expression(
    adata: AnnData,
    *,
    features: str | Sequence[str] = (),
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[GraphAndValueOptions],
) -> pd.DataFrame:
    """The mean of each feature in each instance."""
    names = as_names(features)
    with studying(adata, key, options, "measurements") as study:
        return to_frame(study.instance_expression(_shapes(study, min_cells), names))


@keywords("describe")
def outlines(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    scale: float | None = None,
    **options: Unpack[GraphOptions],
) -> dict[str, dict[str, Any]]:
    """Per flat sample, its instances as a GeoJSON FeatureCollection, for QuPath or shapely."""
    with studying(adata, key, options) as study:
        shapes = _shapes(study, min_cells)
    colors = colors_of(study, adata, key)
    texts = {
        name: shapes.geojson(study.domains.levels, at, scale, colors)
        for at, name in enumerate(study.dataset.samples.levels)
    }
    return {name: json.loads(text) for name, text in texts.items() if text}
