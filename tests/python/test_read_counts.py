"""Formats of counts, written here from their specifications."""

import gzip
import json

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from tables import dense, write_10x

import parcella as pc

COUNTS = np.random.default_rng(0).poisson(1, (6, 4))
GENES = ["A", "B", "A", "Control"]
TYPES = ["Gene Expression"] * 3 + ["Negative Control Probe"]


@pytest.fixture
def visium(tmp_path):
    matrix = tmp_path / "outs/filtered_feature_bc_matrix"
    matrix.mkdir(parents=True)
    (tmp_path / "outs/spatial").mkdir()
    io.mmwrite(matrix / "matrix.mtx", sparse.coo_matrix(COUNTS.T))
    (matrix / "barcodes.tsv.gz").write_bytes(
        gzip.compress(b"".join(b"b%d\n" % i for i in range(6)))
    )
    (matrix / "features.tsv").write_text(
        "".join(f"id\t{g}\t{t}\n" for g, t in zip(GENES, TYPES, strict=True))
    )
    rows = "".join(f"b{i},1,0,{2 * i},7,{400 * i}\n" for i in range(6))
    (tmp_path / "outs/spatial/tissue_positions_list.csv").write_text(rows)
    return tmp_path / "outs"


@pytest.mark.parametrize("has_header", [False, True])
def test_visium_keeps_the_first_spot(visium, has_header):
    positions = visium / "spatial/tissue_positions_list.csv"
    header = "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n"
    positions.write_text(header * has_header + positions.read_text())
    adata = pc.read(visium)
    np.testing.assert_array_equal(dense(adata.X), COUNTS[:, :3])
    np.testing.assert_array_equal(adata.obsm["spatial"], [[400 * i, 7] for i in range(6)])
    assert list(adata.var_names) == ["A", "B", "A-1"]
    assert adata.uns["parcella"]["um_per_unit"] == pytest.approx(0.25)
    assert pc.read(visium, feature_types="*").n_vars == 4


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("4 6 2\n1 1 1\n", "claims 2 entries and holds 1"),
        ("4 6 1\n5 1 1\n", "line 3 lies outside"),
        ("4 6 1\n1 1\n", "line 3 is not an entry"),
        ("4 6000000000000 1\n1 1 1\n", "4 features and 6 barcodes are listed"),
        ("4 6 9000000000000\n1 1 1\n", "would take .* GB"),
    ],
)
def test_a_faulty_matrix_market_file(visium, body, cause):
    banner = "%%MatrixMarket matrix coordinate integer general\n"
    (visium / "filtered_feature_bc_matrix/matrix.mtx").write_text(banner + body)
    with pytest.raises(ValueError, match=f"matrix.mtx: .*{cause}"):
        pc.read(visium)


@pytest.mark.parametrize("prefix", ["", "GSM3_"])
def test_visium_hd_segmented(tmp_path, prefix):
    folder = tmp_path / "segmented_outputs"
    (folder / "spatial").mkdir(parents=True)
    (tmp_path / "binned_outputs").mkdir()
    (folder / "spatial/scalefactors_json.json").write_text('{"microns_per_pixel": 0.27}')
    write_10x(
        folder / f"{prefix}filtered_feature_cell_matrix.h5",
        COUNTS,
        [f"cellid_{i:09}-1" for i in range(1, 7)],
        GENES,
        TYPES,
    )
    # The corner on the edge would move a mean of the corners.
    triangle = np.array([[0, 0], [1, 0], [6, 0], [0, 3], [0, 0]])
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [(triangle + 10 * i).tolist()]},
            "properties": {"cell_id": i},
        }
        for i in range(7, 0, -1)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    (folder / f"{prefix}cell_segmentations.geojson").write_text(json.dumps(collection))
    adata = pc.read(tmp_path, segmented=True)
    np.testing.assert_allclose(
        adata.obsm["spatial"], [[10 * i + 2, 10 * i + 1] for i in range(1, 7)]
    )
    assert adata.uns["parcella"]["um_per_unit"] == 0.27


