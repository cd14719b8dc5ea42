"""The HTML report, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import run_notes
from parcella._job import configure
from parcella._labelled import labelled
from parcella._tables import to_table
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._study import as_names, has_values


@documents_input_options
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
    **options: Unpack[InputOptions],
) -> Path:
    """Write one HTML page on the domains in `obs[key]`, which works offline, and return its path.

    Parameters
    ----------
    features
        Features to map beside the domains' markers.
    tests, replicates
        What `pc.tl.compare` returned, without and with `per_replicate`.
    composition
        Where `adata` is only a draw of each sample's cells, the true counts: the columns `sample`,
        `domain` and `n_cells`. A missing domain stands for unassigned cells.
    max_cells
        Beyond these, the maps show a draw; a million by default.
    force
        Replace a file that is already there.
    """
    if replicates is not None and tests is None:
        raise ValueError("`replicates` needs `tests`: pc.tl.compare without `per_replicate`")
    content = configure(
        _core.ReportContent(),
        title=title,
        features=as_names(features),
        composition=_table(composition),
        max_cells=max_cells,
    )
    configure(content.comparison, tests=_table(tests), values=_table(replicates))
    notes = run_notes(adata, key)
    configure(
        content.run,
        version=notes.get("version", _core.version),
        method=notes.get("method"),
        # An h5ad file gives NumPy's types back.
        choices=[(name, np.asarray(v).tolist()) for name, v in notes.get("choices", {}).items()],
        warnings=list(notes.get("warnings", ())),
    )
    tables = {name: to_table(v) for name, v in notes.items() if isinstance(v, pd.DataFrame)}
    confidence = np.ascontiguousarray(adata.obs.get(_keys.confidence_of(key), ()), np.float32)
    with labelled(adata, key, options, has_values(adata, options)) as cells:
        content.colors = cells.colors
        _core.write_report(
            os.fspath(path),
            force,
            cells.dataset,
            cells.domains,
            confidence,
            tables,
            content,
            cells.job,
        )
    return Path(path)


def _table(frame: pd.DataFrame | None) -> _core.Table | None:
    return None if frame is None else to_table(frame)
