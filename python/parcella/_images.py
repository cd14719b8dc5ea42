"""The tissue's images in `uns["spatial"]`, laid out as scanpy and squidpy expect them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from anndata import AnnData

from parcella import _core, _keys


def store_images(
    adata: AnnData,
    paths: list[Path],
    options: _core.ReadOptions,
    dataset: _core.Dataset,
    job: _core.Job,
) -> None:
    """Add the inputs' images for the samples that have none."""
    known = adata.uns.get(_keys.SPATIAL, {})
    if not isinstance(known, Mapping):
        return
    samples = dataset.samples.levels
    wanted = [
        i
        for i, name in enumerate(samples)
        if _core.find_library(list(known), name, len(samples)) is None
    ]
    if not wanted:
        return
    for sample, images, factors in _core.input_images(paths, options, dataset, wanted, job):
        entry = {"images": images, "scalefactors": factors}
        adata.uns.setdefault(_keys.SPATIAL, {})[samples[sample]] = entry


def stored_images(
    adata: AnnData,
    samples: Sequence[str],
    spatial_key: str | None,
    shown: Sequence[str] | None = None,
) -> dict[int, _core.ImageSource]:
    """The image of each sample that is shown. They lie under `obsm["spatial"]` alone."""
    libraries = adata.uns.get(_keys.SPATIAL)
    sources: dict[int, _core.ImageSource] = {}
    if not isinstance(libraries, Mapping) or spatial_key not in (None, _keys.SPATIAL):
        return sources
    entries = list(libraries.values())
    for sample, name in enumerate(samples):
        found = _core.find_library([str(key) for key in libraries], name, len(samples))
        if found is None or not isinstance(entries[found], Mapping):
            continue
        images, factors = (entries[found].get(part, {}) for part in ("images", "scalefactors"))
        keys = [k for k in ("hires", "lowres") if k in images and f"tissue_{k}_scalef" in factors]
        if keys and (shown is None or name in shown):
            pixels = np.ascontiguousarray(np.atleast_3d(images[keys[0]]), np.float32)
            sources[sample] = _core.ImageSource(pixels, factors[f"tissue_{keys[0]}_scalef"])
    return sources
