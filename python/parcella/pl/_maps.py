"""Maps of the samples, by domain, feature or any column of `obs`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import matplotlib as mpl
import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from numpy.typing import NDArray

from parcella import _core, _keys
from parcella._anndata import check_anndata, require
from parcella._options import as_names
from parcella._palette import palette
from parcella._results import run_notes
from parcella._tables import to_categorical
from parcella.pl._cells import FADED
from parcella.pl._figure import domain_label, recolor, select
from parcella.pl._labelled import Labelled
from parcella.pl._map_panels import MAP_OPTIONS_DOC, Coloring, MapOptions, draw_maps, load_cells

_MOST_CATEGORIES = 200


def domains(adata: AnnData, *, outlines: bool = False, **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of each sample's domains, or of their `outlines` alone. y points down."""
    cells = load_cells(adata, options)
    return draw_maps(cells, [_by_domain(adata, cells, {}, options)], options, outlines)


def confidence(adata: AnnData, **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of each cell's confidence in its domain."""
    column = _keys.confidence_of(options.get("key", _keys.DOMAIN))
    cells = load_cells(adata, options)
    values = require(adata.obs, column, "obs", "key").to_numpy(float)
    return draw_maps(cells, [_by_number("Confidence", values, (0, 1), options)], options)


def feature(adata: AnnData, name: str | Sequence[str], **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of a gene, a marker or a column of `obs`, or of each in a list.

    Numbers run from their 1st to their 99th percentile, and counts are log-normalised. A feature
    comes before a column of its name.
    """
    check_anndata(adata)
    names = as_names(name)
    if not names:
        raise ValueError("the list of features is empty; name at least one")
    columns = {name for name in names if name in adata.obs and name not in adata.var_names}
    cells = load_cells(adata, options, with_values=not columns.issuperset(names))
    colorings = [
        _by_column(adata, name, options) if name in columns else _by_feature(cells, name, options)
        for name in names
    ]
    return draw_maps(cells, colorings, options)


def novel_domains(adata: AnnData, **options: Unpack[MapOptions]) -> list[Axes]:
    """Where the domains lie that the reference lacks, and what sets each apart."""
    key = options.get("key", _keys.DOMAIN)
    cells = load_cells(adata, options)
    table = run_notes(adata, key).get("novel_domains")
    labels = {
        row["domain"]: f"{row['domain']}, nearest to {domain_label(str(row['nearest_domain']))}"
        + "".join(f"\n{way}: {row[way]}" for way in ("higher", "lower") if _is_text(row[way]))
        for row in ([] if table is None else table.to_dict("records"))
        if row["domain"] in cells.domains.levels
    }
    if not labels:
        raise ValueError(f"adata.obs[{key!r}] has no novel domain; pc.tl.extend finds them")
    options.setdefault("domains", list(labels))
    return draw_maps(cells, [_by_domain(adata, cells, labels, options)], options)


for _function in (domains, confidence, feature, novel_domains):
    _function.__doc__ = f"{_function.__doc__}\n{MAP_OPTIONS_DOC}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _by_domain(
    adata: AnnData, cells: Labelled, labels: Mapping[str, str], options: MapOptions
) -> Coloring:
    key, names = options.get("key", _keys.DOMAIN), cells.domains.levels
    colors = recolor(palette(adata, key=key), options.get("palette"))
    shown = select(names, options.get("domains"), "domain")
    legend = {labels.get(name, domain_label(name)): colors[name] for name in shown}
    return _by_category(key, cells.domains, colors, legend, "Unassigned", options)


def _by_category(
    name: str,
    column: _core.Categorical,
    colors: Mapping[str, str],
    legend: dict[str, str],
    missing: str,
    options: MapOptions,
) -> Coloring:
    if options.get("domains") is not None:
        legend["Other"] = FADED
    elif (column.codes < 0).any():
        legend[missing] = _core.unassigned_color
    by_code = to_rgba_array([*(colors[level] for level in column.levels), _core.unassigned_color])
    return Coloring(name, by_code[column.codes], legend)


def _by_column(adata: AnnData, name: str, options: MapOptions) -> Coloring:
    column = adata.obs[name]
    if pd.api.types.is_any_real_numeric_dtype(column):
        values = column.to_numpy(np.float32, na_value=np.nan)
        low, high = _core.color_range(np.ascontiguousarray(values))
        if min(-low, high) > max(-low, high) / 4:  # As in a signed distance, zero should show.
            reach = max(-low, high)
            return _by_number(name, values, (-reach, reach), options, "RdBu_r")
        return _by_number(name, values, (low, high), options)
    categories = to_categorical(column)
    if len(categories.levels) > _MOST_CATEGORIES:
        raise ValueError(
            f"adata.obs[{name!r}] has {len(categories.levels):,} distinct values, too many for "
            f"colours; name a column of numbers, or of up to {_MOST_CATEGORIES} categories"
        )
    colors = recolor(palette(adata, key=name), options.get("palette"))
    legend = {level: colors[level] for level in categories.levels}
    return _by_category(name, categories, colors, legend, "Missing", options)


def _by_feature(cells: Labelled, name: str, options: MapOptions) -> Coloring:
    values = _core.feature_levels(cells.dataset, cells.kind, name, cells.job).ravel()
    return _by_number(name, values, _core.color_range(values), options)


def _by_number(
    name: str,
    values: NDArray[Any],
    limits: tuple[float, float],
    options: MapOptions,
    usual_cmap: str = "viridis",
) -> Coloring:
    low, high = options.get("vmin"), options.get("vmax")
    norm = Normalize(limits[0] if low is None else low, limits[1] if high is None else high)
    cmap = mpl.colormaps.get_cmap(options.get("cmap") or usual_cmap)
    scale = ScalarMappable(norm, cmap.with_extremes(bad=_core.unassigned_color))
    return Coloring(name, scale.to_rgba(values), scale)
