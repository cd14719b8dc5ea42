"""The HTML report, from Python."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import check_anndata
from parcella._images import stored_images
from parcella._options import ValueOptions, as_names, keywords
from parcella._palette import colors_of
from parcella._study import Need, all_columns, studying
from parcella._tables import to_table
from parcella.tl._edit import other_levels

Image = str | os.PathLike[str] | Sequence[str] | None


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
    tables: Mapping[str, pd.DataFrame] | None = None,
    max_cells: int | None = None,
    image: Image = None,
    image_scale: float | None = None,
    image_channels: Sequence[str] | None = None,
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
    tables
        Results of `pc.tl` to show, under any of "markers", "instances", "paga", "margin_profile"
        and "depth_profile".
    force
        Replace a file that is already there.
    """
    if replicates is not None and tests is None:
        raise ValueError("`replicates` needs `tests`: pc.tl.compare without `per_replicate`")
    if unknown := (tables or {}).keys() - _core.report_tables:
        known = ", ".join(_core.report_tables)
        raise ValueError(f"the report shows no table {min(unknown)!r}; `tables` takes {known}")
    shown: dict[str, Any] = {"title": title, "features": features, "max_cells": max_cells}
    shown |= {"image": image, "image_scale": image_scale, "image_channels": image_channels}
    with opening(adata, key, shown, options, "anything") as (study, content):
        content.comparison.tests = _table(tests)
        content.comparison.values = _table(replicates)
        content.composition = _table(composition)
        content.tables = {name: to_table(table) for name, table in (tables or {}).items()}
        study.report(path, force, content)
    return Path(path)


@contextmanager
def opening(
    adata: AnnData, key: str, shown: dict[str, Any], options: Mapping[str, Any], need: Need
) -> Iterator[tuple[_core.Study, _core.ReportContent]]:
    """The study, and what the AnnData holds for its page. `shown` are the page's options."""
    check_anndata(adata)
    content = _core.ReportContent(shown)
    named = as_names(shown["features"])
    others = [name for name in all_columns(adata) if name != key]
    numeric = {name for name in others if pd.api.types.is_numeric_dtype(adata.obs[name])}
    columns = [
        name
        for name in others
        if name in named or (name not in numeric and not name.startswith(f"{key}_"))
    ]
    measures = [
        name
        for name in others
        if name in numeric and re.search("distance_to_|relative_depth|pseudotime", name)
    ]
    pixels = adata.obsm.keys() & {"spatial_pixels"}
    with studying(adata, key, options, need, columns, pixels, other_levels(adata, key)) as study:
        content.colors = colors_of(study, adata, key)
        content.cell_columns = to_table(adata.obs[measures])
        if "spatial_registered" in adata.obsm:
            content.set_registered(np.ascontiguousarray(adata.obsm["spatial_registered"], float))
        samples = study.dataset.samples.levels
        content.sample_images = stored_images(adata, samples, options.get("spatial_key"))
        yield study, content


def _table(frame: pd.DataFrame | None) -> _core.Table:
    return _core.Table() if frame is None else to_table(frame)
