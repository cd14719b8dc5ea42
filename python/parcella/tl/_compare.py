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
    per_replicate: bool = False,
    **options: Unpack[GraphAndValueOptions],
) -> pd.DataFrame:
    """Compare the domains' shares, instances and expression between groups of samples.

    A replicate is a sample or a donor, never a cell. Where there are too few, `p_value` is missing
    and `note` says why.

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
    columns = [name for name in (by, donor_key, *all_columns(adata)) if name != _keys.SAMPLE]
    with studying(adata, key, options, "measurements", columns) as study:
        found = study.compare(study.shapes({"min_instance_cells": min_instance_cells}), settings)
    return to_frame(found.values if per_replicate else found.tests)
