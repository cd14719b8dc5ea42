"""AnnData in Zarr, alone or as a SpatialData table."""

import logging
import warnings
from pathlib import Path
from typing import Any

import anndata as ad
import zarr

from parcella import _keys
from parcella._in_memory import InMemory

# zarr raises one fault of a group's members, and leaves the same for asyncio to print at exit.
logging.getLogger("asyncio").addFilter(
    lambda record: "No Zarr data type" not in record.getMessage()
)


def read_store(path: Path, table: str) -> InMemory:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about how old the store is.
        warnings.filterwarnings("always", "uns cannot be read")
        root = zarr.open_group(
            path if path.is_dir() else _open_zip(path), mode="r", use_consolidated=False
        )
        is_spatialdata = "obs" not in root
        group = _choose_table(root, table) if is_spatialdata else root
        adata = _read(group)
    if group.attrs.get("region_key"):
        # Where spatialdata itself keeps them.
        link = {
            name: group.attrs[name]
            for name in ("region", "region_key", "instance_key")
            if name in group.attrs
        }
        adata.uns["spatialdata_attrs"] = link
        if _keys.SPATIAL not in adata.obsm:
            _add_positions(adata, root if is_spatialdata else None, path)
    return InMemory(adata)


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


def _add_positions(adata: ad.AnnData, root: Any, path: Path) -> None:
    from parcella._spatialdata import linked_positions

    if root is None:
        raise ValueError(
            "the table has no coordinates of its own; give the whole SpatialData store, "
            "whose shapes or labels have them"
        )
    link = adata.uns["spatialdata_attrs"]
    regions, instances = adata.obs[link["region_key"]], adata.obs[link["instance_key"]]
    adata.obsm[_keys.SPATIAL] = linked_positions(root, path, regions, instances)
