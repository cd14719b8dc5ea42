from collections.abc import Sequence
from functools import partial
from typing import Literal, TypedDict, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._job import configure
from parcella.tl._method import InputOptions, documents_input_options, domain_counts, run_method


class ModelOptions(TypedDict, total=False):
    hidden: Sequence[int]
    latent: int
    noise: float
    edge_removal: float
    teleport: float
    diffusion_rounds: int
    reconstruction_weight: float
    adjacency_weight: float
    cell_redundancy_weight: float
    feature_redundancy_weight: float
    guidance_weight: float
    learning_rate: float
    steps: int
    guided_steps: int
    tolerance: float
    batch_cells: int


@documents_input_options
def sgae(
    adata: AnnData,
    *,
    n_domains: int | Sequence[int] | None = None,
    aim: Literal["domains", "cell-types"] | None = None,
    clustering: Literal["mixture", "kmeans", "leiden"] | None = None,
    refine: bool | None = None,
    reach: float | None = None,
    spatial_factors: bool | None = None,
    cross_weight: float | None = None,
    n_preclusters: int | None = None,
    model: ModelOptions | None = None,
    key_added: str = _keys.DOMAIN,
    copy: bool = False,
    **options: Unpack[InputOptions],
) -> AnnData | None:
    """Find domains or cell types with a Siamese graph autoencoder (Cao et al. 2024).

    Writes `obs[key_added]` and its confidence, the embedding `obsm["X_sgae"]`, the soft
    assignments `obsm["sgae_probabilities"]`, and the choices and losses to `uns["parcella"]`.

    Parameters
    ----------
    n_domains
        Exactly this many groups; chosen from the data by default. Several add the columns
        `domain_k5`, ..., and the embedding is that of the first.
    aim
        Tissue domains (the default), or cell types informed by their surroundings.
    clustering
        How the embedding becomes labels; "mixture" by default.
    refine
        Whether a cell takes the label of most of its spatial neighbours.
    reach
        How far the encoder looks, in rounds of diffusion. For domains it comes from the data.
    spatial_factors
        False seeks domains in the features themselves, not in what neighbours share most.
    cross_weight, n_preclusters
        The weight, 0 to 1, of edges between cells of different pre-clusters, and their number.
    model
        Settings of the network and its training, such as `{"latent": 32, "steps": 200}`.
    key_added, copy
        The column to write, and whether to return a copy instead of changing `adata`.
    """
    settings = configure(
        _core.SgaeOptions(),
        n_domains=domain_counts(n_domains),
        aim=aim,
        clustering=clustering,
        refine=refine,
        reach=reach,
        spatial_factors=spatial_factors,
        cross_weight=cross_weight,
        n_preclusters=n_preclusters,
    )
    known = ModelOptions.__annotations__
    if unknown := sorted((model or {}).keys() - known.keys()):
        raise TypeError(f"model has no setting {unknown[0]!r}; it has {', '.join(known)}")
    configure(settings.model, **(model or {}))
    return run_method(adata, partial(_core.sgae, settings), key_added, copy, **options)
