import numpy as np
import pandas as pd
import pytest
import shapely
from labelled import lattice, scatter, tissue
from scipy import ndimage
from shapely.geometry import shape

import parcella as pc

LAYOUTS = ["cells", "random", "square", "hexagonal"]


def geometries(adata, **options):
    (collection,) = pc.tl.outlines(adata, **options).values()
    return np.array([shape(feature["geometry"]) for feature in collection["features"]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_shapes_of_known_size(layout):
    points = scatter(layout, 120, 100)
    x, y = points.T
    radius = np.hypot(x - 30, y - 40)
    domains = np.select(
        [
            radius < 15,
            radius < 25,
            np.hypot((x - 90) / 12, (y - 40) / 30) < 1,
            y > 90,
            abs(y - 79 - (x - 60) / 12) < 4,
        ],
        ["disc", "ring", "ellipse", "skin", "band"],
        "rest",
    )
    adata = tissue(points, domains)
    found = pc.tl.instances(adata, um_per_unit=2).drop_duplicates("domain").set_index("domain")
    areas = {"disc": 225 * np.pi, "ring": 400 * np.pi, "ellipse": 360 * np.pi, "skin": 1200}
    for name, area in {**areas, "band": 960}.items():
        assert found["area"][name] == pytest.approx(4 * area, rel=0.05), name
    for name, thickness in {"disc": 30, "ring": 10, "skin": 10, "band": 8}.items():
        assert found["thickness"][name] == pytest.approx(2 * thickness, rel=0.05), name
    assert found["perimeter"]["ring"] == pytest.approx(2 * 80 * np.pi, rel=0.15)
    assert found["elongation"]["ellipse"] == pytest.approx(2.5, rel=0.05)
    assert found["n_holes"][["disc", "ring"]].to_list() == [0, 1]
    assert found.loc["disc", ["x", "y"]].to_list() == pytest.approx([30, 40], abs=1)
    shares = pc.tl.composition(adata).set_index("domain")
    assert shares["area"].sum() == pytest.approx(12000, rel=0.02)
    assert shares["area_share"]["skin"] == pytest.approx(0.1, rel=0.05)
    assert shares["cell_share"]["skin"] == pytest.approx((y > 90).mean())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_noisy_outlines_agree_with_shapely(layout):
    random = np.random.default_rng(1)
    points = scatter(layout, 40, 40)
    points = points[(np.hypot(*(points - 20).T) > 5) & (random.random(len(points)) < 0.97)]
    codes = np.digitize(points[:, 0] + random.normal(0, 4, len(points)), [12, 25])
    codes[random.random(len(points)) < 0.03] = -1
    points = points @ [[0.8, 0.6], [-0.6, 0.8]] + [5000, -300]
    adata = tissue(points, pd.Categorical.from_codes(codes, list("abc")))
    found = pc.tl.instances(adata, min_cells=1)
    outlines = geometries(adata, min_cells=1)
    assert shapely.is_valid(outlines).all()
    np.testing.assert_allclose(found["area"], shapely.area(outlines), rtol=1e-4)
    np.testing.assert_allclose(found["perimeter"], shapely.length(outlines), rtol=1e-4)
    assert shapely.union_all(outlines).area == pytest.approx(found["area"].sum())

    assigned = adata.obs[codes >= 0]
    own = outlines[assigned["instance"].to_numpy(int) - 1]
    cells = shapely.points(points[codes >= 0])
    assert shapely.contains(own, cells).all()
    assert adata.obs.loc[codes < 0, ["instance", "border_distance"]].isna().all().all()


def test_instances_are_the_connected_components():
    random = np.random.default_rng(0)
    image = random.random((30, 30)) < 0.5
    values = random.gamma(2, 30, (900, 2)).astype(np.float32)
    adata = tissue(lattice(30, 30), image.ravel(), values)
    found = pc.tl.instances(adata).query("domain == 'True'")
    components = ndimage.label(image)[0].ravel()
    sizes = np.bincount(components)[1:]
    assert found["n_cells"].to_list() == sorted(sizes[sizes >= 5], reverse=True)
    assert pd.Series(components).groupby(adata.obs["instance"].array).nunique().max() == 1
    means = pc.tl.instance_expression(adata, features="1")
    expected = pd.Series(values[:, 1]).groupby(adata.obs["instance"].array).mean()
    assert means["mean"].to_list() == pytest.approx(expected.to_list())


def spots(points, centers, radius):
    return (np.linalg.norm(points[:, None] - centers, axis=2) < radius).any(axis=1)


def instances_of(points, is_inside):
    found = pc.tl.instances(tissue(points, np.where(is_inside, "in", "out")))
    return found.query("domain == 'in'"), found.query("domain == 'out'")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("radius", "apart"), [(5, 1.9), (8, 1.9), (12, 1.6)])
def test_touching_discs_are_split_at_their_neck(layout, radius, apart):
    points = scatter(layout, 80, 40)
    centers = [[15, 18] + step * apart * radius * np.array([0.995, 0.1]) for step in range(3)]
    for count in (1, 2, 3):
        discs, _ = instances_of(points, spots(points, centers[:count], radius))
        whole = shapely.union_all(shapely.buffer(shapely.points(centers[:count]), radius)).area
        assert discs["area"].to_list() == pytest.approx([whole / count] * count, rel=0.2)
        np.testing.assert_allclose(discs.sort_values("x")[["x", "y"]], centers[:count], atol=1.5)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("width", [4, 6, 10])
def test_a_long_tubule_stays_one(layout, width):
    points = scatter(layout, 120, 40)
    x = np.arange(10, 110)
    course = shapely.LineString(np.c_[x, 20 + 8 * np.sin(x / 9)])
    tubules, _ = instances_of(points, shapely.distance(course, shapely.points(points)) < width / 2)
    assert len(tubules) == 1


def test_the_stroma_between_discs_stays_one():
    points = scatter("cells", 90, 90)
    discs, stroma = instances_of(points, spots(points, 30 * lattice(4, 4) - 15, 11))
    assert (len(discs), len(stroma)) == (16, 1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tissues_edge_flags_an_instance_but_a_gap_does_not(layout):
    points = scatter(layout, 70, 40)
    points = points[~spots(points, [[58, 20]], 5)]
    discs, _ = instances_of(points, spots(points, [[2, 20], [25, 20], [50, 20]], 8))
    assert discs.sort_values("x")["at_edge"].to_list() == [1, 0, 0]


def test_cut_instances_tell_no_size_but_a_layer_tells_its_thickness():
    points = scatter("cells", 60, 40)
    discs = spots(points, [[0, 10], [60, 10], [30, 10]], 7)
    domains = np.select([discs, points[:, 1] > 30], ["disc", "layer"], "rest")
    samples = np.repeat(["a", "b"], len(points))
    adata = tissue(np.tile(points, (2, 1)), np.tile(domains, 2), sample=samples, group=samples)
    with pytest.warns(UserWarning, match="too few replicates"):
        means = pc.tl.compare(adata, by="group").set_index(["domain", "measure"])["mean_a"]
    assert means["disc", "area"] == pytest.approx(49 * np.pi, rel=0.05)
    assert means["disc", "thickness"] == pytest.approx(14, rel=0.05)
    assert means["disc", "per_1000_cells"] == pytest.approx(3000 / len(points))
    assert means["layer", "thickness"] == pytest.approx(10, rel=0.05)
    assert "area" not in means["layer"]


def test_a_gap_parts_instances_and_has_no_area():
    left = scatter("cells", 20, 30)
    found = pc.tl.instances(tissue(np.r_[left, left + np.array([40, 0])], ["a"] * 1200))
    assert found["area"].to_list() == pytest.approx([600, 600], rel=0.03)
    assert found["length_unit"][0] == "coordinate"


@pytest.mark.parametrize(
    "points",
    [[[0, 0]], [[0, 0], [1, 1]], [[3, 3]] * 6, lattice(9, 1), np.tile(lattice(4, 4), (2, 1))],
    ids=["one", "two", "one position", "collinear", "repeated"],
)
def test_degenerate_samples_keep_their_cells(points):
    adata = tissue(points, np.arange(len(points)) // 4)
    assert pc.tl.instances(adata, min_cells=1)["n_cells"].sum() == len(points)
    assert not np.isinf(adata.obs["border_distance"]).any()


def test_neither_the_unit_nor_the_threads_matter():
    adata = pc.simulate(n_samples=2, n_cells=1500)
    in_um = pc.tl.instances(adata, key="cell_type", n_threads=1)
    pd.testing.assert_frame_equal(pc.tl.instances(adata, key="cell_type", n_threads=8), in_um)
    adata.obsm["spatial"] /= 1000
    in_mm = pc.tl.instances(adata, key="cell_type", um_per_unit=1000)
    measures = ["area", "perimeter", "elongation", "thickness"]
    np.testing.assert_allclose(in_mm[measures], in_um[measures], rtol=1e-4)


def test_long_panels_are_measured_by_their_markers():
    adata = pc.simulate(n_samples=1, values="counts")
    measured = pc.tl.instance_expression(adata, key="truth")
    markers = pc.tl.markers(adata, key="truth").query("rank <= 10")
    assert set(measured["feature"]) == set(markers["feature"])
    with pytest.raises(ValueError, match="no feature 'CD4'"):
        pc.tl.instance_expression(adata, key="truth", features=["CD4"])
