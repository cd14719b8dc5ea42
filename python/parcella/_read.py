"""Any input of the command line, as an AnnData."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from anndata.utils import make_index_unique

from parcella import _core, _keys
from parcella._from_dataset import describe_source, to_anndata, to_matrix
from parcella._images import store_images
from parcella._in_memory import InMemory
from parcella._job import running

AnyPath = str | os.PathLike[str]


def read(
    inputs: AnyPath | Sequence[AnyPath],
    *,
    library_key: str | None = None,
    um_per_unit: float | None = None,
    coordinates: str | Sequence[str] | None = None,
    id_column: str | None = None,
    markers: str | Sequence[str] | None = None,
    compartment: str | None = None,
    statistic: str | None = None,
    feature_types: str | Sequence[str] | None = None,
    table: str | None = None,
    bin_size: float | None = None,
    min_tissue: float | None = None,
    segmented: bool | None = None,
    mask: AnyPath | None = None,
    channels: AnyPath | None = None,
    split_cores: bool | None = None,
    exclude_regions: AnyPath | None = None,
    regions_scale: float | None = None,
    n_threads: int | None = None,
    verbose: bool = False,
) -> ad.AnnData:
    """Read an instrument's folder, a file, a sample sheet, or several of them.

    The coordinates are in `obsm["spatial"]` and the samples in `obs["sample"]`. `uns["parcella"]`
    has the unit, the channels that are not clustered on, and what was left out. The inputs' images
    are in `uns["spatial"]`, reduced, as scanpy's and squidpy's plots take them.

    Parameters
    ----------
    library_key, id_column, coordinates
        The columns of samples, of cell ids, and of x, y and perhaps z (or one entry of `obsm`).
    um_per_unit
        Micrometres per unit of the coordinates, where the files do not say.
    markers, compartment, statistic
        A table's features: columns by name or wildcard, or else a kind of measurement.
    feature_types
        Of a 10x matrix. By default "Gene Expression"; of an AnnData, all are returned.
    table
        The table of a SpatialData store.
    bin_size, min_tissue, segmented
        The side of a bin or patch, the share of a patch that must be tissue, and whether to read
        Visium HD's cells rather than its bins.
    mask, channels
        An image's label mask, and a file that names its channels.
    split_cores
        Make each core of a tissue microarray a sample.
    exclude_regions, regions_scale
        A GeoJSON file of regions to leave out, and the length of its unit.
    n_threads, verbose
        The threads to use, and whether to print what was chosen.
    """
    settings = dict(locals())
    paths = [Path(path) for path in _as_list(settings.pop("inputs"))]
    with running(settings.pop("n_threads"), settings.pop("verbose")) as job:
        options = _core.ReadOptions(settings)
        found = _core.inspect_inputs(paths, options, job)
        if {"h5ad", "zarr"}.isdisjoint(found.formats):
            adata = to_anndata(found.dataset)
        else:
            adata = _read_whole(paths, options, found)
            if adata is None:
                adata = _read_through_file(paths, options, found, job)
            if feature_types:
                adata = adata[
                    :, make_index_unique(adata.var_names).isin(found.dataset.feature_names)
                ].copy()
            if not id_column and adata.obs_names.equals(pd.RangeIndex(adata.n_obs).astype(str)):
                adata.obs_names = found.dataset.cell_ids
            _set_coordinates(adata, found.dataset.input_coordinates())
            describe_source(adata, found.dataset)
        store_images(adata, paths, options, found.dataset, job)
        told = ("format", "reading", "left_out", "unshared_features")
        adata.uns.setdefault(_keys.UNS, {})["read"] = {
            key: value for key, value in job.choices.items() if key in told
        }
    return adata


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _read_whole(
    paths: list[Path], options: _core.ReadOptions, found: _core.Inspection
) -> ad.AnnData | None:
    """One AnnData with all its cells: the matrix is already read, and anndata adds the rest."""
    path = found.first_path
    if len(found.formats) > 1 or not paths[0].samefile(path):
        return None
    values = found.dataset.values
    if found.formats == ["zarr"]:
        adata = cast(InMemory, options.read_zarr(path)).adata
        return adata if adata.n_obs == values.shape[0] else None
    with h5py.File(path, "r", locking=False) as file:
        if file.attrs.get("encoding-type") != "anndata":
            return None
        slots = ("obs", "var", "uns", "obsm", "varm", "obsp", "varp", "layers", "raw")
        parts = {slot: ad.io.read_elem(file[slot]) for slot in slots if slot in file}
    if len(parts["obs"]) != values.shape[0] or values.shape[1] not in (0, len(parts["var"])):
        return None
    return ad.AnnData(to_matrix(values) if values.shape[1] else None, **parts)


def _read_through_file(
    paths: list[Path], options: _core.ReadOptions, found: _core.Inspection, job: _core.Job
) -> ad.AnnData:
    """As `parcella convert` writes it, which carries the layers and `uns` along."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "joined.h5ad"
        _core.write_h5ad(file, paths, options, found.dataset, job)
        return ad.read_h5ad(file)


def _set_coordinates(adata: ad.AnnData, coordinates: Any) -> None:
    own = adata.obsm.get(_keys.SPATIAL)
    if own is not None and not np.array_equal(own, coordinates):
        adata.obsm[_keys.unused(_keys.SPATIAL, adata.obsm)] = own
    adata.obsm.pop("parcella_spatial", None)
    adata.obsm[_keys.SPATIAL] = coordinates
