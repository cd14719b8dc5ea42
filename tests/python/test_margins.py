"""Distances, bands and profiles on shapes of known size."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import shapely
from labelled import scatter, tissue
from scipy import stats

import parcella as pc

LAYOUTS = ["cells", "random", "square", "hexagonal"]
UM = 10  # Per cell spacing.
SECTION = shapely.box(0, 0, 120, 100).difference(shapely.Point(40, 55).buffer(9))
# The section's edge cuts the tumour, and there is a gap inside it.
TUMOUR = shapely.Point(30, 50).buffer(38).union(shapely.box(30, 20, 90, 40))


def section(layout, seed=0):
    points = scatter(layout, 120, 100, seed=seed)
    points = points[shapely.contains_xy(SECTION, *points.T)]
    is_inside = shapely.contains_xy(TUMOUR, *points.T)
    border = TUMOUR.boundary.intersection(SECTION)
    distances = np.where(is_inside, -1, 1) * shapely.distance(border, shapely.points(points))
    adata = tissue(UM * points, np.where(is_inside, "tumour", "stroma"))
    adata.uns["parcella"] = {"um_per_unit": 1}
    return adata, distances


def values_of(table, measure, name, index="band"):
    return table[(table["measure"] == measure) & (table["name"] == name)].set_index(index)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_distances_agree_with_shapely(layout):
    adata, expected = section(layout)
    pc.tl.margins(adata, "tumour")
    found = adata.obs["distance_to_tumour"] / UM
    # Cells that lie at random leave open where exactly a border meets the tissue's edge.
    assert np.quantile(np.abs(found - expected), 0.99 if layout == "random" else 1) < 1.5
    assert ((found < 0) == (adata.obs["domain"] == "tumour")).all()
    pc.tl.instances(adata)
    np.testing.assert_allclose(adata.obs["border_distance"] / UM, np.abs(found))
    to_edge = shapely.distance(SECTION.boundary, shapely.points(adata.obsm["spatial"] / UM))
    # Cells that lie at random leave gaps of their own.
    assert np.quantile(np.abs(adata.obs["edge_distance"] / UM - to_edge), 0.95) < 1.5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bands_have_their_area_and_densities(layout):
    adata, distances = section(layout)
    is_t_cell = np.random.default_rng(0).random(adata.n_obs) < 0.2 + 0.4 * (np.abs(distances) < 9)
    adata.obs["Cell Type"] = np.where(is_t_cell, "T", "other")
    bands = pc.tl.margins(adata, "tumour", width=8 * UM).bands
    margin = TUMOUR.boundary.intersection(SECTION).buffer(8)
    cells = shapely.points(adata.obsm["spatial"] / UM)
    for band, shape in {
        "core": TUMOUR.difference(margin),
        "invasive margin": margin,
        "surroundings": SECTION.difference(TUMOUR).difference(margin),
    }.items():
        area = shape.intersection(SECTION).area * UM**2
        is_inside = shapely.contains(shape, cells)
        density = values_of(bands, "density", "T").loc[band]
        assert density["area"] == pytest.approx(area, rel=0.05)
        assert density["value"] == pytest.approx(1e6 * is_t_cell[is_inside].sum() / area, rel=0.05)
        in_band = is_t_cell[adata.obs["tumour_band"] == band]
        assert values_of(bands, "percent", "T")["value"][band] == pytest.approx(
            100 * in_band.mean()
        )


def test_profiles_and_changing_features_agree_with_pandas():
    bare, distances = section("cells")
    noise = np.random.default_rng(0).normal(size=(bare.n_obs, 3))
    values = (
        50.5 + noise + np.c_[0 * distances, distances / 4, 9 * np.exp(-((distances - 6) ** 2) / 8)]
    )
    adata = ad.AnnData(values.astype(np.float32), bare.obs, uns=bare.uns, obsm=dict(bare.obsm))
    adata.var_names = ["flat", "rising", "peaked"]
    found = pc.tl.margins(adata, "tumour")
    position = adata.obs["distance_to_tumour"]
    bins = 25 * (position // 25 + 0.5)  # Half of the margin's default width.
    means = values_of(found.profile, "mean", "peaked", "distance")["value"]
    expected = adata.to_df()["peaked"].groupby(bins).mean().loc[-500:500]
    assert means.to_dict() == pytest.approx(expected.to_dict(), rel=1e-5)
    features = found.features.set_index("feature")
    assert list(features.index) == ["rising", "peaked", "flat"]
    assert features["peak"]["peaked"] == 62.5
    assert features["slope"]["rising"] == pytest.approx(1000 / UM / 4, rel=0.03)
    near = adata.to_df()[position.abs() < 500]
    explained = near.groupby(bins).transform("mean").var() / near.var()
    assert features["variance_explained"].to_dict() == pytest.approx(explained.to_dict(), abs=1e-4)
    assert features["correlation"].to_dict() == pytest.approx(
        near.corrwith(position).to_dict(), abs=0.01
    )


def test_unassigned_cells_neither_make_a_border_nor_break_one():
    adata, expected = section("cells")
    is_unassigned = (np.abs(expected) < 1) | (np.random.default_rng(0).random(adata.n_obs) < 0.05)
    adata.obs.loc[is_unassigned, "domain"] = np.nan
    pc.tl.margins(adata, "tumour")
    found = adata.obs["distance_to_tumour"] / UM
    assert (found.isna() == is_unassigned).all()
    assert np.abs(found - expected).max() < 1.5


def test_a_volume_has_a_margin():
    points = scatter("cells", 24, 24, 24)
    radius = np.linalg.norm(points - [12, 12, 3], axis=1)
    adata = tissue(points, np.where(radius < 9, "ball", "rest"))
    bands = pc.tl.margins(adata, "ball", width=3 * UM, um_per_unit=UM).bands
    assert np.abs(adata.obs["distance_to_ball"] / UM - (radius - 9))[points[:, 2] > 3].max() < 1.5
    assert bands["value"].to_list() == pytest.approx([1e9 / UM**3] * 3, rel=0.05)


def test_depth_runs_through_curved_layers():
    points = scatter("cells", 70, 70)
    radius = np.hypot(*points.T)
    points, radius = points[radius < 70], radius[radius < 70]
    layers = np.select([radius > 60, radius > 40, radius > 20], ["top", "a", "b"], "bottom")
    expected = (60 - radius) / 40
    values = 5.5 + np.c_[np.random.default_rng(0).random(len(points)), expected]
    adata = tissue(points, layers, values.astype(np.float32))
    found = pc.tl.depth(adata, "top", "bottom")
    assert np.abs(adata.obs["relative_depth"] - expected).max() < 1.5 / 40
    assert adata.obs["depth_band"].isna().equals(adata.obs["domain"].isin(["top", "bottom"]))
    assert found.features.loc[0, ["feature", "slope"]].to_list() == [
        "1",
        pytest.approx(1, rel=0.03),
    ]
    pc.tl.depth(adata, "a", "bottom")  # The top layer now lies beyond the first.
    assert np.abs(adata.obs["relative_depth"] - (40 - radius) / 20).max() < 2 / 20
    with pytest.raises(ValueError, match="no sample has any tissue between"):
        pc.tl.depth(adata, "a", "b")


def test_depth_holds_where_a_layer_is_cut_off_and_through_scattered_domains():
    points = scatter("cells", 120, 40)
    x, y = points.T
    is_kept = (y > 5) | (x < 40)
    layers = np.array(["top", "a", "b", "c", "bottom"])[np.digitize(y, [5, 10, 20, 35])]
    layers[(x % 20 < 2) & (y % 9 < 2)] = "vessel"
    adata = tissue(points[is_kept], layers[is_kept])
    pc.tl.depth(adata, "top", "bottom")
    errors = np.abs(adata.obs["relative_depth"] - (y[is_kept] - 5) / 30)
    assert errors[adata.obs["domain"] != "a"].max() < 2 / 30
    assert errors.max() < 6 / 30


def test_neither_the_unit_nor_the_threads_matter():
    adata = pc.simulate(n_samples=2, n_cells=1500)
    in_um = pc.tl.margins(adata, "region_1", key="truth", n_threads=1)
    again = pc.tl.margins(adata, "region_1", key="truth", n_threads=8)
    for ours, theirs in zip(in_um, again, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    adata.obsm["spatial"] /= 1000
    in_mm = pc.tl.margins(adata, "region_1", key="truth", um_per_unit=1000)
    pd.testing.assert_frame_equal(in_mm.bands, in_um.bands, rtol=1e-3)


def test_a_sample_without_a_border_is_left_out(tmp_path):
    points = scatter("cells", 20, 20)
    domains = np.r_[np.where(points[:, 0] < 10, "a/b", "c"), ["a/b"] * 400]
    adata = tissue(np.tile(points, (2, 1)), domains, sample=np.repeat(["mixed", "pure"], 400))
    with pytest.warns(UserWarning, match="left out.*: pure"):
        assert set(pc.tl.margins(adata, "a/b").bands["sample"]) == {"mixed"}
    assert adata.obs["distance_to_a_b"].isna().equals(adata.obs["sample"] == "pure")
    adata.write_h5ad(tmp_path / "a.h5ad")
    with pytest.raises(ValueError, match="no sample has any border"):
        pc.tl.margins(adata[400:].copy(), "a/b")
    with pytest.raises(ValueError, match="no domain 'tumour'; the domains are: a/b, c"):
        pc.tl.margins(adata, "tumour")
    with pytest.raises(ValueError, match="above 0"):
        pc.tl.margins(adata, "c", width=0)


@pytest.fixture(scope="module")
def cohort():
    """Two samples of each of six donors. T cells enter the tumour's core only in "hot" ones."""
    random = np.random.default_rng(0)
    parts = {}
    for at in range(12):
        points = scatter("cells", 30 + at % 2 * 6, 16, seed=at)
        x, is_hot = points[:, 0], at >= 6
        is_t_cell = random.random(len(x)) < np.where(x < 10, 0.5 if is_hot else 0.05, 0.3)
        counts = random.poisson(np.c_[2 + 10 * is_t_cell, 4 + 20 * (x < 15), 24 - 20 * (x < 15)])
        parts[f"s{at}"] = tissue(
            UM * points,
            np.where(x < 15, "tumour", "stroma"),
            counts.astype(np.float32),
            cell_type=np.where(is_t_cell, "T", "other"),
            state="hot" if is_hot else "cold",
            donor=f"d{at // 2}",
        )
    adata = ad.concat(parts, label="sample", index_unique="-")
    adata.uns["parcella"] = {"um_per_unit": 1}
    return adata


