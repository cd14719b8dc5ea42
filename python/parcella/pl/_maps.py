"""Maps of the samples, by domain, confidence or feature."""

import math
import os
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from numpy.typing import NDArray

from parcella import _core, _keys
from parcella._anndata import require
from parcella._images import stored_images
from parcella._options import ValueOptions
from parcella._results import run_notes
from parcella.pl._cells import FADED, draw_cells, draw_mosaic
from parcella.pl._figure import (
    Selection,
    Target,
    add_legend,
    domain_label,
    figure_of,
    legend_width,
    panels,
    select,
)
from parcella.pl._labelled import Labelled, labelled

_PANEL_INCHES = 2.8
_MOST_PANELS = 120
_OPACITY_OVER_IMAGE = 0.45


class MapOptions(ValueOptions, total=False):
    key: str
    samples: Selection
    domains: Selection
    size: float
    image: bool | str | os.PathLike[str] | list[str]
    image_scale: float
    image_channels: list[str]
    opacity: float
    ncols: int | None
    ax: Axes | None
    save: Target


_MAP_OPTIONS_DOC = """
    Other Parameters
    ----------------
    key
        The column of domains in `obs`; "domain" by default.
    samples, domains
        The samples to draw, and the domains to keep in colour; by default all.
    size
        A factor on the cells' diameter, which by default lets them just fill the tissue.
    image, image_scale, image_channels
        True for the image in `uns["spatial"]` under the cells; or a PNG, JPEG or TIFF file
        ("SAMPLE=FILE" for each of several samples), its pixels per unit of the coordinates, and
        the channels of its composite.
    opacity
        Of the cells; by default 0.45 over an image.
    ncols, ax, save
        Panels per row; existing axes, for one sample; a file to write at 300 dpi.
    spatial_key, library_key, um_per_unit, layer, use_rep, normalize
        As for the tools.
"""


