"""The real files of every instrument, against values computed with other readers."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest
from tables import dense, inspect

import parcella as pc

pytestmark = pytest.mark.filterwarnings("ignore:.*(no position|no values|nothing but zeros)")


@pytest.fixture(scope="module")
def expected(shared_data):
    with open(shared_data / "formats/expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        row["folder"] = shared_data / "formats" / row["folder"]
    return rows


def options_of(row):
    if found := re.match(r"bin=(\d+)", row["notes"]):
        return ["--bin-size", found[1]]
    if found := re.match(r"mask (\S+);", row["notes"]):
        return ["--mask", row["folder"] / found[1]]
    return []


def test_inspect_agrees_with_every_row_that_has_coordinates(cli, expected):
    rows = [row for row in expected if row["first_x"] != "NA"]
    assert len(rows) >= 45
    for row in rows:
        found = inspect(cli, row["folder"] / row["entry"], *options_of(row))
        for key in ("n_cells", "n_features", "total", "first_x", "first_y"):
            assert found[key] == pytest.approx(float(row[key]), rel=1e-6), (row, key)
        assert row["first_id"] in ("NA", found["first_id"]), row
        assert found["unit"] == row["unit"], row
        if fitted := re.search(r"grid fit gives ([\d.]+)", row["notes"]):
            assert found["um_per_unit"] == pytest.approx(float(fitted[1]), rel=2e-3), row
        elif row["um_per_unit"] == "NA":
            assert found["um_per_unit"] is None, row
        else:
            assert found["um_per_unit"] == pytest.approx(float(row["um_per_unit"])), row
        says_zero = any("nothing but zeros" in warning for warning in found["warnings"])
        assert says_zero == (float(row["total"]) == 0), row


@pytest.mark.filterwarnings("ignore:uns cannot be read")
def test_a_file_without_coordinates_says_so(expected):
    rows = [row for row in expected if row["unit"] == "none"]
    assert len(rows) >= 10
    for row in rows:
        with pytest.raises(ValueError, match="no coordinates"):
            pc.read(row["folder"] / row["entry"])


def test_a_warning_from_python_reads_like_any_other(cli, shared_data):
    store = shared_data / "formats/zarr-anndata-pbmc/10x_pbmc68k_reduced.zarr.zip"
    warning, error = cli.attempt("inspect", store).stderr.splitlines()
    assert warning.startswith("warning: uns cannot be read")
    assert error.startswith("parcella: error:")


def test_nothing_but_zeros_is_refused(cli, shared_data, tmp_path):
    message = cli.error("scgp", shared_data / "formats/merscope-tiny", "-o", tmp_path / "out")
    assert "nothing but zeros" in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("folder", "cells", "samples"),
    [
        ("visium-v1-h5", 100, 1),
        ("visium-v2-mtx", 25, 2),
        ("visium-v2-mtx/sample01", 12, 1),
        ("visiumhd-008um-016um", 1368, 1),
        ("visiumhd-002um-tiny", 10, 1),
        ("xenium-csv-parquet", 526, 1),
        ("merscope-liver-2021", 100, 1),
        ("cosmx-protein-atomx", 1793, 1),
        ("slideseq-csv", 100, 1),
        ("stereoseq-gem-slice", 1997, 1),
        ("mcmicro-exemplar001", 11201, 1),
        ("steinbock-csv", 404, 15),
        ("akoya-inform-locale/merge", 619, 4),
    ],
)
def test_a_folder_is_enough(shared_data, folder, cells, samples):
    adata = pc.read(shared_data / "formats" / folder)
    assert (adata.n_obs, adata.obs["sample"].nunique()) == (cells, samples)
    assert adata.obs_names.is_unique


def test_versions_of_one_sample_are_not_joined(shared_data):
    with pytest.raises(ValueError, match="several inputs"):
        pc.read(shared_data / "formats/akoya-inform-locale")


def test_the_bin_size_picks_the_folder(shared_data):
    outs = shared_data / "formats/visiumhd-008um-016um"
    assert pc.read(outs, bin_size=16).n_obs == 336
    with pytest.raises(ValueError, match="square_008um, square_016um"):
        pc.read(outs, bin_size=4)


def test_two_tables_given_in_any_way(shared_data):
    folder = shared_data / "kidney_csv"
    places, values = (folder / f"DKD_kidney_000.{part}.csv" for part in ("cell_data", "expression"))
    frame = pd.read_csv(values).merge(pd.read_csv(places))
    for inputs in (folder, places, values, [places, values], sorted(folder.iterdir())):
        adata = pc.read(inputs)
        np.testing.assert_allclose(adata.X, frame.iloc[:, 1:-2], rtol=1e-6)
        np.testing.assert_array_equal(adata.obsm["spatial"], frame[["X", "Y"]])
        assert list(adata.obs) == ["SCGP", "sample"]


def test_imc_means_equal_steinbocks(shared_data):
    images = shared_data / "images"
    adata = pc.read(images / "imc_tiny.ome.tiff", mask=images / "imc_tiny_mask.tiff")
    means = pd.read_csv(images / "imc_tiny_intensities.csv", index_col="Object")
    assert list(adata.obs_names) == list(means.index.astype(str))
    np.testing.assert_allclose(adata.X, means, rtol=1e-6)


@pytest.mark.parametrize("with_mask", [True, False])
def test_the_mibi_image_runs_end_to_end(cli, shared_data, tmp_path, with_mask):
    images = shared_data / "images"
    mask = ["--mask", images / "mibi_fov8_mask.tiff"] if with_mask else []
    cli("scgp", images / "mibi_fov8.ome.tiff", *mask, "-k", 3, "-o", tmp_path / "out")
    cells = pd.read_csv(tmp_path / "out/cells.csv")
    choices = json.loads((tmp_path / "out/run.json").read_text())["choices"]
    assert cells["domain"].nunique() == 3
    assert len(cells) > 250
    assert choices["um_per_unit"] == 0.390625
    assert "Background" in choices["passive_features"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        "anndata0.6/adata.h5ad",
        "anndata0.6-sparse/read_10x.h5",
        "anndata0.7.0/adata.h5ad",
        "anndata0.7.8/adata.h5ad",
        "all-encodings/example.h5ad",
    ],
)
def test_every_h5ad_generation_is_read_and_carried(cli, shared_data, tmp_path, name):
    import anndata as ad
    import h5py

    file = tmp_path / "old.h5ad"
    file.write_bytes((shared_data / f"formats/h5ad-{name}").read_bytes())
    original = ad.read_h5ad(file)
    xy = np.random.default_rng(0).uniform(size=(original.n_obs, 2))
    with h5py.File(file, "a") as root:
        if isinstance(root["obs"], h5py.Dataset):
            root.pop("obsm", None)
            root["obsm"] = np.array([(row,) for row in xy], [("spatial", "f8", 2)])
        else:
            root["obsm/spatial"] = xy
    assert inspect(cli, file)["total"] == pytest.approx(dense(original.X).sum(dtype="f8"), abs=1e-2)
    cli("convert", file, "-o", tmp_path / "new.h5ad")
    converted = ad.read_h5ad(tmp_path / "new.h5ad")
    np.testing.assert_allclose(dense(converted.X), dense(original.X), rtol=1e-6)
    np.testing.assert_array_equal(converted.obsm["spatial"], xy)
    assert set(converted.layers) == set(original.layers)
    for own, carried in ((original.obs, converted.obs), (original.var, converted.var)):
        for column in own:
            if own[column].dtype.kind == "f":
                np.testing.assert_allclose(carried[column], own[column])
            else:
                assert list(carried[column].astype(str)) == list(own[column].astype(str))


@pytest.mark.parametrize("store", ["blobs.zarr", "blobs_v3.zarr"])
def test_a_spatialdata_table_takes_positions_from_its_labels(shared_data, store):
    import zarr
    from scipy import ndimage

    path = shared_data / "formats/spatialdata-zarr-blobs" / store
    adata = pc.read(path)
    labels = zarr.open_array(path / "labels/blobs_labels/0", mode="r")[:]
    centres = ndimage.center_of_mass(labels > 0, labels, adata.obs["instance_id"].to_numpy())
    np.testing.assert_allclose(adata.obsm["spatial"], np.array(centres)[:, ::-1] + 0.5)
    assert adata.X.sum() == pytest.approx(314.610077894)
