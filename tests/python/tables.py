"""Small inputs for the tests of reading and writing."""

import json
import resource

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

import parcella as pc

MARKERS = ["CD3", "CD20", "PanCK"]


def cell_table(cells=30, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"cell_id": [f"c{i}" for i in range(cells)]})
    frame[["x", "y"]] = rng.uniform(0, 2000, (cells, 2)).round(2)
    frame[MARKERS] = rng.gamma(2, 50, (cells, 3)).round(4)
    return frame


def two_domains(cells=300, seed=0):
    """The left half has much of the first marker, the right half of the second."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100, (cells, 2))
    left = xy[:, 0] < 50
    values = rng.gamma(8, 1, (cells, 4)) * np.where(left[:, None], [9, 1, 2, 2], [1, 9, 2, 2])
    obs = pd.DataFrame(
        {"side": pd.Categorical(np.where(left, "left", "right"))},
        index=[f"c{i}" for i in range(cells)],
    )
    var = pd.DataFrame(index=[*MARKERS, "CD31"])
    return ad.AnnData(values.astype("f4"), obs, var, obsm={"spatial": xy})


def read_table(folder, frame, **options):
    frame.to_csv(folder / "cells.csv", index=False)
    return pc.read(folder / "cells.csv", **options)


def write_10x(path, counts, barcodes, genes, types=None):
    rows = sparse.csr_matrix(counts)
    with h5py.File(path, "w") as file:
        for name in ("data", "indices", "indptr"):
            file.create_dataset(f"matrix/{name}", data=getattr(rows, name), compression="gzip")
        file["matrix/shape"] = counts.shape[::-1]
        file["matrix/barcodes"] = np.array(barcodes, "S")
        file["matrix/features/name"] = np.array(genes, "S")
        file["matrix/features/id"] = np.array([f"ENSG{i}" for i in range(len(genes))], "S")
        file["matrix/features/feature_type"] = np.array(
            types or ["Gene Expression"] * len(genes), "S"
        )


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def assert_same_cells(adata, frame, markers=MARKERS):
    assert list(adata.obs_names) == list(frame["cell_id"].astype(str))
    assert list(adata.var_names) == list(markers)
    np.testing.assert_allclose(adata.obsm["spatial"], frame[["x", "y"]], rtol=1e-12)
    np.testing.assert_array_equal(dense(adata.X), frame[markers].to_numpy("f4"))


def inspect(cli, *arguments):
    return json.loads(cli("inspect", *arguments, "--json").stdout)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
