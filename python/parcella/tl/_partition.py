from collections.abc import Mapping, Sequence
from functools import partial
from typing import Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._job import configure
from parcella.tl._method import InputOptions, documents_input_options, domain_counts, run_method


@documents_input_options
def partition(
    adata: AnnData,
    *,
    n_domains: int | Sequence[int] | None = None,
    levels: int | Sequence[int] | None = None,
    within: str | int | None = None,
    within_key: str | None = None,
    modalities: Mapping[str, float] | None = None,
    marker_lists: Mapping[str, str | Sequence[str]] | None = None,
    sketch_size: int | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[InputOptions],
) -> AnnData | None:
    """Find domains with the default method, which needs no setting.

    Writes `obs[key_added]` and the confidence beside it. `uns["parcella"][key_added]` holds the
    choices made, the `hierarchy` of the domains and, if their number was chosen, `k_evidence`.

    Parameters
    ----------
    n_domains
        Exactly this many domains; chosen from the data by default. Several add the columns
        `domain_k5`, ... from one run.
    levels
        Also join the domains into this many nested groups, as the columns `domain_level3`, ...
    within, within_key
        Divide only the cells with the label `within` in `obs[within_key]` ("domain" by default).
        The other cells keep their label.
    modalities
        Further embeddings in `obsm`, each with its weight beside the main features' 1.
    marker_lists
        Names for domains, each with the features that are known to be high there.
    sketch_size
        The most cells to fit on. The fit then labels all.
    key_added, copy
        The column to write, and whether to return a copy instead of changing `adata`.
    """
    weights = {name.removeprefix("obsm/"): weight for name, weight in (modalities or {}).items()}
    settings = configure(
        _core.PartitionOptions(),
        n_domains=domain_counts(n_domains),
        levels=domain_counts(levels),
        within=None if within is None else str(within),
        within_key=within_key,
        modalities=[_core.Modality(name, weight) for name, weight in weights.items()],
        marker_lists=[
            _core.MarkerList(name, [markers] if isinstance(markers, str) else list(markers))
            for name, markers in (marker_lists or {}).items()
        ],
        sketch_size=sketch_size,
    )
    earlier = []
    if within is not None:
        confidence = _keys.confidence_of(settings.within_key)
        earlier = [settings.within_key, *([confidence] if confidence in adata.obs else [])]
    method = partial(_core.partition, settings)
    return run_method(adata, method, key_added, copy, earlier, weights, **options)
