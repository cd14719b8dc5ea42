"""h5ad and Zarr, against what anndata wrote."""

import json
import struct

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zarr
from scipy import sparse
from tables import cap_memory, dense, inspect, two_domains
from tissues import stripes

import parcella as pc
from parcella._anndata import to_dataset
from parcella._job import running


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "i2"])
def test_every_layout_gives_the_matrix(tmp_path, layout, compression, dtype):
    counts = np.random.default_rng(0).poisson(0.7, (700, 61))
    adata = ad.AnnData(layout(counts.astype(dtype)), obsm={"spatial": counts[:, :3] * 1.5})
    adata.write_h5ad(tmp_path / "a.h5ad", compression=compression)
    read = pc.read(tmp_path / "a.h5ad")
    np.testing.assert_array_equal(dense(read.X), counts)
    np.testing.assert_array_equal(read.obsm["spatial"], adata.obsm["spatial"])
    assert sparse.issparse(read.X) == (layout is not np.asarray)


def test_columns_of_several_blocks_become_rows(tmp_path):
    values = np.random.default_rng(0).integers(0, 9, (9000, 300)).astype("f4")
    ad.AnnData(sparse.csc_matrix(values), obsm={"spatial": values[:, :2]}).write_h5ad(
        tmp_path / "a.h5ad"
    )
    np.testing.assert_array_equal(dense(pc.read(tmp_path / "a.h5ad", n_threads=3).X), values)


def test_features_come_from_any_slot(cli, tmp_path):
    adata = two_domains()
    adata.layers["twice"] = 2 * adata.X
    adata.obsm["X_pca"] = adata.X[:, :2]
    adata.write_h5ad(path := tmp_path / "a.h5ad")
    assert inspect(cli, path, "--features", "layers/twice")["total"] == pytest.approx(
        2 * adata.X.sum()
    )
    found = inspect(cli, path, "--features", "obsm/X_pca")
    assert (found["features"], found["values"]) == (["X_pca_1", "X_pca_2"], "embedding")
    found = inspect(cli, path, "--features", "obs/side")
    assert (found["features"], found["total"]) == (["left", "right"], 300)
    assert "obsm holds: X_pca, spatial" in cli.error("inspect", path, "--features", "obsm/X_umap")
    assert "the columns are: side" in cli.error("inspect", path, "--sample-key", "slide")


@pytest.mark.parametrize("key", ["spatial_fov", "global"])
def test_cosmx_fields_are_not_stacked(tmp_path, key):
    adata = two_domains()
    adata.obs["fov"] = 1
    adata.obsm[key] = adata.obsm["spatial"] + 5000
    adata.write_h5ad(tmp_path / "a.h5ad")
    read = pc.read(tmp_path / "a.h5ad")
    np.testing.assert_array_equal(read.obsm["spatial"], adata.obsm[key])
    np.testing.assert_array_equal(read.obsm["input_spatial"], adata.obsm["spatial"])


def absurd_matrix(file):
    del file["X"]
    file.create_dataset("X", (10**9, 10**6), "f4", chunks=(10, 10))


def absurd_names(file):
    del file["obs/_index"]
    file["obs"].create_dataset("_index", (10**11,), "S8", chunks=(10,))


def absurd_shape(file):
    file["X"].attrs["shape"] = [300, 10**12]


def absurd_offsets(file):
    file["X/indptr"][-1] = 2**31 - 1


def index_out_of_range(file):
    indices = file.pop("X/indices")[:].astype("i8")
    indices[0] = 2**32
    file["X/indices"] = indices


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (absurd_matrix, "claims 1000000000 x 1000000"),
        (absurd_names, "claims 100000000000 values"),
        (absurd_shape, "claims 300 x 1000000000000"),
        (absurd_offsets, "does not match"),
        (index_out_of_range, "index outside"),
    ],
)
def test_an_absurd_header_is_refused_under_a_memory_cap(cli, tmp_path, damage, cause):
    adata = two_domains()
    adata.X = sparse.csr_matrix(adata.X)
    adata.write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        damage(file)
    assert cause in cli.error("inspect", tmp_path / "a.h5ad", preexec_fn=cap_memory)


def test_a_reference_given_as_cells_is_named(tmp_path):
    pc.tl.reference(pc.simulate(n_samples=1, n_cells=500), "truth").save(tmp_path / "reference.h5")
    with pytest.raises(ValueError, match="it is a reference"):
        pc.read(tmp_path / "reference.h5")


def test_a_truncated_file_gets_one_line(cli, tmp_path):
    two_domains().write_h5ad(path := tmp_path / "a.h5ad")
    path.write_bytes(path.read_bytes()[:9000])
    lines = cli.attempt("inspect", path).stderr.splitlines()
    assert len(lines) == 1
    assert "a.h5ad: it is truncated" in lines[0]


