from collections.abc import Sequence
from typing import Literal, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import TissueOptions, keywords
from parcella.tl._method import run_method


@keywords("scgp")
def scgp(
    adata: AnnData,
    *,
    n_domains: int | Sequence[int] | None = None,
    variant: Literal["adaptive", "paper"] | None = None,
    resolution: float | None = None,
    n_neighbors: int | None = None,
    spatial_edges: bool | None = None,
    damp_outliers: bool | None = None,
    min_share: float | None = None,
    smooth_rounds: int | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[TissueOptions],
) -> AnnData | None:
    """Find domains by spatial cellular graph partitioning (Wu et al. 2024).

    Writes `obs[key_added]`, the confidence beside it, and the choices made to `uns["parcella"]`.
    """
    return run_method(_core.Method.named("scgp"), locals())
