from collections.abc import Sequence
from typing import Literal, TypedDict, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import TissueOptions, keywords
from parcella.tl._method import run_method


class ModelOptions(TypedDict, total=False):
    hidden: Sequence[int]
    latent: int
    noise: float
    masked_share: float
    edge_removal: float
    teleport: float
    diffusion_rounds: int
    reconstruction_weight: float
    adjacency_weight: float
    cell_redundancy_weight: float
    feature_redundancy_weight: float
    guidance_weight: float
    learning_rate: float
    weight_decay: float
    steps: int
    guided_steps: int
    tolerance: float
    batch_cells: int


@keywords("sgae")
def sgae(
    adata: AnnData,
    *,
    n_domains: int | Sequence[int] | None = None,
    variant: Literal["adaptive", "paper"] | None = None,
    aim: Literal["domains", "cell-types"] | None = None,
    clustering: Literal["auto", "mixture", "kmeans", "leiden"] | None = None,
    refine: bool | None = None,
    reach: float | None = None,
    spatial_factors: bool | None = None,
    cross_weight: float | None = None,
    n_preclusters: int | None = None,
    model: ModelOptions | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[TissueOptions],
) -> AnnData | None:
    """Find domains or cell types with a Siamese graph autoencoder (Cao et al. 2024).

    Writes `obs[key_added]` and its confidence, the embedding `obsm["X_sgae"]`, the soft
    assignments `obsm["sgae_probabilities"]`, and the choices and losses to `uns["parcella"]`.

    Parameters
    ----------
    model
        Settings of the network and its training, such as `{"latent": 32, "steps": 200}`.
    """
    arguments = dict(locals())
    known = ModelOptions.__annotations__
    if unknown := sorted((model or {}).keys() - known.keys()):
        raise TypeError(f"model has no setting {unknown[0]!r}; it has {', '.join(known)}")
    arguments |= arguments.pop("model") or {}
    return run_method(_core.Method.named("sgae"), arguments)