def domains(adata: AnnData, *, outlines: bool = False, **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of each sample's domains, or of their `outlines` alone. y points down."""
    return _draw_domains(_load(adata, options), {}, options, outlines)


def confidence(adata: AnnData, **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of each cell's confidence in its domain."""
    column = _keys.confidence_of(options.get("key", _keys.DOMAIN))
    cells = _load(adata, options)
    values = require(adata.obs, column, "obs", "key").to_numpy(float)
    return _draw_values(cells, values, Normalize(0, 1), "Confidence", options)


def feature(adata: AnnData, name: str, **options: Unpack[MapOptions]) -> list[Axes]:
    """A map of a gene or marker, from its 1st to 99th percentile. Counts are log-normalised."""
    cells = _load(adata, options, with_values=True)
    values = _core.feature_levels(cells.dataset, cells.kind, name, cells.job).ravel()
    return _draw_values(cells, values, Normalize(*_core.color_range(values)), name, options)


def novel_domains(adata: AnnData, **options: Unpack[MapOptions]) -> list[Axes]:
    """Where the domains lie that the reference lacks, and what sets each apart."""
    key = options.get("key", _keys.DOMAIN)
    cells = _load(adata, options)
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
    return _draw_domains(cells, labels, options)


for _function in (domains, confidence, feature, novel_domains):
    _function.__doc__ = f"{_function.__doc__}\n{_MAP_OPTIONS_DOC}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _load(adata: AnnData, options: MapOptions, with_values: bool = False) -> Labelled:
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


def _draw_domains(
    cells: Labelled, labels: Mapping[str, str], options: MapOptions, outlines: bool = False
) -> list[Axes]:
    names, codes = cells.domains.levels, cells.domains.codes
    legend = {
        labels.get(name, domain_label(name)): cells.colors[names.index(name)]
        for name in select(names, options.get("domains"), "domain")
    }
    if options.get("domains") is not None:
        legend["Other"] = FADED
    elif (codes < 0).any():
        legend["Unassigned"] = _core.unassigned_color
    colors = to_rgba_array([*cells.colors, _core.unassigned_color])[codes]
    lines = [line for label in legend for line in label.splitlines()]
    return _draw(cells, colors, legend, legend_width(lines), options, outlines)


def _draw_values(
    cells: Labelled, values: NDArray[Any], norm: Normalize, label: str, options: MapOptions
) -> list[Axes]:
    scale = ScalarMappable(norm, "viridis")
    return _draw(cells, scale.to_rgba(values), (scale, label), 0.7, options)


def _draw(
    cells: Labelled,
    colors: NDArray[Any],
    key: Mapping[str, str] | tuple[ScalarMappable, str],
    key_inches: float,
    options: MapOptions,
    outlines: bool = False,
) -> list[Axes]:
    samples, codes = cells.dataset.samples.levels, cells.dataset.samples.codes
    shown = select(samples, options.get("samples"), "sample")
    if len(shown) > _MOST_PANELS:
        raise ValueError(f"{len(shown)} samples are too many; name {_MOST_PANELS} with `samples`")
    if options.get("domains") is not None:
        names = cells.domains.levels
        kept = [names.index(name) for name in select(names, options["domains"], "domain")]
        colors[~np.isin(cells.domains.codes, kept)] = to_rgba(FADED)
    coordinates = np.ascontiguousarray(cells.dataset.coordinates[:, :2])
    members = [np.flatnonzero(codes == samples.index(name)) for name in shown]
    extents = np.array([np.ptp(coordinates[rows], axis=0) for rows in members]) + 1e-12
    aspect = float(np.clip(np.median(extents[:, 1] / extents[:, 0]), 0.3, 2.5))
    side = _PANEL_INCHES * (1.4 if len(shown) == 1 else 1 if len(shown) <= 16 else 0.6)
    inches = (side / math.sqrt(aspect), side * math.sqrt(aspect) + 0.3)
    place = (options.get("ax"), options.get("save"), options.get("ncols"))
    with panels(len(shown), inches, *place, side=key_inches) as axes:
        for ax, name, rows in zip(axes, shown, members, strict=True):
            backdrop = cells.backdrops.get(samples.index(name))
            opacity = options.get("opacity", 1 if outlines or not backdrop else _OPACITY_OVER_IMAGE)
            if backdrop:
                ax.imshow(backdrop[0], extent=backdrop[1], zorder=0)
            drawn = (ax, coordinates[rows], colors[rows], options.get("size", 1))
            if backdrop or outlines or opacity < 1:
                draw_mosaic(*drawn, opacity, outlines)
            else:
                draw_cells(*drawn)
            if backdrop:
                ax.set(xlim=backdrop[1][:2], ylim=backdrop[1][2:])
            _draw_scale_bar(ax, cells.dataset.um_per_unit)
            if len(samples) > 1:
                ax.set_title(name)
        if isinstance(key, tuple):
            shrink = min(0.6, 2 / figure_of(axes[0]).get_figheight())
            figure_of(axes[0]).colorbar(key[0], ax=axes, label=key[1], shrink=shrink, pad=0.02)
        else:
            add_legend(axes, key)
    return axes


def _draw_scale_bar(ax: Axes, um_per_unit: float | None) -> None:
    """Under the map, where it hides no tissue."""
    left, right = ax.get_xlim()
    width = (right - left) * (um_per_unit or 1)
    power = 10 ** math.floor(math.log10(width / 3))
    length = power * next(step for step in (5, 2, 1) if step == 1 or step * power <= width / 3)
    text = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    ends = [0.01, 0.01 + length / width]
    ax.plot(
        ends, [-0.03] * 2, "k", lw=1.5, transform=ax.transAxes, clip_on=False, solid_capstyle="butt"
    )
    label = text if um_per_unit else f"{length:g} units"
    ax.text(ends[1] + 0.02, -0.03, label, va="center", size=7, transform=ax.transAxes)
