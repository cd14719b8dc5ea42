from collections.abc import Sequence
from typing import Literal, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _core, _keys
from parcella._job import configure
from parcella._tables import to_frame
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._shapes import measure_shapes
from parcella.tl._study import has_values, studying


@documents_input_options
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
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """Compare the domains' shares, instances and expression between groups of samples.

    A replicate is a sample or a donor, never a cell. Where there are too few, `p_value` is missing
    and `note` says why.

    Parameters
    ----------
    by
        The column of `obs` with each sample's group.
    order
        The groups to compare, baseline first. Three or more are tested for a trend.
    donor_key
        The column of donors; by default one named like "donor", "patient" or "subject".
    test
        By default Welch's t-test, the signed-rank test where the donors are in both groups, and
        the Jonckheere-Terpstra test for a trend.
    min_cells, min_instance_cells
        The fewest cells that give a replicate a domain's expression, and that make an instance.
    per_replicate
        Return the values behind the tests instead.
    """
    settings = configure(
        _core.CompareOptions(),
        by=by,
        order=order if order is None or isinstance(order, str) else [str(name) for name in order],
        donor_key=donor_key,
        test=test,
        min_cells=min_cells,
    )
    donors = [name for name in adata.obs if isinstance(name, str) and _core.is_donor_column(name)]
    columns = [name for name in (by, donor_key, *donors) if name != _keys.SAMPLE]
    needs_values = has_values(adata, options)
    if not needs_values:
        options["normalize"] = "embedding"
    with studying(adata, key, options, columns, needs_values) as study:
        tests, values = study.compare(measure_shapes(study, min_instance_cells), settings)
    return to_frame(values if per_replicate else tests)
