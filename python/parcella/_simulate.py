"""Tissues whose domains are known."""

from typing import Literal

from anndata import AnnData

from parcella import _core
from parcella._from_dataset import to_anndata
from parcella._job import configure, running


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

    Parameters
    ----------
    n_samples, n_cells
        The samples, and the cells of each. The first half are "control", the others "disease".
    n_domains, n_rare
        The domains, and how many of them are small islands.
    pattern, n_patches
        The domains' shape, and the blobs per domain and sample.
    imbalance
        The first domain's size over the last common one's.
    absent
        Leave the last domain out of the control samples.
    layout
        Cells, spots of five cells on a grid, or cells in 3D.
    values, n_features, depth
        What is measured, how many features, and the median count per cell.
    purity
        The share of a domain's cells that are of its own type.
    noise
        Scales the variation among like cells.
    batch_effect
        The deviation of each feature's log gain per sample.
    effect
        In disease, the first domain and the first feature in it grow by `1 + effect`.
    seed, n_threads
        One seed gives one cohort, whatever the number of threads.
    """
    settings = dict(locals())
    with running(settings.pop("n_threads")) as job:
        return to_anndata(_core.simulate(configure(_core.SimulationOptions(), **settings), job))
