"""Tissues whose domains are known."""

from typing import Literal

from anndata import AnnData

from parcella import _core
from parcella._from_dataset import to_anndata
from parcella._job import running
from parcella._options import keywords


@keywords("simulate")
def simulate(
    *,
    n_samples: int | None = None,
    n_cells: int | None = None,
    n_domains: int | None = None,
    pattern: Literal["blobs", "layers", "thin-layers", "rings"] | None = None,
    n_patches: int | None = None,
    imbalance: float | None = None,
    n_rare: int | None = None,
    absent: bool | None = None,
    layout: Literal["cells", "hexagonal", "square", "volume"] | None = None,
    values: Literal["intensities", "counts"] | None = None,
    n_features: int | None = None,
    depth: float | None = None,
    purity: float | None = None,
    noise: float | None = None,
    batch_effect: float | None = None,
    effect: float | None = None,
    seed: int | None = None,
    n_threads: int | None = None,
) -> AnnData:
    """A simulated cohort with `sample`, `truth`, `cell_type` and `condition` in `obs`.

    `parcella simulate --help` shows the defaults.
    """
    settings = dict(locals())
    with running(settings.pop("n_threads")) as job:
        return to_anndata(_core.simulate(settings, job))
