import os
from typing import Literal, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import TissueOptions, keywords
from parcella._reference import Reference
from parcella._results import stored_reference
from parcella._study import studying
from parcella.tl._method import run_method


@keywords("reference")
def reference(
    adata: AnnData,
    labels: str = _keys.DOMAIN,
    *,
    pseudo_nodes: Literal["selection", "sampling"] | None = None,
    n_pseudo_nodes: int | None = None,
    **options: Unpack[TissueOptions],
) -> Reference:
    """Make a reference from a column of `obs`. Cells without a label only serve as neighbours.

    If `pc.tl.sgae` or `pc.tl.extend` wrote the column and it is unchanged, and no other argument is
    given, this is that run's own reference: with the trained encoder, or the old reference with the
    novel domains added. Otherwise, options that are not given, such as `layer` and `exclude`, are
    those of the run that wrote the column. `use_rep` is not among them.
    """
    settings = {"pseudo_nodes": pseudo_nodes, "n_pseudo_nodes": n_pseudo_nodes}
    is_plain = not options and not any(settings.values())
    if is_plain and labels in adata.obs and (stored := stored_reference(adata, labels)):
        return stored
    with studying(adata, labels, options, "anything") as study:
        return Reference(study.reference(settings))


@keywords("extend")
def extend(
    adata: AnnData,
    reference: Reference | str | os.PathLike[str],
    *,
    variant: Literal["adaptive", "paper"] | None = None,
    novel: bool | None = None,
    false_novelty: float | None = None,
    novelty_threshold: float | None = None,
    n_neighbors: int | None = None,
    n_reference_neighbors: int | None = None,
    ratio: float | None = None,
    resolution: float | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[TissueOptions],
) -> AnnData | None:
    """Give each cell a domain of the reference, or one named `novel_1`, `novel_2`, ...

    The novel domains are described in `uns["parcella"][key_added]["novel_domains"]`.

    Parameters
    ----------
    reference
        A reference, or the path of one.
    """
    arguments = dict(locals())
    del arguments["reference"]
    if isinstance(reference, str | os.PathLike):
        reference = Reference.load(reference)
    if not isinstance(reference, Reference):
        raise TypeError(
            f"`reference` is of the type {type(reference).__name__}; give the query first, and "
            "then a file's path or what `pc.tl.reference(labelled_adata, labels)` returns"
        )
    return run_method(_core.Method.extension(reference.core), arguments)
