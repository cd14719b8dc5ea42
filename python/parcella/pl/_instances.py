"""A dot for each instance or sample, domain by domain."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from parcella import tl
from parcella._options import as_names
from parcella._study import studying
from parcella._tables import to_frame
from parcella.pl._elements import ChartOptions, chart_parts, draw_dots, draw_level, name_ticks
from parcella.pl._figure import FigureOptions, domain_label, length_label, panels, select

_POWERS = {"area": "²", "volume": "³", "perimeter": "", "thickness": "", "thickness_iqr": ""}


def instances(
    adata: AnnData,
    measure: str | Sequence[str] | None = None,
    *,
    min_cells: int | None = None,
    **options: Unpack[ChartOptions],
) -> list[Axes]:
    """The instances' area or volume, or each `measure`, with a line at each domain's median.

    Those that the tissue's edge cuts are hollow, and left out of the median.
    """
    key, colors, figure, rest = chart_parts(adata, options)
    with studying(adata, key, rest) as study:
        table = to_frame(study.shapes({"min_instance_cells": min_cells}).measures)
    if table.empty:
        raise ValueError("no piece of a domain is an instance; lower `min_cells`")
    measure = measure or ("area" if table["area"].notna().any() else "volume")
    names = select([*_POWERS, "n_cells", "n_holes", "elongation"], measure, "measure")
    points = {}
    for name in names:
        label = name.replace("_", " ").capitalize()
        if name in _POWERS:
            label = length_label(label, table["length_unit"].iloc[0], _POWERS[name])
        points[label] = table.assign(value=table[name])
    spans_powers = [name in ("area", "volume", "perimeter", "n_cells") for name in names]
    return _dot_panels(points, colors, figure, spans_powers)


def instance_expression(
    adata: AnnData,
    features: str | Sequence[str],
    *,
    min_cells: int | None = None,
    **options: Unpack[ChartOptions],
) -> list[Axes]:
    """Each instance's mean of the features, with a line at each domain's median."""
    key, colors, figure, rest = chart_parts(adata, options)
    table = tl.instance_expression(adata, features=features, key=key, min_cells=min_cells, **rest)
    return _dot_panels(_by_feature(table.assign(value=table["mean"]), features, ""), colors, figure)


def pseudobulk(
    adata: AnnData, features: str | Sequence[str], **options: Unpack[ChartOptions]
) -> list[Axes]:
    """Each sample's level of the features, with a line at each domain's median."""
    key, colors, figure, rest = chart_parts(adata, options)
    table = tl.pseudobulk(adata, key=key, **rest)
    if table.empty:
        raise ValueError("these values have no level per sample; name others with `layer`")
    if "mean" in table:
        table, unit = table.assign(value=table["mean"]), ""
    else:
        totals = table.groupby(["sample", "domain"], observed=True)["sum"].transform("sum")
        table, unit = table.assign(value=1e6 * table["sum"] / totals), " (CPM)"
    return _dot_panels(_by_feature(table, features, unit), colors, figure)


def _by_feature(
    table: pd.DataFrame, features: str | Sequence[str], unit: str
) -> dict[str, pd.DataFrame]:
    names = select(list(table["feature"].cat.categories), as_names(features), "feature")
    return {name + unit: table[table["feature"] == name] for name in names}


def _dot_panels(
    points: Mapping[str, pd.DataFrame],
    colors: Mapping[str, str],
    figure: FigureOptions,
    are_logarithmic: Sequence[bool] = (),
) -> list[Axes]:
    """A panel for each table of `domain` and `value`."""
    present = set(next(iter(points.values()))["domain"])
    names = [name for name in colors if name in present]
    with panels(len(points), (0.9 + 0.4 * len(names), 2.4), **figure) as axes:
        for ax, (label, table) in zip(axes, points.items(), strict=True):
            is_cut = table.get("at_edge", pd.Series(0, table.index)) == 1
            for x, name in enumerate(names):
                is_own = table["domain"] == name
                whole = table.loc[is_own & ~is_cut, "value"].dropna()
                draw_dots(ax, x, table.loc[is_own & is_cut, "value"], "none", colors[name])
                draw_dots(ax, x, whole, colors[name])
                if len(whole):
                    draw_level(ax, x, whole.median())
            name_ticks(ax, [domain_label(name) for name in names])
            ax.set_ylabel(label)
        for ax, is_logarithmic in zip(axes, are_logarithmic, strict=False):
            if is_logarithmic:
                ax.set_yscale("log")
                ax.yaxis.set_major_formatter("{x:,.10g}")
                ax.yaxis.set_minor_formatter("")
    return axes