def test_bands_and_gradients_are_compared_between_donors(cohort):
    settings = {"by": "state", "margin": "tumour", "order": ["cold", "hot"]}
    tests = pc.tl.compare(cohort, **settings).set_index("measure")
    values = pc.tl.compare(cohort, **settings, per_replicate=True)
    values = (
        values.query("family.str.startswith('margin')")
        .set_index(["measure", "replicate"])["value"]
        .sort_index()
    )
    bands = pc.tl.margins(cohort, "tumour").bands.query("band == 'core'")
    core = values_of(bands, "density", "T", "sample").loc[["s0", "s1"]]
    assert values["T in core", "d0"] == pytest.approx(
        np.average(core["value"], weights=core["area"])
    )
    bulk = cohort.to_df()[
        (cohort.obs["donor"] == "d0") & (cohort.obs["tumour_band"] == "core")
    ].sum()
    assert values["0 in core", "d0"] == pytest.approx(np.log2(1 + 1e6 * bulk["0"] / bulk.sum()))
    welch = stats.ttest_ind(values["T in core"][:3], values["T in core"][3:], equal_var=False)
    assert tests["p_value"]["T in core"] == pytest.approx(welch.pvalue)
    assert tests["n_replicates"]["T in core"] == 6
    assert tests["p_value"]["T in core"] < 0.01 < tests["p_value"]["T in surroundings"]
    for gradient in ("T gradient", "0 gradient"):
        assert tests["mean_a"][gradient] > 0 > tests["mean_b"][gradient]


def test_a_cohorts_folder_is_compared_sample_by_sample(cli, cohort, tmp_path):
    cohort.write_h5ad(tmp_path / "cells.h5ad")
    out = tmp_path / "out"
    rows = "".join(f"s{at},cells.h5ad\n" for at in range(12))
    (tmp_path / "sheet.csv").write_text("sample,path\n" + rows)
    cli("cohort", tmp_path / "sheet.csv", "-o", out, "-k", 2, "--workers", 0)
    assert "no domain '9'" in cli.error("compare", out, "--by", "state", "--margin", 9)
    cli("compare", out, "--by", "state", "--margin", 1)
    cells = pd.concat(pd.read_csv(out / f"samples/s{at}/cells.csv", dtype=str) for at in range(12))
    whole = cohort.copy()
    whole.obs["domain"] = pd.Categorical(cells["domain"])
    expected = pc.tl.compare(whole, by="state", margin=1).query("family.str.startswith('margin')")
    found = pd.read_csv(out / "comparison.csv").query("family.str.startswith('margin')")
    for column in ("mean_a", "p_value"):
        ours, theirs = (table.set_index("measure")[column].to_dict() for table in (found, expected))
        assert ours == pytest.approx(theirs, rel=1e-5)
