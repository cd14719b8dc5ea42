"""The commands that analyse a result write what the Python functions return."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
import trimesh
from shapely.geometry import shape

import parcella as pc

NAMES = ["../up", "a b", "A_B", "=1+1", "007", 'é"x']
TEXTS = dict.fromkeys(["sample", "domain", "group", "neighbor", "domain_a", "domain_b"], str)


def run(cli, adata, folder, *options):
    adata.write_h5ad(folder / "input.h5ad")
    cli("scgp", folder / "input.h5ad", "-o", folder / "out", "--outputs", "cells,h5ad", *options)
    return folder / "out"


def assert_holds(file, expected):
    found = pd.read_csv(file, dtype=TEXTS)
    assert list(found) == list(expected)
    for name, column in expected.items():
        if pd.api.types.is_numeric_dtype(column):
            np.testing.assert_allclose(found[name], column, err_msg=name)
        else:
            assert [text.removeprefix("'") for text in found[name].fillna("")] == list(column)


@pytest.fixture(scope="module")
def result(cli, tmp_path_factory):
    adata = pc.simulate(n_cells=400, n_domains=3, n_features=12)
    adata.obs["sample"] = adata.obs["sample"].cat.rename_categories(NAMES)
    folder = run(cli, adata, tmp_path_factory.mktemp("analysis"), "-k", "3,2")
    cli("describe", folder, "--root", "1", "--outline-scale", "2")
    return folder


@pytest.fixture
def adata(result):
    return anndata.read_h5ad(result / "result.h5ad")


def test_simulate_writes_the_same_cohort(cli, tmp_path):
    arguments = ("simulate", "-o", tmp_path / "a.h5ad", "--cells", "50", "--values", "counts")
    cli(*arguments)
    written = anndata.read_h5ad(tmp_path / "a.h5ad")
    expected = pc.simulate(n_cells=50, values="counts")
    assert (written.X != expected.X).nnz == 0
    assert written.obs["truth"].to_list() == expected.obs["truth"].to_list()
    assert "--force" in cli.error(*arguments)


def test_evaluate(cli, result, adata):
    printed = cli("evaluate", result, "--truth", "truth", "--domains", "domain_k2").stdout
    scores = pc.tl.evaluate(adata, truth="truth", key="domain_k2")
    assert_holds(result / "labels_domain_k2/evaluation.csv", scores)
    assert printed.splitlines()[-1].split()[:3] == ["overall", "2400", f"{scores['ari'][7]:.4g}"]


@pytest.mark.parametrize(
    ("file", "function"),
    [
        ("markers", pc.tl.markers),
        ("domains", pc.tl.overview),
        ("autocorrelation", pc.tl.autocorrelation),
        ("cell_types", pc.tl.enrichment),
        ("borders", pc.tl.borders),
        ("composition", pc.tl.composition),
        ("instances", pc.tl.instances),
        ("instance_expression", pc.tl.instance_expression),
        ("paga", lambda adata: pc.tl.trajectory(adata).paga),
        ("pseudotime_groups", lambda adata: pc.tl.trajectory(adata, root=1).groups),
    ],
)
def test_describe_writes_each_table(result, adata, file, function):
    assert_holds(result / f"{file}.csv", function(adata))


def test_files_for_viewers_have_safe_names_and_the_inputs_ids(result, adata):
    stems = sorted(file.stem for file in (result / "outlines").iterdir())
    assert stems == sorted(["_.._up", "a_b", "A_B_2", "_1_1", "007", "é_x"])
    instances = pc.tl.instances(adata).query("sample == '007'")
    features = json.loads((result / "outlines/007.geojson").read_text())["features"]
    assert [f["properties"]["classification"]["name"] for f in features] == list(instances.domain)
    assert [shape(f["geometry"]).area for f in features] == pytest.approx(list(4 * instances.area))

    cells = pd.read_csv(result / "cell_instances.csv", dtype={"instance": "Int32"})
    assert cells["instance"].array.equals(adata.obs["instance"].array)
    own = adata.obs.query("sample == '007'")["domain"]
    for viewer, header in [("xenium", "cell_id,group"), ("loupe", "Barcode,domain")]:
        lines = (result / f"cell_groups/007.{viewer}.csv").read_text().splitlines()
        assert lines == [header, *(f"{cell},{domain}" for cell, domain in own.items())]


def test_compare_gives_what_python_does(cli, result, adata):
    assert "Welch t" in cli("compare", result, "--by", "condition").stdout
    assert_holds(result / "comparison.csv", pc.tl.compare(adata, by="condition"))


def test_groups_may_come_from_a_sheet(cli, result, tmp_path):
    sheet = tmp_path / "sheet.csv"
    pd.DataFrame({"Sample": NAMES, "STAGE": [3, 1, 2] * 2})[::-1].to_csv(sheet, sep=";")
    cli("compare", result, "--samples", sheet, "--by", "stage", "--order", "1,2,3")
    values = pd.read_csv(result / "comparison_values.csv", dtype={"replicate": str})
    assert set(values.query("group == 1")["replicate"]) == {"a b", "007"}
    sheet.write_text("sample,stage\nx,1\n")
    assert "none of the samples" in cli.error(
        "compare", result, "--samples", sheet, "--by", "stage"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["describe", "--root", "9", "--domains", "truth"], "no domain '9'"),
        (["describe", "--skip", "all"], "markers"),
        (["describe", "--embedding", "X_pca"], "no embedding 'X_pca'"),
        (["evaluate", "--truth", "layer"], "no column 'layer'"),
        (["compare", "--by", "truth"], "one value per sample"),
    ],
)
def test_a_failure_changes_nothing(cli, result, arguments, cause):
    def files():
        return {file: file.stat().st_mtime_ns for file in result.rglob("*") if file.is_file()}

    entries = set(result.rglob("*"))
    before = files()
    assert cause in cli.error(arguments[0], result, *arguments[1:])
    assert (files(), set(result.rglob("*"))) == (before, entries)


@pytest.mark.parametrize("features", ["obsm/X_own", "obs/cell_type"])
@pytest.mark.parametrize("has_matrix", [True, False])
def test_markers_come_from_the_main_matrix(cli, tmp_path, features, has_matrix):
    adata = pc.simulate(n_samples=1, n_cells=300, n_features=6)
    adata.obsm["X_own"] = np.log(adata.X[:, :3])
    if not has_matrix:
        adata = anndata.AnnData(obs=adata.obs, obsm=dict(adata.obsm))
    result = run(cli, adata, tmp_path, "-k", "2", "--features", features)
    cli("describe", result)
    assert len(pd.read_csv(result / "paga.csv")) == 1
    assert (result / "markers.csv").exists() == has_matrix
    if has_matrix:
        assert set(pd.read_csv(result / "markers.csv")["feature"]) == set(adata.var_names)


@pytest.mark.parametrize(
    ("settings", "options"),
    [({"n_samples": 1, "layout": "volume"}, []), ({"n_samples": 3}, ["--section-spacing", "10"])],
)
def test_meshes_open_in_trimesh(cli, tmp_path, settings, options):
    result = run(cli, pc.simulate(n_cells=500, n_domains=2, **settings), tmp_path, "-k", "2")
    cli("describe", result, *options)
    meshes = pd.read_csv(result / "meshes.csv")
    assert len(meshes) == 2
    for row in meshes.itertuples():
        mesh = trimesh.load(result / row.file)
        assert mesh.is_watertight
        assert (mesh.volume, mesh.area) == pytest.approx((row.volume, row.surface_area), rel=1e-4)
    assert (result / "registered_cells.csv").exists() == bool(options)
