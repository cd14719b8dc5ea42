"""Several inputs, sample sheets, microarrays and excluded regions."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.path import Path as Outline
from scipy import sparse
from tables import MARKERS, cell_table, dense, inspect, two_domains

import parcella as pc


def test_a_sheet_names_and_describes_samples_of_differing_panels(tmp_path):
    (tmp_path / "data").mkdir()
    table = cell_table()
    table.to_csv(tmp_path / "data/a.csv", index=False)
    adata = two_domains(20)[:, ::-1].copy()
    adata.X = sparse.csr_matrix(adata.X)
    adata.write_h5ad(tmp_path / "data/b.h5ad")
    sheet = "Sample;Path;condition;um_per_unit\n007;data/a.csv;ill;0,5\nP2;data/b.h5ad;;2\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    with pytest.warns(UserWarning, match="3 features are shared, and 1 are left out: CD31"):
        both = pc.read(tmp_path / "sheet.csv")
    assert list(both.obs["sample"]) == ["007"] * 30 + ["P2"] * 20
    assert list(both.obs["condition"].isna()) == [False] * 30 + [True] * 20
    assert list(both.obs["cell_id"]) == [*table["cell_id"], *adata.obs_names]
    assert both.obs_names.is_unique
    values = np.vstack([table[MARKERS], dense(adata[:, MARKERS].X)])
    np.testing.assert_allclose(dense(both.X), values, rtol=1e-6)
    own_coordinates = np.vstack([table[["x", "y"]], adata.obsm["spatial"]])
    np.testing.assert_allclose(both.obsm["spatial"], own_coordinates)
    units = both.uns["parcella"]["sample_units"].set_index("sample")["um_per_unit"]
    assert units.to_dict() == {"007": 0.5, "P2": 2}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,a.csv\na,a.csv\n", "'a' has more than one row"),
        ("a,a.csv\nb,gone.csv\n", "'b' is not at .*gone.csv"),
        ("a,a.csv\n,a.csv\n", "has no sample name"),
        ("", "no rows"),
    ],
)
def test_a_faulty_sheet(tmp_path, rows, cause):
    cell_table().to_csv(tmp_path / "a.csv")
    (tmp_path / "sheet.csv").write_text("sample,path\n" + rows)
    with pytest.raises(ValueError, match=f"sheet.csv: .*{cause}"):
        pc.read(tmp_path / "sheet.csv")


@pytest.mark.parametrize("column", [{}, {"sample": "S"}])
def test_samples_of_different_inputs_are_never_one(cli, tmp_path, column):
    for name in "ab":
        (tmp_path / name).mkdir()
        cell_table().assign(**column).to_csv(tmp_path / name / "cells.csv")
    samples = inspect(cli, tmp_path / "a/cells.csv", tmp_path / "b/cells.csv")["samples"]
    assert [(name[:7], cells) for name, cells in samples.items()] == [
        ("a_cells", 30),
        ("b_cells", 30),
    ]


def test_cell_types_are_united_and_panels_must_overlap(cli, tmp_path):
    cell_table().assign(kind=["T", "B"] * 15).to_csv(tmp_path / "a.csv")
    other = cell_table().assign(kind=["NK", "T"] * 15)
    other.rename(columns={marker: marker + "x" for marker in MARKERS}).to_csv(tmp_path / "b.csv")
    inputs = (tmp_path / "a.csv", tmp_path / "b.csv")
    found = inspect(cli, *inputs, "--features", "obs/kind")
    assert (found["features"], found["total"]) == (["T", "B", "NK"], 60)
    assert "share no feature" in cli.error("inspect", *inputs)


@pytest.mark.parametrize("unit", [1, 0.001])
def test_a_microarray_falls_into_its_cores(tmp_path, unit):
    rng = np.random.default_rng(0)
    cores = []
    for row, column in np.ndindex(3, 4):
        xy = rng.uniform(-300, 300, (1200 if column == 3 else 3600, 2))
        xy = xy[np.hypot(*xy.T) < 300]
        if row == 1:  # Torn in two.
            xy = xy[abs(xy[:, 0] - 40) > 50]
        xy += np.array([column, row]) * 800 + rng.normal(0, 20, 2)
        if (row, column) != (2, 1):
            cores.append(
                pd.DataFrame(xy, columns=["x", "y"]).assign(core=f"tma_{'ABC'[row]}{column + 1}")
            )
    strays = pd.DataFrame(rng.uniform(-300, [2700, 1900], (150, 2)), columns=["x", "y"])
    frame = pd.concat([*cores, strays], ignore_index=True).assign(CD3=1.5)
    frame[["x", "y"]] *= unit
    frame.to_csv(tmp_path / "tma.csv")
    obs = pc.read(tmp_path / "tma.csv", split_cores=True).obs
    assert (len(obs), obs["sample"].nunique()) == (len(frame), 11)
    in_cores = obs.dropna()
    assert list(in_cores["sample"]) == list(in_cores["core"])


def test_regions_are_excluded(tmp_path):
    frame = cell_table(3000)
    frame.to_csv(path := tmp_path / "cells.csv", index=False)
    angles = np.linspace(0, 2 * np.pi, 15)
    star = 800 + np.c_[np.cos(angles), np.sin(angles)] * np.resize([700, 350], 15)[:, None]
    hole = np.array([[700, 700], [900, 700], [800, 950], [700, 700]])
    overlapping = np.array([[1000, 500], [1900, 600], [1500, 1500], [1000, 500]])
    geometries = [
        {"type": "Polygon", "coordinates": [(2 * star).tolist(), (2 * hole).tolist()]},
        {"type": "MultiPolygon", "coordinates": [[(2 * overlapping).tolist()]]},
        {"type": "Point", "coordinates": [1, 2]},
    ]
    regions = tmp_path / "folds.geojson"
    regions.write_text(json.dumps([{"type": "Feature", "geometry": each} for each in geometries]))
    a, b, c = (
        Outline(ring).contains_points(frame[["x", "y"]]) for ring in (star, hole, overlapping)
    )
    adata = pc.read(path, exclude_regions=regions, regions_scale=0.5)
    assert list(adata.obs_names) == list(frame["cell_id"][~(a & ~b | c)])
    assert "inside the regions of folds.geojson" in adata.uns["parcella"]["read"]["left_out"][-1]

    with pytest.warns(UserWarning, match="no cell lies in the regions"):
        pc.read(path, exclude_regions=regions, regions_scale=100)
    frame.assign(sample=["a", "b"] * 1500).to_csv(tmp_path / "two.csv")
    with pytest.raises(ValueError, match="the regions belong to one"):
        pc.read(tmp_path / "two.csv", exclude_regions=regions)
    regions.write_text(regions.read_text()[:-9])
    with pytest.raises(ValueError, match=r"folds\.geojson: it is not valid GeoJSON"):
        pc.read(path, exclude_regions=regions)


def test_inputs_of_different_units_keep_their_coordinates_and_are_measured_alike(cli, tmp_path):
    cells = pc.simulate(n_samples=1, n_cells=400, n_domains=2)
    micrometres = cells.obsm["spatial"].round(1)
    del cells.obs["sample"]
    for name, unit in (("a", 0.5), ("b", 0.25)):
        cells.obsm["spatial"], cells.uns["parcella"]["um_per_unit"] = micrometres / unit, unit
        cells.write_h5ad(tmp_path / f"{name}.h5ad")
    inputs, out = [tmp_path / "a.h5ad", tmp_path / "b.h5ad"], tmp_path / "out"
    cli("scgp", *inputs, "-o", out, "-k", 2, "--outputs", "cells,h5ad")
    cli("describe", out, "--domains", "truth")
    expected = np.r_[2 * micrometres, 4 * micrometres]
    np.testing.assert_allclose(pd.read_csv(out / "cells.csv")[["x", "y"]], expected)
    described = pd.read_csv(out / "labels_truth/composition.csv")
    for adata in (pc.read(out / "result.h5ad"), pc.read(inputs)):
        np.testing.assert_allclose(adata.obsm["spatial"], expected)
        areas = pc.tl.composition(adata, key="truth")["area"].to_numpy()
        np.testing.assert_allclose([areas[:2], areas[2:]], [described["area"][:2]] * 2)
    outline = (out / "labels_truth/outlines/b.geojson").read_text()
    assert json.loads(outline) == pc.tl.outlines(adata, key="truth")["b"]
    corners = shapely.from_geojson(outline).bounds
    assert corners[2] == pytest.approx(4 * micrometres[:, 0].max(), rel=0.05)
