from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._options import (
    GraphOptions,
    keywords,
)
from parcella._study import studying
from parcella._tables import to_frame


@keywords("evaluate")
def evaluate(
    adata: AnnData,
    *,
    truth: str,
    key: str = _keys.DOMAIN,
    per_class: bool = False,
    **options: Unpack[GraphOptions],
) -> pd.DataFrame:
    """Score the domains in `obs[key]` against the annotation in `obs[truth]`.

    Returns a row per sample, their mean, and a row for all cells together. Cells without a truth
    are not scored, and cells without a domain count as one more domain.

    Parameters
    ----------
    per_class
        Return each true class's best-matching domain and its F1 instead.
    """
    with studying(adata, key, options, obs_keys=[truth]) as study:
        found = study.evaluate(truth)
    return to_frame(found.classes if per_class else found.scores)
