"""The marker heat map, the composition, and the evidence for the number of domains."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from parcella import _core, _keys
from parcella._options import CellOptions, ValueOptions, as_names
from parcella._results import run_notes
from parcella._tables import to_frame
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
from parcella.pl._labelled import labelled

_ROW_INCHES = 0.2
_LETTER_INCHES = 0.065


def markers(
    adata: AnnData,
    *,
    features: str | Sequence[str] = (),
    key: str = _keys.DOMAIN,
    ax: Axes | None = None,
    save: Target = None,
    **options: Unpack[ValueOptions],
) -> Axes:
    """Each domain's mean of its best markers, or of `features`, against the mean of all cells."""
    named = as_names(features)
    cells = labelled(adata, key, options, with_values=True)
    names, means = _core.profile_markers(cells.dataset, cells.domains, cells.kind, named, cells.job)
    if not names:
        raise ValueError("no feature marks a domain; name some with `features`")
    labels = [domain_label(name) for name in cells.domains.levels]
    limit = 2 if np.nanmax(np.abs(means)) > 1.25 else 1
    inches = (
        _ROW_INCHES * len(names) + _LETTER_INCHES * max(map(len, labels)) + 1.2,
        max(1.2, _ROW_INCHES * len(labels)) + _LETTER_INCHES * max(map(len, names)) + 0.3,
    )
    with panels(1, inches, ax, save) as [ax]:
        mesh = ax.pcolormesh(means, cmap="RdBu_r", vmin=-limit, vmax=limit, ec="white", lw=0.4)
        for row, color in enumerate(cells.colors):
            ax.add_patch(Rectangle((-1, row + 0.1), 0.7, 0.8, facecolor=color))
        ax.set(xlim=(-1, len(names)), ylim=(len(labels), 0))
        ax.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90)
        ax.set_yticks(np.arange(len(labels)) + 0.5, labels)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        figure_of(ax).colorbar(
            mesh, label="Mean (z-score)", pad=0.02, aspect=12, shrink=min(1, 7 / len(labels))
        )
    return ax


def composition(
    adata: AnnData,
    *,
    samples: Selection = None,
    key: str = _keys.DOMAIN,
    ax: Axes | None = None,
    save: Target = None,
    **options: Unpack[CellOptions],
) -> Axes:
    """Each domain's share of each sample's assigned cells, with the samples in the given order."""
    most_labelled = 60
    cells = labelled(adata, key, options, with_values=False)
    table = to_frame(_core.cell_composition(cells.dataset.samples, cells.domains))
    shown = select(cells.dataset.samples.levels, samples, "sample")
    shares = table.pivot(index="sample", columns="domain", values="cell_share").loc[shown].fillna(0)
    legend = dict(zip(map(domain_label, cells.domains.levels), cells.colors, strict=True))
    is_labelled = len(shown) <= most_labelled
    rows = max(min(len(shown), most_labelled), 0.85 * min(len(legend), 18))
    inches = (3.5 + _LETTER_INCHES * max(map(len, shown)), _ROW_INCHES * rows + 0.6)
    with panels(1, inches, ax, save, side=legend_width(list(legend))) as [ax]:
        start = pd.Series(0.0, shares.index)
        for name, color in zip(cells.domains.levels, cells.colors, strict=True):
            end = start + shares[name]
            if is_labelled:
                ax.barh(range(len(shown)), shares[name], 0.8, start, color=color)
            else:  # One shape per domain, since thousands of bars are slow to draw.
                edges = np.repeat(np.arange(len(shown) + 1) - 0.5, 2)[1:-1]
                ax.fill_betweenx(edges, start.repeat(2), end.repeat(2), color=color, lw=0)
            start = end
        ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xlabel="Share of cells", yticks=[])
        if is_labelled:
            ax.set_yticks(range(len(shown)), shown)
        else:
            ax.set_ylabel(f"{len(shown):,} samples")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        add_legend([ax], legend)
    return ax


def k_evidence(
    adata: AnnData, *, key: str = _keys.DOMAIN, ax: Axes | None = None, save: Target = None
) -> Axes:
    """The score of each number of domains, from a run that chose the number itself."""
    evidence = run_notes(adata, key).get("k_evidence")
    if evidence is None:
        raise ValueError(f"no run chose the number of domains in {key!r}; leave out `n_domains`")
    is_chosen = evidence.get("chosen", evidence["k"] == adata.obs[key].nunique())
    with panels(1, (3.4, 2.3), ax, save) as [ax]:
        ax.plot(evidence["k"], evidence["score"], "o-", color="0.5", markersize=3, linewidth=1)
        for k, score in evidence.loc[is_chosen.astype(bool), ["k", "score"]].to_numpy():
            ax.plot(k, score, "o", color="black")
            ax.annotate(
                f"chosen: {k:g}", (k, score), (0, 6), textcoords="offset points", ha="center"
            )
        if "gain_needed" in evidence:
            ax.bar(evidence["k"], evidence["gain"], color="0.8", label="Gain over one fewer")
            ax.plot(evidence["k"], evidence["gain_needed"], "k--", lw=0.8, label="Gain needed")
            ax.legend(loc="center right")
        ax.set(xlabel="Number of domains", ylabel="Score", ymargin=0.15)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
