"""A measure of each domain, between groups of samples."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from parcella import _keys
from parcella._palette import palette
from parcella.pl._figure import Selection, Target, domain_label, panels, select


def comparison(
    adata: AnnData,
    replicates: pd.DataFrame,
    *,
    tests: pd.DataFrame | None = None,
    measure: str = "cell_share",
    domains: Selection = None,
    key: str = _keys.DOMAIN,
    ncols: int | None = None,
    ax: Axes | None = None,
    save: Target = None,
) -> list[Axes]:
    """A panel per domain, with a dot per sample or donor and a line at each group's mean.

    Parameters
    ----------
    replicates, tests
        What `pc.tl.compare` returned, with and without `per_replicate`. `tests` adds p-values.
    measure
        Such as "cell_share", "area" or a feature's name.
    """
    if "replicate" not in replicates:
        raise ValueError("`replicates` must come from pc.tl.compare(..., per_replicate=True)")
    select(list(replicates["measure"].unique()), measure, "measure")
    points = replicates[replicates["measure"] == measure].astype({"domain": str, "group": str})
    shown = select(list(points["domain"].unique()), domains, "domain")
    groups = list(replicates["group"].astype(str).unique())
    colors = palette(adata, key=key)
    is_share = points["family"].iloc[0] == "share"
    is_crowded = max(map(len, groups)) > 7
    with panels(len(shown), (0.7 + 0.45 * len(groups), 2.1), ax, save, ncols) as axes:
        for panel, domain in zip(axes, shown, strict=True):
            for x, group in enumerate(groups):
                values = points.loc[
                    (points["domain"] == domain) & (points["group"] == group), "value"
                ]
                # Golden steps spread the dots evenly.
                spread = 0.45 * ((0.5 + 0.618 * np.arange(len(values))) % 1 - 0.5)
                panel.scatter(
                    x + spread, values, 16, colors[domain], ec="0.2", lw=0.4, clip_on=False
                )
                panel.hlines(values.mean(), x - 0.32, x + 0.32, color="black", linewidth=1.2)
            panel.set_xticks(range(len(groups)), groups)
            if is_crowded:
                panel.set_xticks(range(len(groups)), groups, rotation=40, ha="right")
            panel.set_xlim(-0.6, len(groups) - 0.4)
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
