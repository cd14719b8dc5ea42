"""AnnData in Zarr, alone or as a SpatialData table, copied to h5ad for the library's reader."""

import logging
import shutil
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Any

import anndata as ad
import zarr

from parcella import _keys
from parcella._spatialdata import linked_positions

# zarr raises one fault of a group's members, and leaves the same for asyncio to print at exit.
logging.getLogger("asyncio").addFilter(
    lambda record: "No Zarr data type" not in record.getMessage()
)


class TemporaryCopy:
    """The file is removed with this object."""

    def __init__(self, store: Path, table: str) -> None:
        folder = tempfile.mkdtemp(prefix="parcella-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.h5ad = Path(folder, "table.h5ad")
        _copy_to_h5ad(store, table, self.h5ad)


def _copy_to_h5ad(path: Path, table: str, h5ad: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about how old the store is.
        warnings.filterwarnings("always", "uns cannot be read")
        root = zarr.open_group(
            path if path.is_dir() else _open_zip(path), mode="r", use_consolidated=False
        )
        is_spatialdata = "obs" not in root
        group = _choose_table(root, table) if is_spatialdata else root
        adata = _read(group)
        if region_key := group.attrs.get("region_key"):
            _link(
                adata,
                region_key,
                group.attrs["instance_key"],
                root if is_spatialdata else None,
                path,
            )
        with ad.settings.override(allow_write_nullable_strings=True):
            adata.write_h5ad(h5ad, convert_strings_to_categoricals=False)


def _read(group: Any) -> ad.AnnData:
    try:
        return ad.read_zarr(group)
    except ValueError as error:
        # Zarr's versions disagree on record types, such as those of scanpy's ranked genes.
        slots = ("X", "obs", "var", "obsm", "varm", "obsp", "varp", "layers", "raw")
        adata = ad.AnnData(
            **{slot: ad.io.read_elem(group[slot]) for slot in slots if slot in group}
        )
        warnings.warn(f"uns cannot be read, and is left out: {error!s:.80}", stacklevel=1)
        return adata


def _open_zip(path: Path) -> Any:
    return zarr.storage.ZipStore(path, mode="r")


def _choose_table(root: Any, name: str) -> Any:
    names = sorted(root["tables"].group_keys()) if "tables" in root else []
    if not names:
        raise ValueError("it is a Zarr store with no AnnData and no SpatialData table; give one")
    if not name and len(names) == 1:
        name = names[0]
    if name not in names:
        raise ValueError(f"choose one of its tables with `table`: {', '.join(names)}")
    return root["tables"][name]


def _link(adata: ad.AnnData, region_key: str, instance_key: str, root: Any, path: Path) -> None:
    """Each region is a sample, and gives its rows their positions if they have none."""
    if _keys.SAMPLE not in adata.obs:
        adata.uns.setdefault(_keys.UNS, {}).setdefault("sample_key", region_key)
    if _keys.SPATIAL in adata.obsm:
        return
    if root is None:
        raise ValueError(
            "the table has no coordinates of its own; give the whole SpatialData store, "
            "whose shapes or labels have them"
        )
    regions, instances = adata.obs[region_key], adata.obs[instance_key]
    adata.obsm[_keys.SPATIAL] = linked_positions(root, path, regions, instances)
