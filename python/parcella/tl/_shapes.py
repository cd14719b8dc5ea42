"""Where the domains lie, and their shapes."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._job import configure
from parcella._keys import added_key
from parcella._tables import to_frame
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._study import as_names, studying


def measure_shapes(study: _core.Study, min_cells: int | None) -> _core.Shapes:
    return study.shapes(configure(_core.ShapeOptions(), min_cells=min_cells))


@documents_input_options
def composition(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """Per sample, each domain's share of the cells and of the area or volume."""
    with studying(adata, key, options) as study:
        return to_frame(measure_shapes(study, min_cells).composition)


@documents_input_options
def instances(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """Each connected piece of a domain, with its area, perimeter, elongation and thickness.

    Writes each cell's `instance` and `border_distance` to `obs`, after `key` and an underscore
    unless `key` is "domain".

    Parameters
    ----------
    min_cells
        Smaller pieces are no instances.
    """
    with studying(adata, key, options) as study:
        shapes = measure_shapes(study, min_cells)
    rows = shapes.cell_instances()
    adata.obs[added_key(key, "instance")] = pd.arrays.IntegerArray(rows + 1, rows < 0)
    adata.obs[added_key(key, "border_distance")] = shapes.border_distances()
    return to_frame(shapes.measures)


@documents_input_options
def instance_expression(
    adata: AnnData,
    *,
    features: str | Sequence[str] = (),
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """The mean of each feature in each instance.

    Parameters
    ----------
    features
        By default all of a panel of up to 100, and else each domain's ten best markers.
    """
    names = as_names(features)
    with studying(adata, key, options, needs_values=True) as study:
        return to_frame(study.instance_expression(measure_shapes(study, min_cells), names))


@documents_input_options
def outlines(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    scale: float = 1,
    **options: Unpack[InputOptions],
) -> dict[str, dict[str, Any]]:
    """Per flat sample, its instances as a GeoJSON FeatureCollection, for QuPath or shapely.

    Parameters
    ----------
    scale
        Multiplies the coordinates. QuPath wants the image's pixels.
    """
    with studying(adata, key, options) as study:
        shapes = measure_shapes(study, min_cells)
    texts = {
        name: shapes.geojson(study.domains, at, scale) for at, name in enumerate(study.samples)
    }
    return {name: json.loads(text) for name, text in texts.items() if text}
