"""The tissue along the distance to a domain's border, and along the depth through its layers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Unpack

import pandas as pd
from anndata import AnnData

from parcella import _keys
from parcella._options import GraphAndValueOptions, as_names, keywords
from parcella._results import store_columns
from parcella._study import cell_type_columns, studying
from parcella._tables import to_frame


class Profiles(NamedTuple):
    bands: pd.DataFrame
    """Per sample and band: each cell type's density and per cent, and each feature's mean."""
    profile: pd.DataFrame
    """The same in narrow bins."""
    features: pd.DataFrame
    """How much each feature changes from bin to bin, its slope, and where it peaks."""


@keywords("describe")
def margins(
    adata: AnnData,
    domain: str | int,
    *,
    width: float | None = None,
    cell_types: str | None = None,
    features: str | Sequence[str] = (),
    key: str = _keys.DOMAIN,
    **options: Unpack[GraphAndValueOptions],
) -> Profiles:
    """What lies in a domain's core, its invasive margin and its surroundings.

    Writes each cell's distance to the domain's border, negative inside, to
    `obs["distance_to_DOMAIN"]`, and its band to `obs["DOMAIN_band"]`. The tissue's edge and its
    gaps are no border. Lengths are in µm, and densities per mm², where the unit is known.

    Parameters
    ----------
    domain
        One of the domains in `obs[key]`, such as a tumour.
    width
        How far the invasive margin reaches to each side of the border. By default a round length
        near five cell spacings.
    """
    axis = {"margin": domain, "margin_width": width}
    return _profile(adata, axis, cell_types, features, key, options)


@keywords("describe")
def depth(
    adata: AnnData,
    first: str | int,
    last: str | int,
    *,
    cell_types: str | None = None,
    features: str | Sequence[str] = (),
    key: str = _keys.DOMAIN,
    **options: Unpack[GraphAndValueOptions],
) -> Profiles:
    """What changes through a layered tissue.

    Writes `obs["relative_depth"]`, which is 0 where the first layer ends and 1 where the last
    begins, and its thirds to `obs["depth_band"]`.

    Parameters
    ----------
    first, last
        The domains at the top and at the bottom, such as a cortex's layer 1 and the white matter.
    """
    return _profile(adata, {"depth": [first, last]}, cell_types, features, key, options)


def _profile(
    adata: AnnData,
    axis: dict[str, Any],
    cell_types: str | None,
    features: str | Sequence[str],
    key: str,
    options: Mapping[str, Any],
) -> Profiles:
    columns = cell_type_columns(adata, key, cell_types)
    with studying(adata, key, options, "measurements", columns) as study:
        cells, found = study.profile(axis, cell_types or "", as_names(features))
    store_columns(adata, to_frame(cells), key)
    return Profiles(to_frame(found.bands), to_frame(found.profile), to_frame(found.features))
