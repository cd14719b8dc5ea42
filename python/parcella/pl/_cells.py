"""One sample's cells as coloured discs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from parcella import _core
from parcella.pl._figure import DPI, figure_of

FADED = "#e8e8e8"
_MANY_CELLS = 20_000
_WIDEST_PAINTED = 4  # In pixels.
_MOSAIC_PIXELS = 1000  # Along the longer side.


def draw_cells(ax: Axes, points: NDArray[Any], colors: NDArray[Any], size: float) -> None:
    """Discs sized in the data's units, so that they fit at any size of the figure."""
    spacing = _core.cell_spacing(points)
    are_many = len(points) >= _MANY_CELLS
    # Discs too small to see need more overlap, or the paper shines through and pales them.
    diameter = size * spacing * (1.6 if are_many else 1.25)
    is_faded = (colors == to_rgba(FADED)).all(axis=1)
    order = np.random.default_rng(0).permutation(len(points))  # No domain is drawn on top.
    order = order[np.argsort(~is_faded[order], kind="stable")]
    low, high = points.min(axis=0) - spacing, points.max(axis=0) + spacing
    pixel = ((high - low) / ax.bbox.size).max() * figure_of(ax).dpi / DPI
    if are_many and diameter < _WIDEST_PAINTED * pixel:
        image = _paint((points - low) / pixel, colors, order, diameter / pixel)
        right, bottom = low + pixel * np.array(image.shape[1::-1])
        ax.imshow(image, extent=(low[0], right, bottom, low[1]), interpolation="none")
    else:
        discs = EllipseCollection(
            diameter,
            diameter,
            0,
            units="xy",
            offsets=points[order],
            offset_transform=ax.transData,
            facecolors=colors[order],
            linewidths=0,
            rasterized=len(points) > 2000,
        )
        ax.add_collection(discs, autolim=False)
    _frame(ax, low, high)


def _paint(
    places: NDArray[Any], colors: NDArray[Any], order: NDArray[Any], diameter: float
) -> NDArray[np.uint8]:
    """The same discs as an image, in a fraction of the time. Lengths are in pixels."""
    reach = np.arange(-_WIDEST_PAINTED // 2, _WIDEST_PAINTED // 2 + 1)
    x, y = places.astype(np.intp)[order].T
    topmost = np.full((y.max() + 1 + reach[-1], x.max() + 1 + reach[-1]), -1)
    np.maximum.at(topmost, (y, x), np.arange(len(order)))
    # The margin makes up for rounding the cells to pixels, which would open holes.
    disc = np.hypot(reach[:, None], reach) <= diameter / 2 + 0.5
    topmost = ndimage.maximum_filter(topmost, footprint=disc)
    image: NDArray[np.uint8] = np.rint(255 * colors[order[topmost]]).astype(np.uint8)
    image[topmost < 0] = 0
    return image


def draw_mosaic(
    ax: Axes,
    points: NDArray[Any],
    colors: NDArray[Any],
    size: float,
    opacity: float,
    outlines: bool,
) -> None:
    """Each pixel in its nearest cell's colour, so that see-through cells do not overlap."""
    spacing = _core.cell_spacing(points)
    # Outlines reach further, so that the gaps between cells get none.
    reach = size * spacing * (1.25 if outlines else 0.85)
    low, high = points.min(axis=0) - 2 * reach, points.max(axis=0) + 2 * reach
    pixel = (high - low).max() / _MOSAIC_PIXELS
    x, y = (np.arange(start + pixel / 2, end, pixel) for start, end in zip(low, high, strict=True))
    places = np.stack(np.meshgrid(x, y), axis=-1)
    _, owners = KDTree(points).query(places, distance_upper_bound=max(reach, pixel))
    palette = np.rint(255 * np.vstack([colors, np.zeros(4)])).astype(np.uint8)
    palette[:-1][(colors == to_rgba(FADED)).all(axis=1)] = 0
    image = palette[owners]
    if outlines:
        keys = image.view(np.uint32)[..., 0]
        image[ndimage.minimum_filter(keys, 9) == ndimage.maximum_filter(keys, 9)] = 0
    right, bottom = low + pixel * np.array([len(x), len(y)])
    ax.imshow(image, extent=(low[0], right, bottom, low[1]), alpha=opacity, zorder=1)
    _frame(ax, low, high)


def _frame(ax: Axes, low: NDArray[Any], high: NDArray[Any]) -> None:
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", anchor="N")
    ax.set(xticks=[], yticks=[])  # The layout would measure them, hidden or not.
    ax.set_axis_off()
