from typing import Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._tables import to_frame
from parcella.tl._method import InputOptions, documents_input_options
from parcella.tl._study import studying


@documents_input_options
def evaluate(
    adata: AnnData,
    *,
    truth: str,
    key: str = _keys.DOMAIN,
    per_class: bool = False,
    **options: Unpack[InputOptions],
) -> pd.DataFrame:
    """Score the domains in `obs[key]` against the annotation in `obs[truth]`.

    Returns a row per sample, their mean, and a row for all cells together. Cells without a truth
    are not scored, and cells without a domain count as one more domain.

    Parameters
    ----------
    per_class
        Return each true class's best-matching domain and its F1 instead.
    """
    with studying(adata, key, options, [truth]) as study:
        scores, classes = study.evaluate(truth)
    return to_frame(classes if per_class else scores)
