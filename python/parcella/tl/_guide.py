"""Domains from a few marked cells."""

from collections.abc import Mapping
from typing import Any, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import TissueOptions, keywords
from parcella.tl._edit import Files, correct, read_marks
from parcella.tl._method import run_method


@keywords("guide")
def guide(
    adata: AnnData,
    *,
    labels: str | None = None,
    marks: Files | Mapping[str, Any] | None = None,
    regions_scale: float | None = None,
    start: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
    **options: Unpack[TissueOptions],
) -> AnnData | None:
    """Find domains from a few marked cells, in all samples. Marked cells keep their label.

    Writes `obs["domain"]`, its confidence, and the marks as `obs["domain_marked"]`. The table
    `uns["parcella"]["domain"]["suggestions"]` has the cells where a further mark would help most.

    Parameters
    ----------
    marks
        Instead of `labels`: files of marks, or GeoJSON as a dict.
    start
        A column of domains to correct. Only those that a mark lies in can lose cells.
    key_added
        The name to write under; by default `start`, or else "domain".
    """
    if (labels is None) == (marks is None):
        raise ValueError("say where the marks are with one of `labels` and `marks`")
    drawn = read_marks(marks, regions_scale)
    key_added = key_added or start or _keys.DOMAIN
    if start is not None:
        return correct(adata, drawn, start, key_added, copy, options, refit=True, labels=labels)
    arguments = {"adata": adata, "key_added": key_added, "copy": copy, "options": options}
    return run_method(_core.guide_method(drawn), arguments | {"labels": labels})