def test_xenium_proteins_are_scaled(tmp_path):
    write_10x(
        tmp_path / "cell_feature_matrix.h5",
        COUNTS,
        range(6),
        GENES,
        TYPES[:2] + ["Protein Expression"] * 2,
    )
    with h5py.File(tmp_path / "cell_feature_matrix.h5", "a") as file:
        file.attrs["protein_scaling_factor"] = 10
    cells = pd.DataFrame({"cell_id": range(6), "x_centroid": np.arange(6.0), "y_centroid": 1.0})
    cells[::-1].to_parquet(tmp_path / "cells.parquet")
    adata = pc.read(tmp_path, feature_types="Protein*")
    np.testing.assert_allclose(dense(adata.X), COUNTS[:, 2:] / 10)
    np.testing.assert_array_equal(adata.obsm["spatial"][:, 0], range(6))


@pytest.fixture(scope="module")
def molecules():
    rng = np.random.default_rng(0)
    size = 120_000
    frame = pd.DataFrame({"gene": np.sort(rng.integers(0, 9, size))})
    frame[["x", "y", "count"]] = rng.integers([0, 0, 1], [1000, 1500, 4], (size, 3))
    return frame


def assert_sums(adata, frame, unit):
    sums = frame.pivot_table("count", unit, "gene", "sum", fill_value=0)
    assert set(adata.obs_names) == set(sums.index)
    wanted = sums.loc[adata.obs_names, [int(name[1:]) for name in adata.var_names]]
    assert wanted.shape == sums.shape
    np.testing.assert_array_equal(dense(adata.X), wanted)


