"""A panel for each sample and each way to colour it."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from parcella import _core, _keys
from parcella._images import stored_images
from parcella._options import ValueOptions
from parcella.pl._cells import FADED, draw_tiles, frame_map, lay_tiles
from parcella.pl._figure import (
    DPI,
    ColorMap,
    FigureOptions,
    Palette,
    Selection,
    add_legend,
    figure_of,
    legend_width,
    panels,
    select,
    split_options,
)
from parcella.pl._labelled import Labelled, labelled

_PANEL_INCHES = 2.8
_COLOR_BAR_INCHES = 0.7
_MOST_PANELS = 120
_ALPHA_OVER_IMAGE = 0.45


class MapOptions(ValueOptions, FigureOptions, total=False):
    key: str
    samples: Selection
    domains: Selection
    palette: Palette
    cmap: ColorMap
    vmin: float | None
    vmax: float | None
    alpha: float
    size: float
    shared_scale: bool
    image: bool | str | os.PathLike[str] | list[str]
    image_scale: float
    image_channels: list[str]
    ncols: int | None


MAP_OPTIONS_DOC = """
    Other Parameters
    ----------------
    key
        The column of domains in `obs`; "domain" by default.
    samples, domains
        The samples to draw, and the domains to keep in colour; by default all.
    palette
        For categories: colours by name, a list of them, or a colour map's name.
    cmap, vmin, vmax
        For numbers: the colour map and its ends. All samples share them.
    alpha
        The cells' opacity; by default 0.45 over an image.
    size
        A factor on how far a cell's tile reaches, which by default just fills the tissue.
    shared_scale
        False lets each sample fill its panel, instead of drawing all at one magnification.
    image, image_scale, image_channels
        True for the image in `uns["spatial"]` under the cells; or a PNG, JPEG or TIFF file
        ("SAMPLE=FILE" for each of several samples), its pixels per unit of the coordinates, and
        the channels of its composite.
    title, figsize, ncols
        A text, or one for each panel; the figure's size in inches; panels per row.
    ax, save
        Existing axes, for one panel; a file to write at 300 dpi.
    spatial_key, library_key, um_per_unit, layer, use_rep, normalize
        As for the tools.
"""


@dataclass
class Coloring:
    name: str
    colors: NDArray[Any]  # Per cell, RGBA.
    key: Mapping[str, str] | ScalarMappable

    def key_inches(self) -> float:
        if isinstance(self.key, ScalarMappable):
            return _COLOR_BAR_INCHES
        return legend_width([line for label in self.key for line in label.splitlines()])


def load_cells(adata: AnnData, options: MapOptions, with_values: bool = False) -> Labelled:
    own = MapOptions.__annotations__.keys() - ValueOptions.__annotations__.keys()
    rest: Any = {name: value for name, value in options.items() if name not in own}
    cells = labelled(adata, options.get("key", _keys.DOMAIN), rest, with_values)
    if options.get("image"):
        cells.backdrops = _backdrops(adata, cells, options)
    return cells


def _backdrops(adata: AnnData, cells: Labelled, options: MapOptions) -> dict[int, Any]:
    given = {k: v for k, v in options.items() if k.startswith("image") and v is not True}
    samples = cells.dataset.samples.levels
    shown = select(samples, options.get("samples"), "sample")[:_MOST_PANELS]
    stored = stored_images(adata, samples, options.get("spatial_key"), shown)
    positions = [samples.index(name) for name in shown]
    found = _core.backdrops(cells.dataset, stored, given, positions, cells.job)
    if not found:
        raise ValueError(
            'adata.uns["spatial"] has no image of these samples under obsm["spatial"]; read the '
            "instrument's folder with pc.read, or give a file as `image`"
        )
    return found


def draw_maps(
    cells: Labelled, colorings: Sequence[Coloring], options: MapOptions, outlines: bool = False
) -> list[Axes]:
    """The panels come colouring by colouring."""
    samples, codes = cells.dataset.samples.levels, cells.dataset.samples.codes
    shown = select(samples, options.get("samples"), "sample")
    count = len(shown) * len(colorings)
    if count > _MOST_PANELS:
        raise ValueError(f"{count} panels are more than {_MOST_PANELS}; name fewer `samples`")
    if options.get("domains") is not None:
        names = cells.domains.levels
        kept = [names.index(name) for name in select(names, options["domains"], "domain")]
        for coloring in colorings:
            coloring.colors[~np.isin(cells.domains.codes, kept)] = to_rgba(FADED)
    coordinates = np.ascontiguousarray(cells.dataset.coordinates[:, :2])
    members = [np.flatnonzero(codes == samples.index(name)) for name in shown]
    extents = np.array([np.ptp(coordinates[rows], axis=0) for rows in members]) + 1e-12
    is_shared = options.get("shared_scale", True)
    if is_shared:
        extents[:] = extents.max(axis=0)

    layout = _layout(extents, colorings, options.get("ncols"))
    with panels(count, **layout, **split_options(options)[0]) as axes:
        pixels = np.array(axes[0].bbox.size) * DPI / figure_of(axes[0]).dpi
        tiles = [
            lay_tiles(coordinates[rows], (extent / pixels).max(), options.get("size", 1), outlines)
            for rows, extent in zip(members, extents, strict=True)
        ]
        windows = np.abs(np.diff(np.reshape([each.extent for each in tiles], (-1, 2, 2))))
        sides = windows.max(axis=0).ravel() if is_shared else None
        for at, coloring in enumerate(colorings):
            own = axes[at * len(shown) : (at + 1) * len(shown)]
            for ax, name, rows, laid in zip(own, shown, members, tiles, strict=True):
                backdrop = cells.backdrops.get(samples.index(name))
                if backdrop:
                    ax.imshow(backdrop[0], extent=backdrop[1], zorder=0)
                alpha = options.get("alpha", _ALPHA_OVER_IMAGE if backdrop and not outlines else 1)
                draw_tiles(ax, laid, coloring.colors[rows], alpha, outlines, bool(backdrop))
                frame_map(ax, laid, sides, cells.dataset.um_per_unit)
                lines = [coloring.name] * (len(colorings) > 1) + [name] * (len(samples) > 1)
                ax.set_title("\n".join(lines))
            _add_key(own, coloring, is_alone=len(colorings) == 1)
    return axes


def _layout(extents: NDArray[Any], colorings: Sequence[Coloring], ncols: int | None) -> Any:
    """Keywords for `panels`."""
    count = len(extents) * len(colorings)
    aspect = float(np.clip(np.median(extents[:, 1] / extents[:, 0]), 0.3, 2.5))
    side = _PANEL_INCHES * (1.4 if count == 1 else 1 if count <= 16 else 0.6)
    width, height = (
        side / math.sqrt(aspect),
        side * math.sqrt(aspect) + (0.3 if len(colorings) == 1 else 0.5),
    )
    key_inches = max(coloring.key_inches() for coloring in colorings)
    if len(extents) == 1:  # Each panel has a key.
        return {"size": (width + key_inches, height), "ncols": ncols}
    ncols = ncols or (len(extents) if len(colorings) > 1 else None)
    return {"size": (width, height), "ncols": ncols, "side": key_inches}


def _add_key(axes: list[Axes], coloring: Coloring, is_alone: bool) -> None:
    if not isinstance(coloring.key, ScalarMappable):
        add_legend(axes if is_alone else axes[-1:], coloring.key)
        return
    figure = figure_of(axes[0])
    shrink = min(0.6, 2 / figure.get_figheight()) if is_alone else 0.6
    figure.colorbar(coloring.key, ax=axes, label=coloring.name, shrink=shrink, pad=0.02)
