"""What the plots share: their style, panels and legend."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

Target = str | os.PathLike[str] | None
Selection = str | int | Iterable[str | int] | None

Palette = str | Sequence[Any] | Mapping[Any, Any] | None
ColorMap = str | Colormap


class FigureOptions(TypedDict, total=False):
    title: str | Sequence[str] | None
    figsize: tuple[float, float] | None
    ax: Axes | None
    save: Target


DPI = 300
ROW_INCHES = 0.2
LETTER_INCHES = 0.065
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.labelsize": 8,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 1.0,
    "legend.handleheight": 1.0,
    "legend.columnspacing": 1.0,
    "axes.grid": False,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A dollar sign in a name is no formula.
    "pdf.fonttype": 42,  # Journals want text that can be edited.
    "svg.fonttype": "none",
}


@contextmanager
def panels(
    count: int,
    size: tuple[float, float],
    ax: Axes | None = None,
    save: Target = None,
    ncols: int | None = None,
    side: float = 0,
    title: str | Sequence[str] | None = None,
    figsize: tuple[float, float] | None = None,
) -> Iterator[list[Axes]]:
    """`count` axes of `size` inches and `side` inches for a key, to be drawn on and then saved."""
    if ax is not None and count > 1:
        raise ValueError(f"`ax` holds one panel, but there are {count}; select one, or omit `ax`")
    if not isinstance(title, str | None) and len(title) != count:
        raise ValueError(f"`title` has {len(title)} texts for {count} panels; give one for each")
    with mpl.rc_context(_STYLE):
        if ax is None:
            ncols = min(count, ncols or (count if count <= 3 else math.ceil(math.sqrt(count))))
            nrows = math.ceil(count / ncols)
            inches = (ncols * size[0] + side, nrows * size[1])
            figure = plt.figure(figsize=figsize or inches, layout="constrained")
            axes = [figure.add_subplot(nrows, ncols, i + 1) for i in range(count)]
        else:
            axes = [ax]
        yield axes
        if isinstance(title, str) and count > 1:
            figure_of(axes[0]).suptitle(title)
        elif title is not None:
            for panel, text in zip(axes, [title] if isinstance(title, str) else title, strict=True):
                panel.set_title(text)
        if save is not None:
            figure_of(axes[0]).savefig(save, dpi=DPI, bbox_inches="tight")


def split_options(options: Mapping[str, Any]) -> tuple[Any, Any]:
    """The `FigureOptions`, and the others."""
    own = {name: options[name] for name in options if name in FigureOptions.__annotations__}
    return own, {name: options[name] for name in options if name not in own}


def recolor(colors: Mapping[str, str], palette: Palette) -> dict[str, str]:
    """With the colours of a palette as scanpy takes it: by name, a list, or a colour map's name."""
    if palette is None:
        return dict(colors)
    if isinstance(palette, Mapping):
        named = {str(name): to_hex(color) for name, color in palette.items()}
        return {name: named.get(name, color) for name, color in colors.items()}
    if isinstance(palette, str):
        scale = mpl.colormaps[palette]
        is_qualitative = isinstance(scale, ListedColormap) and scale.N <= 20
        count = scale.N if is_qualitative else len(colors)
        palette = [scale(i if is_qualitative else i / max(count - 1, 1)) for i in range(count)]
    if len(palette) == 0:
        raise ValueError("`palette` has no colours; give some, or leave it out")
    return {name: to_hex(palette[i % len(palette)]) for i, name in enumerate(colors)}


def figure_of(ax: Axes) -> Figure:
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    return figure


def select(names: Sequence[str], wanted: Selection, noun: str) -> list[str]:
    """The `wanted` ones of `names`; by default all."""
    if wanted is None:
        return list(names)
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    chosen = [str(name) for name in wanted]
    for name in chosen or [""]:
        if name not in names:
            raise KeyError(f"there is no {noun} {name!r}; choose from {list(names[:30])}")
    return chosen


def domain_label(name: str) -> str:
    return f"Domain {name}" if name.replace(".", "").isdigit() else name


def length_label(name: str, unit: str, power: str = "") -> str:
    """`unit` is a table's `length_unit`."""
    return f"{name} ({'µm' if unit == 'um' else 'units'}{power})"


def legend_columns(entries: int) -> int:
    return math.ceil(entries / 18)


def legend_width(labels: Sequence[str]) -> float:
    """In inches."""
    return legend_columns(len(labels)) * (0.45 + LETTER_INCHES * max(map(len, labels)))


def add_legend(axes: Sequence[Axes], colors: Mapping[str, str]) -> None:
    """To the right of the axes, or of the figure if there are several."""
    handles = [Patch(facecolor=color) for color in colors.values()]
    labels, ncols = list(colors), legend_columns(len(colors))
    if len(axes) == 1:
        axes[0].legend(handles, labels, ncols=ncols, loc="center left", bbox_to_anchor=(1, 0.5))
    else:
        figure_of(axes[0]).legend(handles, labels, ncols=ncols, loc="outside right center")
