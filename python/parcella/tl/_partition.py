from collections.abc import Mapping, Sequence
from typing import Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import TissueOptions, as_names, keywords
from parcella.tl._method import run_method


@keywords("partition")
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
    **options: Unpack[TissueOptions],
) -> AnnData | None:
    """Find domains with the default method, which needs no setting.

    Writes `obs[key_added]`, its confidence, and a coarser and a finer level such as
    `domain_coarse` and `domain_fine`; and `obsm["X_partition"]` and
    `obsm["partition_probabilities"]`. `uns["parcella"][key_added]` holds the choices made, the
    `tree` and `hierarchy` of the domains, their `domain_evidence` and, if their number was
    chosen, `k_evidence`.

    Parameters
    ----------
    modalities
        Further embeddings in `obsm`, each with its weight beside the main features' 1.
    marker_lists
        Names for domains, each with the features that are known to be high there.
    """
    arguments = dict(locals())
    arguments["modalities"] = [f"{name}={weight}" for name, weight in (modalities or {}).items()]
    lists = arguments.pop("marker_lists") or {}
    method = _core.Method.partition([(name, as_names(markers)) for name, markers in lists.items()])
    return run_method(method, arguments)