@pytest.mark.filterwarnings("ignore")
def test_a_spatialdata_table_takes_positions_from_its_shapes(tmp_path):
    adata = two_domains(3)
    del adata.obsm["spatial"]
    adata.obs["region"] = pd.Categorical(["cells"] * 3)
    adata.obs["instance"] = [7, 5, 6]
    root = zarr.open_group(tmp_path / "s.zarr", mode="w")
    for name in ("one", "two"):
        ad.io.write_elem(root.require_group("tables"), name, adata)
    root["tables/two"].attrs.update({"region_key": "region", "instance_key": "instance"})
    space = {"name": "global", "axes": [{"name": "x"}, {"name": "y"}]}
    scale = {"type": "scale", "scale": [2, 1], "input": space, "output": space}
    root.require_group("shapes/cells").attrs["coordinateTransformations"] = [scale]
    triangle = struct.pack("<BIII8d", 1, 3, 1, 4, 0, 0, 6, 0, 0, 3, 0, 0)
    shapes = [struct.pack("<BI2d", 1, 1, 8, 9), triangle, struct.pack("<BII", 1, 6, 1) + triangle]
    pd.DataFrame({"geometry": shapes}, [5, 6, 7]).to_parquet(
        tmp_path / "s.zarr/shapes/cells/shapes.parquet"
    )

    with pytest.raises(ValueError, match="`table`: one, two"):
        pc.read(tmp_path / "s.zarr")
    read = pc.read(tmp_path / "s.zarr", table="two")
    np.testing.assert_allclose(read.obsm["spatial"], [[4, 1], [16, 9], [4, 1]])
    np.testing.assert_array_equal(read.X, adata.X)
    assert set(read.obs["sample"]) == {"cells"}


def spatialdata_store(path, adata, transform=None):
    root = zarr.open_group(path, mode="w")
    ad.io.write_elem(root.require_group("tables"), "table", adata)
    root["tables/table"].attrs.update({"region_key": "region", "instance_key": "instance"})
    root.require_group("shapes/cells").attrs["coordinateTransformations"] = [transform]
    return path


@pytest.mark.filterwarnings("ignore")
def test_geoarrow_shapes_with_swapped_axes(tmp_path):
    adata = two_domains(2)
    del adata.obsm["spatial"]
    adata.obs["region"], adata.obs["instance"] = pd.Categorical(["cells"] * 2), [1, 0]
    swap = {"type": "mapAxis", "mapAxis": {"x": "y", "y": "x"}, "output": {"name": "global"}}
    store = spatialdata_store(tmp_path / "s.zarr", adata, swap)
    corners = [(0.0, 0.0), (6.0, 0.0), (0.0, 3.0), (0.0, 0.0)]
    rings = [[[{"x": x + shift, "y": y} for x, y in corners]] for shift in (0, 10)]
    geo = json.dumps({"columns": {"geometry": {"encoding": "polygon"}}})
    shapes = pa.table({"geometry": rings}, metadata={"geo": geo})
    pq.write_table(shapes, store / "shapes/cells/shapes.parquet")
    np.testing.assert_allclose(pc.read(store).obsm["spatial"], [[1, 12], [1, 2]])


