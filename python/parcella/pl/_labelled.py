"""Cells with their domains and colours, as the plots take them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from anndata import AnnData

from parcella import _core
from parcella._study import studying


@dataclass
class Labelled:
    dataset: _core.Dataset
    kind: str
    domains: _core.Categorical
    job: _core.Job
    # By sample: an image, and its extent as imshow takes it.
    backdrops: dict[int, Any] = field(default_factory=dict)


def labelled(adata: AnnData, key: str, options: Mapping[str, Any], with_values: bool) -> Labelled:
    with studying(adata, key, options, "anything" if with_values else "nothing") as study:
        return Labelled(study.dataset, study.kind, study.domains, study.job)
