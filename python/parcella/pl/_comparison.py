"""A measure of each domain, between groups of samples."""

from typing import Unpack

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from parcella import _keys
from parcella._palette import palette as stored_palette
from parcella.pl._elements import draw_dots, draw_level, name_ticks
from parcella.pl._figure import (
    FigureOptions,
    Palette,
    Selection,
    domain_label,
    panels,
    recolor,
    select,
)


def comparison(
    adata: AnnData,
    replicates: pd.DataFrame,
    *,
    tests: pd.DataFrame | None = None,
    measure: str = "cell_share",
    domains: Selection = None,
    key: str = _keys.DOMAIN,
    ncols: int | None = None,
    palette: Palette = None,
    **figure: Unpack[FigureOptions],
) -> list[Axes]:
    """A panel per domain, with a dot per sample or donor and a line at each group's mean.

    Parameters
    ----------
    replicates, tests
        What `pc.tl.compare` returned, with and without `per_replicate`. `tests` adds p-values.
    measure
        Such as "cell_share", "area", a feature's name, or "CD8 T cell in core".
    """
    if "replicate" not in replicates:
        raise ValueError("`replicates` must come from pc.tl.compare(..., per_replicate=True)")
    select(list(replicates["measure"].unique()), measure, "measure")
    points = replicates[replicates["measure"] == measure].astype({"domain": str, "group": str})
    shown = select(list(points["domain"].unique()), domains, "domain")
    groups = list(replicates["group"].astype(str).unique())
    colors = recolor(stored_palette(adata, key=key), palette)
    is_share = points["family"].iloc[0] == "share"
    with panels(len(shown), (0.7 + 0.45 * len(groups), 2.1), ncols=ncols, **figure) as axes:
        for panel, domain in zip(axes, shown, strict=True):
            for x, group in enumerate(groups):
                values = points.loc[
                    (points["domain"] == domain) & (points["group"] == group), "value"
                ]
                draw_dots(panel, x, values, colors.get(domain, "0.6"))
                draw_level(panel, x, values.mean())
            name_ticks(panel, groups)
            panel.set_ylabel(measure.replace("_", " ").capitalize() if is_share else measure)
            panel.set_title(
                "\n".join([domain_label(domain), *_verdicts(tests, domain, measure)]), size=8
            )
            if is_share:
                panel.set_ylim(bottom=0)
                panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return axes


def _verdicts(tests: pd.DataFrame | None, domain: str, measure: str) -> list[str]:
    if tests is None:
        return []
    own = tests[(tests["domain"].astype(str) == domain) & (tests["measure"] == measure)]
    return [
        (f"{a} vs {b}: " if len(own) > 1 else "")
        + ("not tested" if np.isnan(p_value) else f"adj. p = {p_value:.2g}")
        for a, b, p_value in own[["group_a", "group_b", "p_adjusted"]].to_numpy()
    ]
