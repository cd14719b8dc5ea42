"""What `pc.tl.margins` and `pc.tl.depth` found."""

from collections.abc import Sequence
from typing import Literal, Unpack

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from parcella._options import as_names
from parcella.pl._elements import draw_dots, draw_level, name_ticks, ranked_bars
from parcella.pl._figure import (
    ColorMap,
    FigureOptions,
    Palette,
    add_legend,
    domain_label,
    figure_of,
    legend_width,
    length_label,
    panels,
    recolor,
    select,
)
from parcella.tl._margins import Profiles

Measure = Literal["density", "percent", "mean"]
_MOST_SHOWN = 6
_LEAST_CELLS = 20  # A point from fewer is mostly noise.
_MOST_IN_LEGEND = 12


def profile(
    found: Profiles,
    names: str | Sequence[str] | None = None,
    *,
    measure: Measure | None = None,
    palette: Palette = None,
    ncols: int | None = None,
    **figure: Unpack[FigureOptions],
) -> list[Axes]:
    """Cell types or features along the distance or depth: a thin line per sample, and their mean.

    Parameters
    ----------
    found
        What `pc.tl.margins` or `pc.tl.depth` returned.
    names
        By default the commonest cell types, or else the features that change most.
    measure
        For cell types, "density" (the default) or "percent".
    palette
        Colours for the samples, which are otherwise grey.
    """
    position = "depth" if "depth" in found.profile else "distance"
    tables = _tables(found, found.profile, names, measure)
    first = found.profile.iloc[0]
    samples = list(found.profile["sample"].unique())
    colors = recolor(dict.fromkeys(samples, "#b0b0b0"), palette)
    has_legend = palette is not None and len(samples) <= _MOST_IN_LEGEND
    label = f"Relative depth, {first['domain']}"
    if position == "distance":
        label = length_label(f"Distance to {domain_label(first['domain'])}", first["length_unit"])
    side = legend_width(samples) if has_legend else 0
    with panels(len(tables), (2.5, 2), ncols=ncols, side=side, **figure) as axes:
        for ax, table in zip(axes, tables, strict=True):
            steady = table[table["n_cells"] >= min(_LEAST_CELLS, table["n_cells"].median())]
            for sample, rows in steady.groupby("sample", observed=True):
                ax.plot(rows[position], rows["value"], color=colors[str(sample)], lw=0.7)
            # Each sample weighs the same, as in the tests.
            means = steady.groupby(position)["value"].agg(["mean", "size"])
            ax.plot(means["mean"][2 * means["size"] >= means["size"].max()], "k", lw=1.5)
            for border in (0, 1) if position == "depth" else (0,):
                ax.axvline(border, color="0.3", lw=0.6, ls=":")
            _label(ax, table)
            ax.set_xlabel(label)
        if has_legend:
            add_legend(axes, colors)
    return axes


def bands(
    found: Profiles,
    names: str | Sequence[str] | None = None,
    *,
    measure: Measure | None = None,
    palette: Palette = None,
    ncols: int | None = None,
    **figure: Unpack[FigureOptions],
) -> list[Axes]:
    """Cell types or features in each band: a dot per sample, and a line at their mean.

    Takes what `profile` does, but `palette` colours the bands.
    """
    tables = _tables(found, found.bands, names, measure)
    levels = list(found.bands["band"].cat.categories)
    colors = recolor(dict(zip(levels, ["#b2182b", "#f4a582", "#4393c3"], strict=True)), palette)
    with panels(len(tables), (2, 2.3), ncols=ncols, **figure) as axes:
        for ax, table in zip(axes, tables, strict=True):
            for x, band in enumerate(levels):
                values = table.loc[table["band"] == band, "value"]
                draw_dots(ax, x, values, colors[band])
                draw_level(ax, x, values.mean())
            name_ticks(ax, levels)
            _label(ax, table)
    return axes


def changing_features(
    found: Profiles,
    *,
    n_features: int = 25,
    cmap: ColorMap = "coolwarm",
    **figure: Unpack[FigureOptions],
) -> Axes:
    """The features that change most along the distance or depth, coloured by where they peak."""
    if found.features.empty:
        raise ValueError("these profiles have no features, as the AnnData has no main matrix")
    table = found.features.head(n_features)
    table = table.set_index(table.get("symbol", table["feature"]).astype(str))
    is_depth = "depth" in found.profile
    center = 0.5 if is_depth else 0
    scale = mpl.cm.ScalarMappable(mpl.colors.CenteredNorm(center), cmap)
    colors = scale.to_rgba(np.ma.masked_invalid(table["peak"].to_numpy()))
    save = figure.pop("save", None)
    ax = ranked_bars(
        100 * table["variance_explained"], list(colors), "Variance explained (%)", figure
    )
    unit = found.profile["length_unit"].iloc[0]
    with panels(1, (0, 0), ax, save):
        label = "Depth of the peak" if is_depth else length_label("Distance of the peak", unit)
        figure_of(ax).colorbar(scale, ax=ax, label=label, shrink=0.6)
    return ax


def _tables(
    found: Profiles, table: pd.DataFrame, names: str | Sequence[str] | None, measure: Measure | None
) -> list[pd.DataFrame]:
    """The rows of each panel."""
    if measure is not None:
        select(list(table["measure"].unique()), measure, "measure")
    table = table[table["measure"] == measure if measure else table["measure"] != "percent"]
    ranking = list(found.features.get("symbol", found.features.get("feature", ())))
    if "symbol" in found.features:
        symbols = dict(zip(found.features["feature"], ranking, strict=True))
        table = table.assign(name=[symbols.get(name, name) for name in table["name"]])
        names = names and [symbols.get(name, name) for name in as_names(names)]
    known = list(table["name"].unique())
    if names is None:
        types = found.bands[found.bands["measure"] == "percent"]
        ranked = types.groupby("name", observed=True)["value"].mean().sort_values(ascending=False)
        listed = set(known)
        liked = [*ranked.index, *ranking, *known]
        names = [name for name in dict.fromkeys(liked) if name in listed][:_MOST_SHOWN]
    tables = [table[table["name"] == name] for name in select(known, names, "cell type or feature")]
    # A cell type may share a feature's name.
    return [rows[rows["measure"] == rows["measure"].iloc[0]] for rows in tables]


def _label(ax: Axes, table: pd.DataFrame) -> None:
    first = table.iloc[0]
    space = ("mm" if first["length_unit"] == "um" else "unit") + (
        "³" if np.isnan(first["area"]) else "²"
    )
    labels = {"density": f"Cells per {space}", "percent": "Of the cells (%)", "mean": "Mean"}
    ax.set(title=first["name"], ylabel=labels[first["measure"]])
    if first["measure"] != "mean":
        ax.set_ylim(bottom=0)
