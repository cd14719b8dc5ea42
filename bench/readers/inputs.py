"""Synthetic inputs of a given size in each format. Blocks repeat, so that writing is quick."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import tifffile
from scipy import sparse

GENES = 5000
BLOCK = 4096


def repeat(path: Path, header: str, block: str, size: float, first: int = 1) -> range:
    """Write the block again and again, with its number in place of each "@"."""
    numbers = range(first, first + max(1, round(size / (len(block) + 2 * block.count("@")))))
    template = block.encode()
    with open(path, "wb") as file:
        file.write(header.encode())
        for number in numbers:
            file.write(template.replace(b"@", b"%d" % number))
    return numbers


def as_text(frame: pd.DataFrame, separator: str = ",") -> tuple[str, str]:
    header, _, rows = frame.to_csv(index=False, sep=separator).partition("\n")
    return header + "\n", rows


def counts(cells: int, rng: Any) -> sparse.csr_matrix:
    """Each cell has 256 genes."""
    genes = np.sort(rng.random((BLOCK, GENES)).argpartition(256)[:, :256]).astype("i4").ravel()
    data = rng.geometric(0.6, genes.size).astype("f4")
    arrays = (
        np.resize(data, 256 * cells),
        np.resize(genes, 256 * cells),
        256 * np.arange(cells + 1),
    )
    return sparse.csr_matrix(arrays, (cells, GENES))


def placed(values: Any, rng: Any) -> ad.AnnData:
    return ad.AnnData(values, obsm={"spatial": rng.uniform(0, 9999, (values.shape[0], 2))})


def h5ad_dense(folder: Path, size: float, rng: Any) -> None:
    placed(rng.random((int(size / 216), 40), "f4"), rng).write_h5ad(folder / "cells.h5ad")


def h5ad_sparse(folder: Path, size: float, rng: Any) -> None:
    placed(counts(int(size / 2100), rng), rng).write_h5ad(folder / "cells.h5ad")


def zarr(folder: Path, size: float, rng: Any) -> None:
    """The size is that before compression."""
    placed(counts(int(size / 2100), rng), rng).write_zarr(folder / "cells.zarr")


def write_cells(folder: Path, cells: int, rng: Any) -> None:
    x, y = rng.uniform(0, 9999, (2, cells)).round(3)
    frame = pd.DataFrame({"cell_id": range(cells), "x_centroid": x, "y_centroid": y})
    frame.to_csv(folder / "cells.csv", index=False)


def tenx_h5(folder: Path, size: float, rng: Any) -> None:
    """The size is that before compression."""
    block = counts(BLOCK, rng)
    cells = BLOCK * max(1, round(size / (12 * block.nnz)))
    with h5py.File(folder / "cell_feature_matrix.h5", "w") as file:
        for name, dtype in (("data", "i4"), ("indices", "i8")):
            chunks = getattr(block, name).astype(dtype).reshape(16, -1)
            packed = [
                zlib.compress(c.view("u1").reshape(c.size, -1).T.tobytes(), 4) for c in chunks
            ]
            layout = {"chunks": chunks.shape[1:], "shuffle": True, "compression": "gzip"}
            stored = file.create_dataset(f"matrix/{name}", (256 * cells,), dtype, **layout)
            for chunk in range(len(stored) // chunks.shape[1]):
                stored.id.write_direct_chunk((chunk * chunks.shape[1],), packed[chunk % 16])
        file["matrix/indptr"] = 256 * np.arange(cells + 1)
        file["matrix/shape"] = [GENES, cells]
        file["matrix/barcodes"] = np.arange(cells).astype("S")
        for name in ("id", "name", "genome"):
            file[f"matrix/features/{name}"] = np.arange(GENES).astype("S")
        file["matrix/features/feature_type"] = np.array([b"Gene Expression"] * GENES)
    write_cells(folder, cells, rng)


def tenx_mtx(folder: Path, size: float, rng: Any) -> None:
    matrix = folder / "cell_feature_matrix"
    matrix.mkdir()
    row = counts(1, rng)
    block = "".join(f"{j + 1} @ {n:.0f}\n" for j, n in zip(row.indices, row.data, strict=True))
    cells = int(size / (len(block) + 5 * row.nnz))
    with open(matrix / "matrix.mtx", "w") as file:
        file.write("%%MatrixMarket matrix coordinate integer general\n")
        file.write(f"{GENES} {cells} {cells * row.nnz}\n")
        file.writelines(block.replace("@", str(cell + 1)) for cell in range(cells))
    (matrix / "barcodes.tsv").write_text("".join(f"{cell}\n" for cell in range(cells)))
    (matrix / "genes.tsv").write_text("".join(f"id{j}\tg{j}\n" for j in range(GENES)))
    write_cells(folder, cells, rng)


def block_ids() -> list[str]:
    return [f"@{row:04}" for row in range(BLOCK)]


def cell_table(folder: Path, size: float, rng: Any) -> None:
    names = ["x", "y", *(f"CD{j}" for j in range(40))]
    frame = pd.DataFrame(rng.gamma(2, 200, (BLOCK, 42)).round(4), columns=names)
    repeat(folder / "cells.csv", *as_text(frame.assign(cell_id=block_ids())), size)


def parquet_table(folder: Path, size: float, rng: Any) -> None:
    names = ["x", "y", *(f"CD{j}" for j in range(40))]
    frame = pd.DataFrame(rng.random((int(size / 350), 42)), columns=names, copy=False)
    frame.assign(cell_id=frame.index).to_parquet(folder / "cells.parquet")


def merscope(folder: Path, size: float, rng: Any) -> None:
    values = pd.DataFrame(rng.poisson(0.2, (BLOCK, 500))).add_prefix("g")
    values.insert(0, "cell", block_ids())
    numbers = repeat(folder / "cell_by_gene.csv", *as_text(values), size)
    x, y = rng.uniform(0, 9999, (2, BLOCK))
    header, rows = as_text(pd.DataFrame({"EntityID": block_ids(), "center_x": x, "center_y": y}))
    repeat(folder / "cell_metadata.csv", header, rows, len(numbers) * (len(rows) + 2 * BLOCK))


def cosmx(folder: Path, size: float, rng: Any) -> None:
    keys = pd.DataFrame({"fov": "@", "cell_ID": range(1, BLOCK + 1)})
    values = pd.DataFrame(rng.poisson(0.2, (BLOCK, 1000))).add_prefix("g")
    fields = repeat(folder / "s_exprMat_file.csv", *as_text(keys.join(values)), size)
    x, y = rng.uniform(0, 9999, (2, BLOCK))
    header, rows = as_text(keys.assign(CenterX_global_px=x, CenterY_global_px=y))
    repeat(folder / "s_metadata_file.csv", header, rows, len(fields) * (len(rows) + 2 * BLOCK))


def slide_seq(folder: Path, size: float, rng: Any) -> None:
    beads = [f"B{bead}" for bead in range(25_000)]
    genes = pd.DataFrame(rng.poisson(0.03, (50, len(beads))), columns=beads)
    genes.insert(0, "Row", [f"g@_{gene}" for gene in genes.index])
    repeat(folder / "MappedDGEForR.csv", *as_text(genes), size)
    x, y = rng.uniform(0, 5000, (2, len(beads)))
    places = pd.DataFrame({"barcodes": beads, "xcoord": x, "ycoord": y})
    places.to_csv(folder / "BeadLocationsForR.csv", index=False)


def gef(folder: Path, size: float, rng: Any) -> None:
    rows = np.empty(20_000, [("x", "i4"), ("y", "i4"), ("count", "u2")])
    genes = np.zeros(int(size / rows.nbytes), [("gene", "S32"), ("offset", "u4"), ("count", "u4")])
    genes["gene"], genes["count"] = np.arange(len(genes)), len(rows)
    genes["offset"] = len(rows) * np.arange(len(genes))
    with h5py.File(folder / "chip.gef", "w") as file:
        file["geneExp/bin1/gene"] = genes
        shape = (len(genes) * len(rows),)
        expression = file.create_dataset("geneExp/bin1/expression", shape, rows.dtype)
        for first in genes["offset"]:
            rows["x"], rows["y"] = rng.normal(13000, 1500, (2, len(rows)))
            rows["count"] = rng.geometric(0.7, len(rows))
            expression[first : first + len(rows)] = rows


def gem(folder: Path, size: float, rng: Any) -> None:
    x, y = rng.normal(13000, 1500, (2, 20_000)).astype(int)
    frame = pd.DataFrame(
        {"geneID": "Gene@", "x": x, "y": y, "MIDCount": rng.geometric(0.7, x.size)}
    )
    repeat(folder / "chip.gem", *as_text(frame, "\t"), size)


def transcripts(folder: Path, size: float, rng: Any) -> None:
    """Each block is a strip of tissue 100 µm wide."""
    x, y, z = rng.uniform(0, [100, 1000, 20], (100_000, 3)).T
    frame = pd.DataFrame(
        {
            "transcript_id": rng.integers(2**47, 2**48, x.size),
            "cell_id": "abcdefgh-1",
            "feature_name": [f"Gene{j % 400}" for j in rng.zipf(1.3, x.size)],
            "x_location": [f"@{min(value, 99.99):08.5f}" for value in x],
            "y_location": y.round(4),
            "z_location": z.round(5),
            "qv": rng.choice([40.0, 12.5], x.size, p=[0.9, 0.1]),
        }
    )
    repeat(folder / "transcripts.csv", *as_text(frame), size)


def parquet_transcripts(folder: Path, size: float, rng: Any) -> None:
    """Each row group is a field of view, 1 mm wide."""
    path, rows = folder / "transcripts.parquet", 1_000_000
    genes = pa.array([f"Gene{j}" for j in range(400)])

    def field(number: int) -> pa.Table:
        x, y, z = rng.random((3, rows), "f4") * 1000
        columns = {
            "transcript_id": rng.integers(2**47, 2**48, rows),
            "feature_name": genes.take(rng.zipf(1.3, rows) % 400),
            "x_location": x + 1000 * (number % 8),
            "y_location": y + 1000 * (number // 8),
            "z_location": z,
            "qv": rng.choice(np.float32([40, 12.5]), rows, p=[0.9, 0.1]),
        }
        return pa.table(columns)

    with pq.ParquetWriter(path, field(0).schema) as writer:
        for number in range(max(1, int(size / (22 * rows)))):
            writer.write_table(field(number))


def tiff(folder: Path, size: float, rng: Any) -> None:
    side = 512 * max(1, round((size / 40) ** 0.5 / 512))
    tile = rng.integers(0, 4000, (512, 512), "u2")
    tiles = (tile for _ in range(20 * (side // 512) ** 2))
    layout = {"tile": (512, 512), "photometric": "minisblack"}
    tifffile.imwrite(folder / "image.ome.tif", tiles, shape=(20, side, side), dtype="u2", **layout)
    place = np.arange(side, dtype="u4")
    inside = place % 20 < 17
    labels = (place[:, None] // 20 * side + place // 20 + 1) * (inside[:, None] & inside)
    tifffile.imwrite(folder / "mask.tif", labels, **layout)


WRITERS: dict[str, Callable[[Path, float, Any], None]] = {
    write.__name__: write
    for write in (
        *(h5ad_dense, h5ad_sparse, tenx_h5, tenx_mtx),
        *(cell_table, merscope, cosmx, slide_seq, gem, gef, transcripts, tiff),
        *(parquet_table, parquet_transcripts, zarr),
    )
}
