from collections.abc import Sequence
from typing import Literal, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._options import (
    GraphAndValueOptions,
    keywords,
)
from parcella._study import all_columns, studying
from parcella._tables import to_frame


@keywords("compare")
def compare(
    adata: AnnData,
    *,
    by: str,
    order: Sequence[str | int] | None = None,
    donor_key: str | None = None,
    test: Literal["auto", "t", "mann-whitney", "wilcoxon", "trend"] | None = None,
    key: str = _keys.DOMAIN,
    min_cells: int | None = None,
    min_instance_cells: int | None = None,
    margin: str | int | None = None,
    margin_width: float | None = None,
    depth: Sequence[str | int] | None = None,
    cell_types: str | None = None,
    per_replicate: bool = False,
    **options: Unpack[GraphAndValueOptions],
) -> pd.DataFrame:
    """Compare the domains' shares, instances and expression between groups of samples.

    A replicate is a sample or a donor, never a cell. Where there are too few, `p_value` is missing
    and `note` says why. `margin` and `depth` add the densities and the expression in the bands that
    `margins` and `depth` describe, and their gradients.

    Parameters
    ----------
    per_replicate
        Return the values behind the tests instead.
    """
    settings = {
        "by": by,
        "order": order,
        "donor_key": donor_key,
        "test": test,
        "min_cells": min_cells,
    }
    axes = {"margin": margin, "margin_width": margin_width, "depth": depth}
    named = (by, donor_key, cell_types, *all_columns(adata))
    columns = [name for name in named if name != _keys.SAMPLE]
    with studying(adata, key, options, "measurements", columns) as study:
        shapes = study.shapes({"min_instance_cells": min_instance_cells})
        found = study.compare(shapes, settings, axes, cell_types or "")
    return to_frame(found.values if per_replicate else found.tests)
