"""What the domains are made of, and the evidence for their number."""

import os
from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from parcella import _core, _keys, tl
from parcella._options import as_names
from parcella._results import run_notes
from parcella._study import studying
from parcella._tables import to_frame
from parcella.pl._elements import ChartOptions, chart_parts, heat_map, ranked_bars, stacked_bars
from parcella.pl._figure import (
    ROW_INCHES,
    ColorMap,
    FigureOptions,
    Palette,
    Selection,
    domain_label,
    panels,
    recolor,
    select,
)
from parcella.pl._labelled import labelled


def markers(
    adata: AnnData,
    *,
    features: str | Sequence[str] = (),
    cmap: ColorMap = "RdBu_r",
    **options: Unpack[ChartOptions],
) -> Axes:
    """Each domain's mean of its best markers, or of `features`, against the mean of all cells."""
    key, colors, figure, rest = chart_parts(adata, options)
    named = as_names(features)
    cells = labelled(adata, key, rest, with_values=True)
    names, means = _core.profile_markers(cells.dataset, cells.domains, cells.kind, named, cells.job)
    if not names:
        raise ValueError("no feature marks a domain; name some with `features`")
    table = pd.DataFrame(means, cells.domains.levels, names)
    limit = 2 if np.nanmax(np.abs(means)) > 1.25 else 1
    return heat_map(table, colors, "Mean (z-score)", cmap, (-limit, limit), figure)


def gene_sets(
    adata: AnnData,
    sets: str | os.PathLike[str] | Mapping[str, Sequence[str]],
    *,
    n_sets: int = 5,
    cmap: ColorMap = "RdBu_r",
    **options: Unpack[ChartOptions],
) -> Axes:
    """The scores of each domain's `n_sets` highest gene sets, from a GMT file or a mapping."""
    key, colors, figure, rest = chart_parts(adata, options)
    table = tl.gene_sets(adata, sets, key=key, **rest)
    shown = table.groupby("domain", sort=False).head(n_sets).sort_values("score", ascending=False)
    scores = table.pivot(index="domain", columns="gene_set", values="score")
    scores = scores.loc[
        table["domain"].unique(), shown.drop_duplicates("gene_set").sort_index()["gene_set"]
    ]
    limit = np.nanmax(np.abs(scores))
    return heat_map(scores, colors, "Score", cmap, (-limit, limit), figure)


def borders(adata: AnnData, *, cmap: ColorMap = "Blues", **options: Unpack[ChartOptions]) -> Axes:
    """A row per domain, with the per cent of its border that it shares with each other."""
    key, colors, figure, rest = chart_parts(adata, options)
    with studying(adata, key, rest) as study:
        table, names = to_frame(study.borders()), study.domains.levels
    shares = table.pivot(index="domain", columns="neighbor", values="share")
    percents = 100 * shares.reindex(index=names, columns=names).rename(columns=domain_label)
    return heat_map(percents, colors, "Of its border (%)", cmap, (0, None), figure)


def composition(
    adata: AnnData, *, samples: Selection = None, **options: Unpack[ChartOptions]
) -> Axes:
    """Each domain's share of each sample's assigned cells, with the samples in the given order."""
    key, colors, figure, rest = chart_parts(adata, options)
    cells = labelled(adata, key, rest, with_values=False)
    table = to_frame(_core.cell_composition(cells.dataset.samples, cells.domains))
    shown = select(cells.dataset.samples.levels, samples, "sample")
    shares = table.pivot(index="sample", columns="domain", values="cell_share")
    legend = {domain_label(name): colors[name] for name in cells.domains.levels}
    return stacked_bars(shares.loc[shown, cells.domains.levels], legend, "samples", figure)


def cell_types(
    adata: AnnData, *, cell_types: str | None = None, **options: Unpack[ChartOptions]
) -> Axes:
    """Each domain's make-up of cell types. Here `palette` colours the types."""
    palette = options.pop("palette", None)
    key, _, figure, rest = chart_parts(adata, options)
    table = tl.cell_types(adata, cell_types=cell_types, key=key, **rest)
    types = list(table["cell_type"].unique())
    shares = table.pivot(index="domain", columns="cell_type", values="share")
    shares = shares.loc[table["domain"].unique(), types].rename(index=domain_label)
    return stacked_bars(shares, type_colors(types, palette), "domains", figure)


def type_colors(names: list[str], palette: Palette) -> dict[str, str]:
    return recolor(dict(zip(names, _core.domain_colors(names), strict=True)), palette)


def overview(adata: AnnData, **options: Unpack[ChartOptions]) -> list[Axes]:
    """Each domain's cells, the samples that have it, and its Moran's I."""
    key, colors, figure, rest = chart_parts(adata, options)
    table = tl.overview(adata, key=key, **rest)
    labels = {"n_cells": "Cells", "n_samples": "Samples", "morans_i": "Moran's I"}
    with panels(3, (1.9, ROW_INCHES * len(table) + 0.7), **figure) as axes:
        for ax, (column, label) in zip(axes, labels.items(), strict=True):
            ax.barh(table.index, table[column], color=[colors[name] for name in table["domain"]])
            ax.set(xlabel=label, ylim=(len(table) - 0.5, -0.5), yticks=[])
        axes[0].set_yticks(table.index, map(domain_label, table["domain"]))
        axes[1].xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return axes


def autocorrelation(
    adata: AnnData, *, n_features: int = 25, **options: Unpack[ChartOptions]
) -> Axes:
    """The features with the highest Moran's I."""
    key, _, figure, rest = chart_parts(adata, options)
    table = tl.autocorrelation(adata, key=key, **rest).nlargest(n_features, "morans_i")
    return ranked_bars(table.set_index("feature")["morans_i"], ["0.4"], "Moran's I", figure)


def k_evidence(adata: AnnData, *, key: str = _keys.DOMAIN, **figure: Unpack[FigureOptions]) -> Axes:
    """The score of each number of domains, from a run that chose the number itself."""
    evidence = run_notes(adata, key).get("k_evidence")
    if evidence is None:
        raise ValueError(f"no run chose the number of domains in {key!r}; leave out `n_domains`")
    is_chosen = evidence.get("chosen", evidence["k"] == adata.obs[key].nunique())
    with panels(1, (3.4, 2.3), **figure) as [ax]:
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
