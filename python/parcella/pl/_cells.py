"""One sample's cells as tiles: each pixel takes the nearest cell within reach, as in the report."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import NDArray
from scipy import ndimage

from parcella import _core

FADED = "#e8e8e8"
_REACH = 0.85  # In cell spacings: enough to close a grid, but not a vessel's lumen.
_OUTLINE_REACH = 1.5  # So that the gaps between cells get no outline.
_OUTLINE_PIXELS = 5
_MOST_PIXELS_PER_CELL = 40  # Along one side.
_LEAST_PIXELS_FOR_SEAMS = 12


@dataclass
class Tiles:
    owners: NDArray[Any]  # Per pixel, a row of the points or -1.
    extent: tuple[float, float, float, float]  # As imshow takes it.
    has_seams: bool


def lay_tiles(points: NDArray[Any], pixel: float, size: float, outlines: bool) -> Tiles:
    """`pixel` is the width of one in the saved figure, in the points' unit."""
    spacing = _core.cell_spacing(points)
    pixel = max(pixel, spacing / _MOST_PIXELS_PER_CELL)
    reach = size * spacing * (_OUTLINE_REACH if outlines else _REACH) / pixel
    margin = math.ceil(reach) + 1
    low = points.min(axis=0) - (margin + 0.5) * pixel
    x, y = ((points - low) / pixel).astype(np.intp).T
    seeds = np.full((y.max() + margin + 1, x.max() + margin + 1), -1, np.int32)
    order = np.random.default_rng(0).permutation(len(points))  # No domain is drawn on top.
    seeds[y[order], x[order]] = order
    distances, nearest = ndimage.distance_transform_edt(seeds < 0, return_indices=True)
    # The half pixel makes up for rounding the cells to pixels, which would open holes.
    owners = np.where(distances <= reach + 0.5, seeds[nearest[0], nearest[1]], -1)
    right, bottom = low + pixel * np.array(seeds.shape[::-1])
    return Tiles(
        owners, (low[0], right, bottom, low[1]), spacing >= _LEAST_PIXELS_FOR_SEAMS * pixel
    )


def draw_tiles(
    ax: Axes, tiles: Tiles, colors: NDArray[Any], alpha: float, outlines: bool, is_overlay: bool
) -> None:
    palette = np.rint(255 * np.vstack([colors, np.zeros(4)])).astype(np.uint8)
    if is_overlay or outlines:
        palette[:-1][(colors == to_rgba(FADED)).all(axis=1)] = 0
    image = palette[tiles.owners]
    if outlines:
        keys = image.view(np.uint32)[..., 0]
        lowest = ndimage.minimum_filter(keys, _OUTLINE_PIXELS)
        image[lowest == ndimage.maximum_filter(keys, _OUTLINE_PIXELS)] = 0
    elif tiles.has_seams and not is_overlay:
        owners = tiles.owners
        is_seam = (owners != np.roll(owners, 1, 0)) | (owners != np.roll(owners, 1, 1))
        image[is_seam, :3] += (0.4 * (255 - image[is_seam, :3])).astype(np.uint8)
    ax.imshow(image, extent=tiles.extent, alpha=alpha, interpolation="none", zorder=1)


def frame_map(
    ax: Axes, tiles: Tiles, sides: NDArray[Any] | None, um_per_unit: float | None
) -> None:
    """Shows the tiles in a window with those `sides`, or just around them, over a scale bar."""
    left, right, bottom, top = tiles.extent
    width, height = (right - left, bottom - top) if sides is None else sides
    x, y = (left + right) / 2, (top + bottom) / 2
    ax.set(xlim=(x - width / 2, x + width / 2), ylim=(y + height / 2, y - height / 2))
    ax.set(aspect="equal", anchor="N")
    ax.set(xticks=[], yticks=[])  # The layout would measure them, hidden or not.
    ax.set_axis_off()

    width *= um_per_unit or 1
    power = 10 ** math.floor(math.log10(width / 3))
    length = power * next(step for step in (5, 2, 1) if step == 1 or step * power <= width / 3)
    text = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    ends = [0.01, 0.01 + length / width]
    ax.plot(
        ends, [-0.03] * 2, "k", lw=1.5, transform=ax.transAxes, clip_on=False, solid_capstyle="butt"
    )
    label = text if um_per_unit else f"{length:g} units"
    ax.text(ends[1] + 0.02, -0.03, label, va="center", size=7, transform=ax.transAxes)
