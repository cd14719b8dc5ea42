import os
from functools import partial
from typing import Literal, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._anndata import check_anndata, require
from parcella._job import configure, running
from parcella._reference import Reference
from parcella._tables import to_categorical
from parcella.tl._method import (
    InputOptions,
    documents_input_options,
    following_run,
    prepare_input,
    run_method,
    stored_reference,
)


@documents_input_options
def reference(
    adata: AnnData,
    labels: str = _keys.DOMAIN,
    *,
    pseudo_nodes: Literal["selection", "sampling"] | None = None,
    n_pseudo_nodes: int | None = None,
    **options: Unpack[InputOptions],
) -> Reference:
    """Make a reference from a column of `obs`. Cells without a label only serve as neighbours.

    If `pc.tl.sgae` or `pc.tl.extend` wrote the column and it is unchanged, and no other argument is
    given, this is that run's own reference: with the trained encoder, or the old reference with the
    novel domains added. Otherwise, options that are not given, such as `layer` and `exclude`, are
    those of the run that wrote the column. `use_rep` is not among them.

    Parameters
    ----------
    labels
        The column of domains.
    pseudo_nodes, n_pseudo_nodes
        How the paper's variant sees a domain, and by how many nodes.
    """
    check_anndata(adata)
    column = require(adata.obs, labels, "obs", "labels")
    is_plain = not options and pseudo_nodes is None and n_pseudo_nodes is None
    if is_plain and (stored := stored_reference(adata, labels)):
        return stored
    settings = configure(
        _core.ReferenceOptions(), pseudo_nodes=pseudo_nodes, n_pseudo_nodes=n_pseudo_nodes
    )
    with running(options.get("n_threads"), options.get("verbose", False)) as job:
        dataset, tissue = prepare_input(adata, job, following_run(adata, labels, options))
        built = _core.build_reference(settings, dataset, to_categorical(column), tissue, job)
    return Reference(built)


@documents_input_options
def extend(
    adata: AnnData,
    reference: Reference | str | os.PathLike[str],
    *,
    variant: Literal["adaptive", "paper"] | None = None,
    novel: bool | None = None,
    novelty_threshold: float | None = None,
    n_neighbors: int | None = None,
    n_reference_neighbors: int | None = None,
    ratio: float | None = None,
    resolution: float | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[InputOptions],
) -> AnnData | None:
    """Give each cell a domain of the reference, or one named `novel_1`, `novel_2`, ...

    The novel domains are described in `uns["parcella"][key_added]["novel_domains"]`.

    Parameters
    ----------
    reference
        A reference, or the path of one.
    variant
        "paper" is SCGP-Extension as published (Wu et al. 2024).
    novel, novelty_threshold
        Whether to look for novel domains, and a factor on how far off they must lie.
    n_neighbors, n_reference_neighbors, ratio, resolution
        The paper's k, k', r and gamma.
    key_added, copy
        The column to write, and whether to return a copy instead of changing `adata`.
    """
    if isinstance(reference, str | os.PathLike):
        reference = Reference.load(reference)
    if not isinstance(reference, Reference):
        raise TypeError(
            f"`reference` is of the type {type(reference).__name__}; give the query first, and "
            "then a file's path or what `pc.tl.reference(labelled_adata, labels)` returns"
        )
    settings = configure(
        _core.ExtensionOptions(),
        variant=variant,
        novel=novel,
        novelty_threshold=novelty_threshold,
        n_neighbors=n_neighbors,
        n_reference_neighbors=n_reference_neighbors,
        ratio=ratio,
        resolution=resolution,
    )
    method = partial(_core.extend, reference.core, settings)
    return run_method(adata, method, key_added, copy, **options)