@pytest.mark.filterwarnings("ignore")
def test_a_stores_fields_are_one_slide_and_its_instances_the_ids(cli, tmp_path):
    adata = stripes()
    adata.obs["region"] = pd.Categorical((adata.obsm["spatial"] // 334 @ [1, 3]).astype(str))
    adata.obs["instance"] = adata.obs_names
    adata.obs_names = np.arange(adata.n_obs).astype(str)
    adata.layers["twice"], adata.uns["note"] = 2 * adata.X, "kept"
    store = spatialdata_store(tmp_path / "s.zarr", adata)
    cli("partition", store, "-o", tmp_path / "out", "-k", 4, "--outputs", "cells,h5ad")
    cells = pd.read_csv(tmp_path / "out/cells.csv")
    assert set(cells["sample"]) == {"s"}
    assert list(cells["cell_id"]) == list(adata.obs["instance"]) == list(pc.read(store).obs_names)
    result = ad.read_h5ad(tmp_path / "out/result.h5ad")
    np.testing.assert_array_equal(result.layers["twice"], adata.layers["twice"])
    assert result.uns["note"] == "kept"
    assert (
        pc.read([store, spatialdata_store(tmp_path / "t.zarr", adata)]).uns["inputs"]["t"]["note"]
        == "kept"
    )


def text_coordinates(adata):
    adata.obsm["spatial"] = adata.obsm["spatial"].astype(str).astype(object)


def frame_of_coordinates(adata):
    x, y = adata.obsm["spatial"].T
    adata.obsm["spatial"] = pd.DataFrame({"imagerow": y, "imagecol": x}, adata.obs_names)


def coordinates_in_obs(adata):
    adata.obs[["sdimx", "sdimy"]] = adata.obsm.pop("spatial").astype(str)


def constant_z(adata):
    adata.obsm["spatial"] = np.c_[adata.obsm["spatial"], np.ones(adata.n_obs)]


def with_features(adata, names, **var):
    noise = np.random.default_rng(0).poisson(
        np.random.default_rng(1).gamma(1, 999, (adata.n_obs, len(names)))
    )
    var = pd.DataFrame(var, index=[*adata.var_names, *names])
    return ad.AnnData(np.c_[adata.X, noise].astype("f4"), adata.obs, var, obsm=adata.obsm)


def antibodies(adata):
    types = ["Gene Expression"] * adata.n_vars + ["Antibody Capture", "Negative Control Probe"]
    return with_features(adata, ["CD3", "probe"], feature_types=types)


def controls(adata):
    return with_features(adata, ["NegPrb1", "BLANK_0001"])


def counterstain(adata):
    return with_features(adata, ["DAPI"])


def mitochondrial_gene_by_id(adata):
    changed = with_features(adata, ["MT-CO1"])
    changed.var["feature_name"] = pd.Categorical(changed.var_names)
    changed.var_names = [f"ENSG{j:011}" for j in range(changed.n_vars)]
    return changed


@pytest.mark.parametrize(
    "change",
    [
        text_coordinates,
        frame_of_coordinates,
        coordinates_in_obs,
        constant_z,
        antibodies,
        controls,
        counterstain,
        mitochondrial_gene_by_id,
    ],
)
def test_an_anndata_as_users_have_it_gets_the_labels_of_a_clean_one(cli, tmp_path, change):
    clean, adata = stripes(n_side=20), stripes(n_side=20)
    adata = change(adata) or adata
    adata.write_h5ad(file := tmp_path / "a.h5ad")
    before = adata.X.copy()
    cli("partition", file, "-o", tmp_path / "out", "-k", 4, "--outputs", "cells,h5ad")
    written = ad.read_h5ad(tmp_path / "out/result.h5ad")
    for each in (clean, adata):
        pc.tl.partition(each, n_domains=4)
    for found in (adata, written):
        assert list(found.obs["domain"]) == list(clean.obs["domain"])
        np.testing.assert_allclose(found.obs["confidence"], clean.obs["confidence"], atol=1e-4)
        np.testing.assert_array_equal(found.X, before)
    np.testing.assert_array_equal(pc.read(file).X, before)


def test_spots_off_the_tissue_stay_unassigned_and_keep_their_counts(cli, tmp_path):
    adata = stripes(n_side=20)
    adata.X = sparse.csr_matrix(adata.X)
    adata.obs["in_tissue"] = (adata.obsm["spatial"][:, 1] > 200).astype(int)
    files = [tmp_path / "a.h5ad", tmp_path / "b.h5ad"]
    for file in files:
        adata.write_h5ad(file)
    cli("partition", *files, "-o", tmp_path / "out", "-k", 4, "--outputs", "h5ad")
    written = ad.read_h5ad(tmp_path / "out/result.h5ad")
    with pytest.warns(UserWarning, match="unassigned"):
        pc.tl.partition(adata, n_domains=4)
    for found in (adata, written):
        assert list(found.obs["domain"].notna()) == list(found.obs["in_tissue"] == 1)
        assert np.asarray(found.X.sum(1)).min() > 0


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_a_matrix_in_memory_is_borrowed_and_a_backed_one_is_read(tmp_path, layout):
    adata = two_domains()
    adata.X = layout(adata.X)
    adata.write_h5ad(tmp_path / "a.h5ad")
    with running() as job:
        lent = to_dataset(adata, job).values.arrays()[0]
        backed = to_dataset(ad.read_h5ad(tmp_path / "a.h5ad", backed="r"), job).values.arrays()[0]
    assert np.shares_memory(lent, adata.X.data)
    np.testing.assert_array_equal(backed, lent)


def test_a_file_that_needs_no_note_is_read(tmp_path):
    obs = pd.DataFrame({"sample": ["a"] * 30}, map(str, range(30)))
    values = np.random.default_rng(0).random((30, 3), np.float32)
    positions = np.random.default_rng(1).random((30, 2))
    ad.AnnData(values, obs, obsm={"spatial": positions}).write_h5ad(tmp_path / "plain.h5ad")
    np.testing.assert_array_equal(pc.read(tmp_path / "plain.h5ad").X, values)
