"""Corrections of domains."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import check_anndata, require
from parcella._in_memory import InMemory
from parcella._options import CellOptions, keywords
from parcella._palette import as_hex
from parcella._reference import Reference
from parcella._results import store_reference, stored_reference
from parcella._study import Need, studying
from parcella._tables import to_table

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@keywords("edit")
def edit(
    adata: AnnData,
    *,
    rename: Mapping[Any, str] | None = None,
    colors: Mapping[Any, Any] | None = None,
    level: str | int | None = None,
    regions: Files | Mapping[str, Any] | None = None,
    regions_scale: float | None = None,
    key: str = _keys.DOMAIN,
    key_added: str | None = None,
    copy: bool = False,
    **options: Unpack[CellOptions],
) -> AnnData | None:
    """Rename, merge, recolour or redraw domains. Every other cell keeps its label.

    The level is chosen first; then come the names, the regions and the colours. The table
    `uns["parcella"][key]["edits"]` lists what was done.

    Parameters
    ----------
    rename
        From old names to new ones. Domains that get one name are merged.
    colors
        Any of Matplotlib's colours, by domain.
    regions
        Files of marks, or GeoJSON as a dict. The cells of each shape get its class.
    key_added
        The name to write under; by default `key`, whose domains are replaced.
    """
    marks = read_marks(regions, regions_scale)
    if level is not None:
        marks.level = str(level)
    marks.rename |= {str(old): str(new) for old, new in (rename or {}).items()}
    chosen = {str(name): as_hex(color) for name, color in (colors or {}).items()}
    marks.colors |= chosen
    return correct(adata, marks, key, key_added or key, copy, options, recolored=chosen)


def read_marks(source: Files | Mapping[str, Any] | None, scale: float | None) -> _core.Marks:
    if isinstance(source, Mapping):
        return _core.Marks.parse(json.dumps(source), scale)
    files = [source] if isinstance(source, str | os.PathLike) else source or ()
    return _core.Marks.read([os.fspath(file) for file in files], scale)


def correct(
    adata: AnnData,
    marks: _core.Marks,
    key: str,
    key_added: str,
    copy: bool,
    options: Mapping[str, Any],
    *,
    refit: bool = False,
    labels: str | None = None,
    recolored: Mapping[str, str] | None = None,
) -> AnnData | None:
    """Apply `marks`, or those in the column `labels`, to the domains in `obs[key]`."""
    check_anndata(adata)
    require(adata.obs, key, "obs", "start" if refit else "key")
    earlier = stored_reference(adata, key)
    need: Need = "run-features" if refit or earlier else "nothing"
    with studying(adata, key, options, need, [labels]) as study:
        if labels:
            marks.mark_column(study, labels)
        reference = earlier.core if earlier else None
        result = _core.correct(study, other_levels(adata, key), marks, refit, reference)
        _core.check_recolored(result, marks.rename, dict(recolored or {}))
        target = adata.copy() if copy else adata
        sample_key = options.get("library_key") or ""
        _core.store_result(
            InMemory(target), study.dataset, sample_key, result, key_added, study.job
        )
    if own := _core.own_reference(result):
        store_reference(target, key_added, Reference(own))
    return target if copy else None


def other_levels(adata: AnnData, key: str) -> _core.Table:
    """The result's other columns, under the names that they have in cells.csv."""
    pattern = re.compile(re.escape(key) + r"(_(?:coarse|fine|marked|k\d+|level\d+))")
    found = filter(None, (pattern.fullmatch(str(name)) for name in adata.obs))
    names = {match[0]: _keys.DOMAIN + match[1] for match in found}
    return to_table(adata.obs[list(names)].rename(columns=names))
