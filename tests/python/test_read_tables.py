"""Cell tables as people save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from tables import MARKERS, assert_same_cells, cell_table, inspect

import parcella as pc

FRAME = cell_table()
CLEAN = FRAME.to_csv(index=False)
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")

VARIANTS = {
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_string(index=False),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "title": "Cells of slide 7, exported 2024-01-02\n\n" + CLEAN,
    "padded title": "Slide 7,,,,,\nOperator:,AB,,,,\n,,,,,\n" + CLEAN,
    "comments": "# a, b, c, d, e, f\n# version 2\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "blank lines": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "no last line break": CLEAN.rstrip(),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "padding": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("cell_id,x,y", "Cell ID,X,Y"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "row numbers": FRAME.to_csv(),
    "R's row names": FRAME.to_csv(index_label=False, sep="\t", quoting=csv.QUOTE_NONNUMERIC),
    "gzip under a plain name": gzip.compress(CLEAN.encode()),
}


def save(folder, content, name="cells.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(tmp_path, variant):
    assert_same_cells(pc.read(save(tmp_path, VARIANTS[variant])), FRAME)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (CLEAN + "Total,1,2,3,4,5\n", "last row holds totals"),
        (CLEAN + f",{FRAME.x.sum()},{FRAME.y.sum()},3,4,5\n", "last row holds totals"),
        ("x,y,CD3\n", "no cells"),
        ("id,CD3\n1,2.5\n", "no coordinates"),
        (CLEAN[:-25], "line 31 .* truncated"),
        (CLEAN + "c99,1,2,3,4,5,6\n", "line 32 .* 7 fields"),
        (CLEAN + CLEAN, "line 32, column 'x': 'x' is not a number"),
        (CLEAN + "c99,1,2,3,oops,5\n", "line 32, column 'CD20': 'oops'"),
        (CLEAN + 'c99,1,2,3,"1,234.5",5\n', "'1,234.5' is not a number"),
        (CLEAN + 'c99,"1,2,3,4,5\n', "line 32 has a quotation mark"),
        (CLEAN + "c99,,2,3,4,5\n", "cell 'c99' has a missing .* coordinate"),
        (CLEAN + "c3,1,2,3,4,5\n", "'c3' is duplicated"),
        ("x;y;A\n1,234;2;3\n5;6;7\n", "'1,234' is ambiguous"),
        ("x;y;A\n1.234;2;3\n5;6;7\n", "'1.234' is ambiguous"),
        (CLEAN.replace("c3,", "cé,").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-16"),
        (gzip.compress(CLEAN.encode())[:-30], "truncated"),
        (b"PK\x03\x04rest", "Excel"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named_with_its_file(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"cells.csv: .*{cause}"):
        pc.read(save(tmp_path, content))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_table_of_many_blocks_equals_pandas(tmp_path, threads):
    frame = cell_table(40_000)
    frame["note"] = np.resize(['two\nlines, "quoted"', "5 µm", 'a 5" slide'], len(frame))
    frame["cluster"] = [*map(str, range(len(frame) - 1)), "last"]
    frame["long_id"] = [str(10**18 + i) for i in range(len(frame))]
    path = save(tmp_path, frame.to_csv(index=False))
    adata = pc.read(path, n_threads=threads)
    assert_same_cells(adata, frame)
    for column in ("note", "cluster", "long_id"):
        assert list(adata.obs[column]) == list(frame[column])
    text = path.read_text() + "c,1,2,3,4,x,a,b,c\n"
    with pytest.raises(ValueError, match=f"line {text.count(chr(10))},"):
        pc.read(save(tmp_path, text), n_threads=threads)


def test_shapes_ids_and_flags_are_no_markers(cli, tmp_path):
    frame = cell_table(60)
    rng = np.random.default_rng(1)
    others = ["Area", "major_axis_length", "Eccentricity", "parent_id", "TileID", "umap_1"]
    genes = ["AREG", "MAX", "BID", "ID1", "DAPI", "Blank_3"]
    frame[others + genes] = rng.uniform(1, 9, (60, 12))
    frame["tumour"] = rng.integers(0, 2, 60)
    path = save(tmp_path, frame.to_csv(index=False))
    adata = pc.read(path)
    assert list(adata.var_names) == MARKERS + genes
    assert list(adata.obs) == [*others, "tumour", "sample"]
    assert adata.uns["parcella"]["passive_features"] == ["DAPI", "Blank_3"]
    assert "Area, major_axis_length" in cli("inspect", path).stdout


def test_options_select_the_columns(tmp_path):
    frame = FRAME.rename(columns={"cell_id": "name", "x": "east", "y": "north"}).assign(well="A")
    path = save(tmp_path, frame.to_csv(index=False))
    keys = {"coordinates": ["east", "north"], "id_column": "name", "library_key": "Well"}
    adata = pc.read(path, markers="CD*", **keys)
    assert_same_cells(adata, FRAME, ["CD3", "CD20"])
    assert set(adata.obs["sample"]) == {"A"}
    with pytest.raises(ValueError, match="'CD99' matches no column"):
        pc.read(path, markers="CD99", **keys)
    with pytest.warns(UserWarning, match="`bin_size` has no effect"):
        pc.read(path, bin_size=4, **keys)


def test_z_is_a_coordinate_unless_it_is_constant(cli, tmp_path):
    for z, dimensions in ((np.arange(30), 3), (7, 2)):
        path = save(tmp_path, FRAME.assign(z=z).to_csv(index=False))
        assert inspect(cli, path)["n_dimensions"] == dimensions


def test_two_tables_are_joined_by_id(tmp_path):
    places = save(tmp_path, FRAME[["cell_id", "x", "y"]][:0:-1].to_csv(index=False), "where.csv")
    values = save(tmp_path, FRAME[["cell_id", *MARKERS]].to_csv(index=False), "what.csv")
    with pytest.warns(UserWarning, match="1 of 30 cells have no position"):
        assert_same_cells(pc.read([places, values]), FRAME[1:])


def test_positions_without_values_are_a_warning(tmp_path):
    places = save(tmp_path, FRAME[["cell_id", "x", "y"]].to_csv(index=False), "where.csv")
    values = save(tmp_path, FRAME[["cell_id", *MARKERS]][:15].to_csv(index=False), "what.csv")
    with pytest.warns(UserWarning, match="15 of the 30 cells in where.csv have no values"):
        assert_same_cells(pc.read([places, values]), FRAME[:15])


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ("imagecol", "imagerow"),
        ("sdimx", "sdimy"),
        ("Pos_X", "Pos_Y"),
        ("centroid-1", "centroid-0"),
    ],
)
@pytest.mark.parametrize("name", ["cells.csv", "cells.parquet"])
def test_other_programs_coordinates_even_as_text(tmp_path, x, y, name):
    frame = FRAME.astype({"x": str, "y": str}).rename(columns={"x": x, "y": y})
    (frame.to_csv if name.endswith("csv") else frame.to_parquet)(tmp_path / name, index=False)
    assert_same_cells(pc.read(tmp_path / name), FRAME)


def test_parquet_equals_csv(tmp_path):
    frame = FRAME.assign(kind=pd.Categorical(["a", None, "b"] * 10), shape=[[1]] * 30)
    frame.to_parquet(tmp_path / "cells.parquet")
    adata = pc.read(tmp_path / "cells.parquet")
    assert_same_cells(adata, FRAME)
    assert list(adata.obs["kind"].isna()) == [False, True, False] * 10
    with pytest.raises(ValueError, match=r"cut\.parquet: .*export it again"):
        pc.read(save(tmp_path, (tmp_path / "cells.parquet").read_bytes()[:-20], "cut.parquet"))


@pytest.mark.parametrize("micro", ["µm".encode(), "μm".encode(), b"\xb5m", "Âµm".encode()])
@pytest.mark.parametrize(
    "name", ["Cell: {} mean", "{}: Cell: Mean", "Cell: {}: Mean", "{}: Mean", "Cell..{}.mean"]
)
def test_qupath(tmp_path, micro, name):
    frame = FRAME.rename(columns={"cell_id": "Object ID", "x": "Centroid X @", "y": "Centroid Y @"})
    frame = frame.rename(columns={marker: name.format(marker) for marker in MARKERS})
    for other in ("Cell: Area", "Nucleus: Max caliper", "Nucleus: CD3 mean", "Cell: CD3 max"):
        frame[other] = 1.5
    frame["Image"] = ["one.qptiff", "two.qptiff"] * 15
    path = save(tmp_path, frame.to_csv(index=False, sep="\t").encode().replace(b"@", micro))
    adata = pc.read(path)
    assert_same_cells(adata, FRAME)
    assert list(adata.obs["sample"]) == list(frame["Image"])
    assert adata.uns["parcella"]["um_per_unit"] == 1
    with pytest.warns(UserWarning, match="no mean of the nucleus: CD20, PanCK"):
        assert (pc.read(path, compartment="Nucleus").X == 1.5).all()


def test_codex_processor(tmp_path):
    names = {"cell_id": "cell_id:cell_id", "x": "x:x", "y": "y:y"}
    frame = FRAME.rename(columns=names | {m: f"cyc00{i}_ch002:{m}" for i, m in enumerate(MARKERS)})
    frame[["region:region", "z:z", "size:size", "cyc001_ch003:Blank", "cyc002_ch003:Empty"]] = 2.5
    assert_same_cells(pc.read(save(tmp_path, frame.to_csv(index=False))), FRAME)


def test_mcmicro_with_two_masks(tmp_path):
    frame = FRAME[["cell_id"]].rename(columns={"cell_id": "CellID"})
    frame[[f"{marker}_nucleiMask" for marker in MARKERS]] = 1.5
    frame[[f"{marker}_cellMask" for marker in MARKERS]] = FRAME[MARKERS]
    frame[["X_centroid", "Y_centroid", "MajorAxisLength"]] = FRAME[["x", "y", "x"]].to_numpy()
    assert_same_cells(pc.read(save(tmp_path, frame.to_csv(index=False))), FRAME)
