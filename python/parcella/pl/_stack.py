"""Serial sections and meshes."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

from parcella import _keys
from parcella._palette import palette as stored_palette
from parcella.pl._elements import ranked_bars
from parcella.pl._figure import (
    FigureOptions,
    Palette,
    Selection,
    add_legend,
    domain_label,
    figure_of,
    legend_width,
    panels,
    recolor,
    select,
)


def sections(table: pd.DataFrame, **figure: Unpack[FigureOptions]) -> Axes:
    """How well each section fits the one below, from what `pc.tl.register_sections` returned."""
    agreement = 100 * table.set_index("sample")["agreement"].dropna()
    return ranked_bars(agreement, ["0.4"], "Cells in the domain of the cell below (%)", figure)


def meshes(
    adata: AnnData,
    table: pd.DataFrame,
    *,
    sample: str | None = None,
    domains: Selection = None,
    key: str = _keys.DOMAIN,
    palette: Palette = None,
    alpha: float = 1,
    **figure: Unpack[FigureOptions],
) -> Axes:
    """The surfaces that `pc.tl.meshes` returned, of one sample: by default the first."""
    sample = select(list(table["sample"].unique()), sample, "sample")[0]
    table = table[table["sample"] == sample]
    shown = table.set_index("domain").loc[select(list(table["domain"]), domains, "domain")]
    colors = recolor(stored_palette(adata, key=key), palette)
    legend = {domain_label(name): colors[name] for name in shown.index}
    triangles = [
        points[faces] for points, faces in zip(shown["vertices"], shown["faces"], strict=True)
    ]
    fills = np.repeat(list(legend.values()), [len(faces) for faces in triangles])
    with panels(1, (4, 3.6), side=legend_width(list(legend)), **figure) as axes:
        if axes[0].name != "3d":
            flat = axes[0]
            axes[0] = figure_of(flat).add_subplot(flat.get_subplotspec(), projection="3d")
            flat.remove()
        ax: Any = axes[0]
        # One collection, so that the triangles of all domains are sorted by depth together.
        surface = Poly3DCollection(
            np.concatenate(triangles),
            facecolors=fills,
            shade=True,
            alpha=alpha,
            linewidths=0,
            antialiased=False,
            rasterized=True,
        )
        ax.add_collection3d(surface)
        ax.set_aspect("equal")
        ax.set_axis_off()
        add_legend(axes, legend)
    return axes[0]
