"""Read one input in the usual Python way, and print the time, which leaves out the imports."""

import json
import sys
from pathlib import Path
from typing import Any

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import tifffile
from scipy import sparse

from bench.measuring import measure_call

TRANSCRIPT_COLUMNS = ["feature_name", "x_location", "y_location", "qv"]


def h5ad(folder: Path) -> Any:
    return ad.read_h5ad(folder / "cells.h5ad").X


def zarr(folder: Path) -> Any:
    return ad.read_zarr(folder / "cells.zarr").X


def tenx(folder: Path) -> Any:
    matrix = folder / "cell_feature_matrix"
    adata = sc.read_10x_mtx(matrix) if matrix.is_dir() else sc.read_10x_h5(f"{matrix}.h5")
    adata.obsm["spatial"] = pd.read_csv(folder / "cells.csv", index_col=0).to_numpy()
    return adata.X


def cell_table(folder: Path) -> Any:
    return pd.read_csv(folder / "cells.csv", index_col="cell_id").iloc[:, 2:].to_numpy("f4")


def parquet_table(folder: Path) -> Any:
    return pd.read_parquet(folder / "cells.parquet").iloc[:, 2:-1].to_numpy("f4")


def cosmx(folder: Path) -> Any:
    values = pd.read_csv(folder / "s_exprMat_file.csv", index_col=["fov", "cell_ID"])
    pd.read_csv(folder / "s_metadata_file.csv", index_col=["fov", "cell_ID"]).reindex(values.index)
    return sparse.csr_matrix(values.to_numpy("f4"))


def slide_seq(folder: Path) -> Any:
    values = pd.read_csv(folder / "MappedDGEForR.csv", index_col=0)
    pd.read_csv(folder / "BeadLocationsForR.csv", index_col=0).loc[values.columns]
    return sparse.csr_matrix(values.to_numpy("f4").T)


def merscope(folder: Path) -> Any:
    values = pd.read_csv(folder / "cell_by_gene.csv", index_col=0)
    pd.read_csv(folder / "cell_metadata.csv", index_col=0).loc[values.index]
    return sparse.csr_matrix(values.to_numpy("f4"))


def binned(genes: Any, x: Any, y: Any, counts: Any, side: int) -> Any:
    bins = pd.factorize((x // side).astype("i8") * 2**32 + (y // side).astype("i8"))[0]
    return sparse.csr_matrix((counts, (bins, genes)), dtype="f4")


def gem(folder: Path) -> Any:
    rows = pd.read_csv(folder / "chip.gem", sep="\t", dtype={"geneID": "category"})
    return binned(rows["geneID"].cat.codes, rows["x"], rows["y"], rows["MIDCount"], 50)


def gef(folder: Path) -> Any:
    with h5py.File(folder / "chip.gef") as file:
        rows, lengths = file["geneExp/bin1/expression"][:], file["geneExp/bin1/gene"]["count"]
    genes = np.repeat(np.arange(len(lengths), dtype="i4"), lengths)
    return binned(genes, rows["x"], rows["y"], rows["count"], 50)


def patches(rows: pd.DataFrame) -> Any:
    rows = rows[rows["qv"] >= 20]
    genes, x, y = (rows[name] for name in TRANSCRIPT_COLUMNS[:3])
    return binned(genes.cat.codes, x, y, np.ones(len(rows)), 12)


def transcripts(folder: Path) -> Any:
    types = {"feature_name": "category"}
    return patches(pd.read_csv(folder / "transcripts.csv", usecols=TRANSCRIPT_COLUMNS, dtype=types))


def parquet_transcripts(folder: Path) -> Any:
    path = folder / "transcripts.parquet"
    return patches(
        pd.read_parquet(path, columns=TRANSCRIPT_COLUMNS, read_dictionary=["feature_name"])
    )


def tiff(folder: Path) -> Any:
    labels = tifffile.imread(folder / "mask.tif").ravel().astype(np.intp)
    areas = np.bincount(labels)
    cells = np.flatnonzero(areas)[1:]
    with tifffile.TiffFile(folder / "image.ome.tif") as file:
        sums = [np.bincount(labels, page.asarray().ravel())[cells] for page in file.pages]
    return (np.array(sums) / areas[cells]).T.astype("f4")


if __name__ == "__main__":
    reader, folder = sys.argv[1:]
    if reader == "tenx":
        import scanpy as sc
    matrix, cost = measure_call(globals()[reader], Path(folder))
    values = matrix.data if sparse.issparse(matrix) else matrix
    held = 8 * (matrix.nnz + matrix.shape[0]) if sparse.issparse(matrix) else 4 * matrix.size
    print(json.dumps({"seconds": cost.seconds, "total": values.sum(dtype="f8"), "bytes": held}))
