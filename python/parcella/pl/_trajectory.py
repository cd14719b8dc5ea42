"""What `pc.tl.trajectory` found."""

from typing import Unpack

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from parcella import _keys
from parcella._palette import palette as stored_palette
from parcella.pl._elements import name_ticks
from parcella.pl._figure import FigureOptions, Palette, domain_label, panels, recolor
from parcella.tl._trajectory import Trajectory


def paga(
    adata: AnnData,
    found: Trajectory,
    *,
    key: str = _keys.DOMAIN,
    palette: Palette = None,
    **figure: Unpack[FigureOptions],
) -> Axes:
    """The domains on a circle, joined as thickly as they are connected. The tree is black."""
    colors = recolor(stored_palette(adata, key=key), palette)
    pairs = found.paga
    names = [name for name in colors if name in {*pairs["domain_a"], *pairs["domain_b"]}]
    places = dict(
        zip(names, 1j * np.exp(-2j * np.pi * np.arange(len(names)) / len(names)), strict=True)
    )
    with panels(1, (3.4, 3.2), **figure) as [ax]:
        for pair in pairs.sort_values("in_tree").to_dict("records"):
            ends = np.array([places[pair["domain_a"]], places[pair["domain_b"]]])
            width = 5 * pair["connectivity"] / (pairs["connectivity"].max() or 1)
            color = "black" if pair["in_tree"] else "0.75"
            ax.plot(ends.real, ends.imag, color=color, lw=max(width, 0.5 * pair["in_tree"]))
        for name, place in places.items():
            ax.scatter(place.real, place.imag, 200, colors[name], ec="white", zorder=3)
            side = "center" if abs(place.real) < 0.3 else "left" if place.real > 0 else "right"
            ax.text(1.2 * place.real, 1.2 * place.imag, domain_label(name), ha=side, va="center")
        ax.set(aspect="equal", xlim=(-1.4, 1.4), ylim=(-1.4, 1.4))
        ax.set_axis_off()
    return ax


def pseudotime(
    adata: AnnData,
    found: Trajectory,
    *,
    key: str = _keys.DOMAIN,
    palette: Palette = None,
    **figure: Unpack[FigureOptions],
) -> Axes:
    """The mean pseudotime and its standard deviation in each group, earliest first."""
    if found.groups.empty:
        raise ValueError("there is no pseudotime; give pc.tl.trajectory a `root`")
    groups = found.groups.query("scope == 'group'").sort_values("mean")
    colors = recolor(
        dict.fromkeys(groups["group"], "#999999") | stored_palette(adata, key=key), palette
    )
    with panels(1, (0.9 + 0.4 * len(groups), 2.4), **figure) as [ax]:
        places = np.arange(len(groups))
        ax.errorbar(places, groups["mean"], groups["deviation"], fmt="none", color="0.3", lw=0.8)
        ax.scatter(places, groups["mean"], 40, [colors[name] for name in groups["group"]], zorder=3)
        name_ticks(ax, [domain_label(name) for name in groups["group"]])
        ax.set_ylabel("Pseudotime")
    return ax
