"""The HTML report, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._options import ValueOptions, keywords
from parcella._palette import colors_of
from parcella._study import studying
from parcella._tables import to_table


@keywords("report")
def report(
    adata: AnnData,
    path: str | os.PathLike[str] = "report.html",
    *,
    key: str = _keys.DOMAIN,
    title: str | None = None,
    features: str | Sequence[str] = (),
    tests: pd.DataFrame | None = None,
    replicates: pd.DataFrame | None = None,
    composition: pd.DataFrame | None = None,
    max_cells: int | None = None,
    force: bool = False,
    **options: Unpack[ValueOptions],
) -> Path:
    """Write one HTML page on the domains in `obs[key]`, which works offline, and return its path.

    Parameters
    ----------
    tests, replicates
        What `pc.tl.compare` returned, without and with `per_replicate`.
    composition
        Where `adata` is only a draw of each sample's cells, the true counts: the columns `sample`,
        `domain` and `n_cells`. A missing domain stands for unassigned cells.
    force
        Replace a file that is already there.
    """
    if replicates is not None and tests is None:
        raise ValueError("`replicates` needs `tests`: pc.tl.compare without `per_replicate`")
    content = _core.ReportContent({"title": title, "features": features, "max_cells": max_cells})
    content.comparison.tests = _table(tests)
    content.comparison.values = _table(replicates)
    content.composition = _table(composition)
    with studying(adata, key, options, "anything") as study:
        content.colors = colors_of(study, adata, key)
        study.report(path, force, content)
    return Path(path)


def _table(frame: pd.DataFrame | None) -> _core.Table:
    return _core.Table() if frame is None else to_table(frame)