def bin_ids(frame, side):
    return (frame["x"] // side * side).astype(str) + "_" + (frame["y"] // side * side).astype(str)


def write_gem(path, frame, header="", **more):
    columns = {
        "geneID": "id" + frame["gene"].astype(str),
        "geneName": "g" + frame["gene"].astype(str),
    }
    table = pd.DataFrame(columns | {"x": frame["x"], "y": frame["y"], "MIDCount": frame["count"]})
    path.write_text(header + table.assign(ExonCount=99, **more).to_csv(sep="\t", index=False))
    return path


def test_gem_bins(tmp_path, molecules):
    header = "#FileFormat=GEMv0.2\n#BinSize=1\n#Stereo-seqChip=DP84001\n#OffsetX=130\n#OffsetY=7\n"
    frame = molecules.sample(frac=1, random_state=0)
    adata = pc.read(write_gem(tmp_path / "chip.gem", frame, header), bin_size=20)
    # As in Stereopy and in the GEF file, the offsets are not added.
    assert_sums(adata, frame, bin_ids(frame, 20))
    assert adata.uns["parcella"]["um_per_unit"] == 0.715


@pytest.mark.parametrize(
    ("chip", "pitch"),
    [("FP200003336_L01", 0.5), ("V12345A1", 0.715), ("C04042E3", 0.5), ("Q1", None)],
)
def test_a_chips_number_gives_its_pitch(tmp_path, molecules, chip, pitch):
    path = write_gem(tmp_path / "chip.gem", molecules[:50], f"#Stereo-seqChip={chip}\n")
    assert pc.read(path).uns["parcella"].get("um_per_unit") == pitch


@pytest.mark.parametrize("is_by_gene", [True, False])
def test_sums_that_are_settled_many_times_over(tmp_path, is_by_gene):
    rng = np.random.default_rng(1)
    gene, x, y, count = rng.integers([0, 0, 0, 1], [40, 300, 200, 4], (2_500_000, 4)).T
    gene = np.sort(gene) if is_by_gene else gene
    table = pd.DataFrame({"geneID": gene, "x": x, "y": y, "MIDCount": count})
    table.to_csv(tmp_path / "chip.gem", sep="\t", index=False)
    adata = pc.read(tmp_path / "chip.gem", bin_size=1)
    sums = np.zeros((300, 200, 40))
    np.add.at(sums, (x, y, gene), count)
    columns, rows = adata.obsm["spatial"].astype(int).T
    assert adata.shape == (60_000, 40)
    assert adata.X.has_canonical_format
    np.testing.assert_array_equal(
        dense(adata.X), sums[columns, rows][:, adata.var_names.astype(int)]
    )


@pytest.mark.parametrize(("column", "first"), [("CellID", 0), ("label", 1)])
def test_gem_cells(tmp_path, molecules, column, first):
    frame = molecules[::50].assign(cell=molecules["x"] // 100)
    adata = pc.read(write_gem(tmp_path / "cells.gem", frame, **{column: frame["cell"]}))
    frame = frame[frame["cell"] >= first]
    assert_sums(adata, frame, frame["cell"].astype(str))
    np.testing.assert_allclose(adata.obsm["spatial"], frame.groupby("cell")[["x", "y"]].mean())


def records(**fields):
    return np.rec.fromarrays(list(fields.values()), names=list(fields))


@pytest.mark.parametrize(("count", "name"), [("u1", "gene"), ("u2", "geneName")])
def test_gef_bins(tmp_path, molecules, count, name):
    x, y = (molecules[axis].to_numpy("i4") for axis in "xy")
    sizes = np.bincount(molecules["gene"]).astype("u4")
    with h5py.File(tmp_path / "chip.gef", "w") as file:
        rows = records(x=x, y=y, count=molecules["count"].to_numpy(count))
        stored = file.create_dataset("geneExp/bin1/expression", data=rows, compression="gzip")
        stored.attrs["resolution"] = [500]
        names = {name: np.array([f"g{i}" for i in range(9)], "S32")}
        file["geneExp/bin1/gene"] = records(**names, offset=sizes.cumsum() - sizes, count=sizes)
    adata = pc.read(tmp_path / "chip.gef")
    assert_sums(adata, molecules, bin_ids(molecules, 50))
    assert adata.uns["parcella"]["um_per_unit"] == 0.5


def test_gef_cells(tmp_path):
    rows = sparse.csr_matrix(COUNTS)
    with h5py.File(tmp_path / "cells.gef", "w") as file:
        file.attrs["resolution"] = 500
        file["cellBin/gene"] = records(geneName=np.array(list("abcd"), "S32"))
        file["cellBin/cellExp"] = records(
            geneID=rows.indices.astype("u2"), count=rows.data.astype("u2")
        )
        places = {"id": np.arange(6), "x": np.arange(6) * 9, "y": np.arange(6) + 4}
        file["cellBin/cell"] = records(
            **places, offset=rows.indptr[:-1], geneCount=np.diff(rows.indptr)
        )
    adata = pc.read(tmp_path / "cells.gef")
    np.testing.assert_array_equal(dense(adata.X), COUNTS)
    np.testing.assert_array_equal(adata.obsm["spatial"][2], [18, 6])


@pytest.mark.parametrize(
    "name", ["transcripts.csv", "transcripts.parquet", "detected_transcripts.csv"]
)
def test_transcripts_are_counted_in_patches_inside_the_tissue(tmp_path, molecules, name):
    frame = molecules.assign(x=molecules["x"] * 0.24, y=molecules["y"] * 0.16, count=1)
    frame = frame[(np.hypot(frame["x"] - 120, frame["y"] - 120) < 100) | (frame.index % 500 == 0)]
    genes = np.where(frame["gene"] == 8, "BLANK_0001", "g" + frame["gene"].astype(str))
    is_xenium = not name.startswith("detected")
    names = (
        ["feature_name", "x_location", "y_location"]
        if is_xenium
        else ["gene", "global_x", "global_y"]
    )
    table = pd.DataFrame(dict(zip(names, (genes, frame["x"], frame["y"]), strict=True)))
    is_good = frame.index % 7 != 0 if is_xenium else True
    if is_xenium:
        table["qv"] = np.where(is_good, 40, 19.5)
    (table.to_parquet if name.endswith("parquet") else table.to_csv)(tmp_path / name)

    frame = frame[is_good & (frame["gene"] != 8)]
    patch = (
        (frame["x"] // 12).astype(int).astype(str)
        + "_"
        + (frame["y"] // 12).astype(int).astype(str)
    )
    assert_sums(pc.read(tmp_path / name, min_tissue=0), frame, patch)
    radius = np.hypot(*(pc.read(tmp_path / name).obsm["spatial"] - 120).T)
    assert radius.max() < 100
    centres = np.arange(6, 240, 12) - 120
    assert (radius < 88).sum() == (np.hypot(*np.meshgrid(centres, centres)) < 88).sum()
