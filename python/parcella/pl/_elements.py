"""The kinds of chart that several plots draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from parcella import _keys
from parcella._anndata import check_anndata
from parcella._options import GraphAndValueOptions
from parcella._palette import palette as stored_palette
from parcella.pl._figure import (
    LETTER_INCHES,
    ROW_INCHES,
    ColorMap,
    FigureOptions,
    Palette,
    add_legend,
    domain_label,
    figure_of,
    legend_width,
    panels,
    recolor,
    split_options,
)


class ChartOptions(GraphAndValueOptions, FigureOptions, total=False):
    key: str
    palette: Palette


def chart_parts(adata: AnnData, options: Mapping[str, Any]) -> tuple[str, dict[str, str], Any, Any]:
    """The domains' column and colours, the `FigureOptions`, and the options for the library."""
    check_anndata(adata)
    figure, rest = split_options(options)
    key = rest.pop("key", _keys.DOMAIN)
    return key, recolor(stored_palette(adata, key=key), rest.pop("palette", None)), figure, rest


def text_inches(labels: Any) -> float:
    return LETTER_INCHES * max(map(len, labels), default=0)


def heat_map(
    table: pd.DataFrame,
    colors: Mapping[str, str],
    label: str,
    cmap: ColorMap,
    limits: tuple[float, float | None],
    figure: FigureOptions,
) -> Axes:
    """Of a table with a row per domain."""
    rows, names = [domain_label(name) for name in table.index], list(table.columns)
    inches = (
        ROW_INCHES * len(names) + text_inches(rows) + 1.2,
        max(1.2, ROW_INCHES * len(rows)) + text_inches(names) + 0.3,
    )
    with panels(1, inches, **figure) as [ax]:
        mesh = ax.pcolormesh(table.to_numpy(float), cmap=cmap, clim=limits, ec="white", lw=0.4)
        for row, name in enumerate(table.index):
            ax.add_patch(Rectangle((-1, row + 0.1), 0.7, 0.8, facecolor=colors[name]))
        ax.set(xlim=(-1, len(names)), ylim=(len(rows), 0))
        ax.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90)
        ax.set_yticks(np.arange(len(rows)) + 0.5, rows)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        shrink = min(1, 7 / len(rows))
        figure_of(ax).colorbar(mesh, label=label, pad=0.02, aspect=12, shrink=shrink)
    return ax


def stacked_bars(
    shares: pd.DataFrame, legend: Mapping[str, str], noun: str, figure: FigureOptions
) -> Axes:
    """A bar per row. `legend` has an entry for each column."""
    most_labelled = 60
    count = len(shares)
    is_labelled = count <= most_labelled
    rows = max(min(count, most_labelled), 0.85 * min(len(legend), 18))
    inches = (3.5 + text_inches(shares.index), ROW_INCHES * rows + 0.6)
    with panels(1, inches, side=legend_width(list(legend)), **figure) as [ax]:
        start = np.zeros(count)
        for widths, color in zip(shares.fillna(0).to_numpy().T, legend.values(), strict=True):
            end = start + widths
            if is_labelled:
                ax.barh(range(count), widths, 0.8, start, color=color)
            else:  # One shape per column, since thousands of bars are slow to draw.
                edges = np.repeat(np.arange(count + 1) - 0.5, 2)[1:-1]
                ax.fill_betweenx(edges, start.repeat(2), end.repeat(2), color=color, lw=0)
            start = end
        ax.set(xlim=(0, 1), ylim=(count - 0.5, -0.5), xlabel="Share of cells", yticks=[])
        if is_labelled:
            ax.set_yticks(range(count), shares.index)
        else:
            ax.set_ylabel(f"{count:,} {noun}")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        add_legend([ax], legend)
    return ax


def ranked_bars(
    values: "pd.Series[float]", colors: Sequence[Any], label: str, figure: FigureOptions
) -> Axes:
    inches = (2.6 + text_inches(values.index), 0.75 * ROW_INCHES * len(values) + 0.8)
    with panels(1, inches, **figure) as [ax]:
        ax.barh(range(len(values)), values, color=colors)
        ax.set_yticks(range(len(values)), values.index)
        ax.set(xlabel=label, ylim=(len(values) - 0.5, -0.5))
        ax.tick_params(axis="y", length=0)
    return ax


def draw_dots(ax: Axes, x: float, values: Any, color: Any, edge: Any = "0.2") -> None:
    # Golden steps spread the dots evenly.
    spread = 0.45 * ((0.5 + 0.618 * np.arange(len(values))) % 1 - 0.5)
    size = 16 if len(values) <= 100 else 5
    ax.scatter(x + spread, values, size, facecolor=color, edgecolor=edge, lw=0.4, clip_on=False)


def draw_level(ax: Axes, x: float, value: float) -> None:
    ax.hlines(value, x - 0.32, x + 0.32, color="black", linewidth=1.2)


def name_ticks(ax: Axes, names: Sequence[str]) -> None:
    slant: Any = {"rotation": 40, "ha": "right"} if max(map(len, names)) > 7 else {}
    ax.set_xticks(range(len(names)), names, **slant)
    ax.set_xlim(-0.6, len(names) - 0.4)
