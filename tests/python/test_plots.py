import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from labelled import lattice, tissue
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex, to_rgba_array
from scipy.spatial.distance import pdist

import parcella as pc
from parcella import _core

mpl.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def cohort():
    adata = pc.simulate(n_samples=6, n_cells=400, n_domains=3, effect=1)
    pc.tl.partition(adata)
    return adata


def drawn(ax, adata):
    """The colour of a map at each cell's position."""
    [tiles] = ax.images
    left, right, _, top = tiles.get_extent()
    image = np.asarray(tiles.get_array())
    x, y = ((adata.obsm["spatial"] - [left, top]) * image.shape[1] / (right - left)).astype(int).T
    return [to_hex(color) for color in image[y, x] / 255]


def test_each_cell_has_its_domains_color_even_in_a_subset(cohort):
    colors = pc.pl.palette(cohort)
    named = cohort.copy()
    named.obs["domain"] = named.obs["domain"].cat.rename_categories(lambda name: f"x{name}")
    unlisted = cohort.copy()
    del unlisted.uns["domain_colors"]
    for adata in (cohort, named, unlisted):
        part = adata[(cohort.obs["domain"] != "1") & (adata.obs["sample"].cat.codes == 2)]
        [ax] = pc.pl.domains(part)
        expected = [colors[name.removeprefix("x")] for name in part.obs["domain"]]
        assert drawn(ax, part) == expected
        assert ax.yaxis_inverted()


def test_maps_select_samples_and_domains(cohort):
    assert len(pc.pl.domains(cohort)) == 6
    name = cohort.obs["sample"].iloc[0]
    [ax] = pc.pl.domains(cohort, samples=name, domains=2)
    assert ax.get_title() == name
    assert set(drawn(ax, cohort[:400])) == {pc.pl.palette(cohort)["2"], "#e8e8e8"}
    with pytest.raises(KeyError, match="no sample 'nope'"):
        pc.pl.domains(cohort, samples="nope")
    with pytest.raises(ValueError, match="one panel"):
        pc.pl.domains(cohort, ax=plt.gca())
    with pytest.raises(TypeError, match="colour"):
        pc.pl.domains(cohort, colour="red")


def test_confidence_and_feature_maps(cohort):
    part = cohort[:400]
    values = np.asarray(part.X)[:, 0]
    low, high = np.percentile(values, [1, 99])
    for [ax], shares in [
        (pc.pl.confidence(part), part.obs["confidence"]),
        (pc.pl.feature(part, part.var_names[0]), (values - low) / (high - low)),
    ]:
        shown = to_rgba_array(drawn(ax, part))
        np.testing.assert_allclose(shown, mpl.colormaps["viridis"](shares), atol=0.02)


def test_maps_take_scanpys_keywords(cohort):
    part = cohort[:400]
    settings = {"title": "A section", "alpha": 0.5, "figsize": (3, 2)}
    [ax] = pc.pl.domains(part, palette={1: "red"}, **settings)
    assert (ax.get_title(), ax.images[0].get_alpha()) == ("A section", 0.5)
    assert tuple(ax.figure.get_size_inches()) == (3, 2)
    for palette, second in [
        ({2: "red"}, "#ff0000"),
        (["k", "blue"], "#0000ff"),
        ("Set1", "#377eb8"),
    ]:
        [ax] = pc.pl.domains(part, palette=palette)
        assert set(drawn(ax, part[part.obs["domain"] == "2"])) == {second}
    with pytest.raises(ValueError, match="2 texts for 6 panels"):
        pc.pl.domains(cohort, title=["a", "b"])


def test_a_list_of_genes_and_columns_on_shared_scales():
    points = np.r_[lattice(10, 10), lattice(20, 20)]
    values = np.c_[points[:, 0], np.repeat([2.5, 7.5], [100, 400])].astype(np.float32)
    adata = tissue(points, ["a"] * 500, values, sample=np.repeat(["small", "large"], [100, 400]))
    adata.obs["side"] = np.where(points[:, 0] < 5, "left", "right")
    adata.obs["height"] = np.where(points[:, 0] < 1, np.nan, points[:, 1])
    settings = {
        "cmap": "gray",
        "vmin": 0,
        "vmax": 20,
        "palette": {"left": "red"},
        "figsize": (4, 6),
    }
    axes = pc.pl.feature(adata, ["1", "side", "height"], samples=["small", "large"], **settings)
    assert [ax.get_title() for ax in axes[1:3]] == ["1\nlarge", "side\nsmall"]
    small, large = adata[:100], adata[100:]
    assert (set(drawn(axes[0], small)), set(drawn(axes[1], large))) == ({"#202020"}, {"#606060"})
    assert [color == "#ff0000" for color in drawn(axes[3], large)] == list(
        large.obs["side"] == "left"
    )
    assert drawn(axes[4], small)[0] == _core.unassigned_color
    assert np.ptp(axes[0].get_xlim()) == pytest.approx(np.ptp(axes[1].get_xlim()))
    own = pc.pl.domains(adata, shared_scale=False, samples=["small", "large"])
    assert np.ptp(own[0].get_xlim()) < 0.6 * np.ptp(own[1].get_xlim())


def dots_of(ax):
    return np.concatenate(
        [each.get_offsets()[:, 1] for each in ax.collections if isinstance(each, PathCollection)]
    )


def test_the_tables_plots_show_their_numbers(cohort):
    adata = cohort.copy()
    name = adata.var_names[0]
    widths = [[bar.get_width() for bar in bars] for bars in pc.pl.cell_types(adata).containers]
    np.testing.assert_allclose(
        100 * np.transpose(widths).ravel(), pc.tl.cell_types(adata)["percent"]
    )
    shown = pc.pl.borders(adata).collections[0].get_array().compressed()
    np.testing.assert_allclose(shown, 100 * pc.tl.borders(adata)["share"].dropna())
    sets = {"a": adata.var_names[:3], "b": adata.var_names[3:6]}
    shown = pc.pl.gene_sets(adata, sets).collections[0].get_array()
    assert sorted(shown.ravel()) == sorted(pc.tl.gene_sets(adata, sets)["score"])
    [bars] = pc.pl.overview(adata)[2].containers
    assert list(bars.datavalues) == pc.tl.overview(adata)["morans_i"].to_list()
    [bars] = pc.pl.autocorrelation(adata, n_features=3).containers
    assert list(bars.datavalues) == pc.tl.autocorrelation(adata)["morans_i"].nlargest(3).to_list()
    for [ax], expected in [
        (pc.pl.instances(adata), pc.tl.instances(adata)["area"]),
        (
            pc.pl.instance_expression(adata, name),
            pc.tl.instance_expression(adata, features=name)["mean"],
        ),
        (pc.pl.pseudobulk(adata, name), pc.tl.pseudobulk(adata).query("feature == @name")["mean"]),
    ]:
        assert sorted(dots_of(ax)) == pytest.approx(sorted(expected))


def test_the_plots_of_a_margin(cohort):
    found = pc.tl.margins(cohort.copy(), 1, width=20)
    [ax] = pc.pl.bands(found, "all cells")
    assert sorted(dots_of(ax)) == sorted(found.bands.query("name == 'all cells'")["value"])
    name = found.features["feature"][0]
    [ax] = pc.pl.profile(found, name)
    rows = found.profile.query("name == @name and sample == 'sample_1' and n_cells >= 20")
    assert set(zip(rows["distance"], rows["value"], strict=True)) <= set(
        map(tuple, ax.lines[0].get_xydata())
    )
    assert ax.get_xlabel() == "Distance to Domain 1 (µm)"
    assert len(pc.pl.profile(found, measure="percent")) > 1
    assert pc.pl.changing_features(found).get_yticklabels()[0].get_text() == name
    with pytest.raises(KeyError, match="no cell type or feature 'CD99'"):
        pc.pl.profile(found, "CD99")


def test_the_plots_of_a_trajectory_and_a_stack(cohort):
    adata = cohort[:800].copy()
    found = pc.tl.trajectory(adata, root=1)
    lines = pc.pl.paga(adata, found).lines
    assert sum(line.get_color() == "black" for line in lines) == found.paga["in_tree"].sum()
    means = found.groups.query("scope == 'group'")["mean"]
    assert list(dots_of(pc.pl.pseudotime(adata, found))) == sorted(means)
    sections = pc.tl.register_sections(adata, spacing=10)
    assert list(pc.pl.sections(sections).containers[0].datavalues) == [
        100 * sections["agreement"][1]
    ]
    meshes = pc.tl.meshes(adata, spacing=10)
    [surface] = pc.pl.meshes(adata, meshes, domains=1).collections
    assert len(surface.get_facecolor()) == len(meshes["faces"][0])


def test_heat_map_and_composition(cohort):
    names = list(cohort.var_names[[4, 1]])
    values = cohort.to_df()[names]
    scores = (values - values.mean()) / values.std(ddof=0)
    expected = scores.groupby(cohort.obs["domain"], observed=True).mean()
    ax = pc.pl.markers(cohort, features=names)
    np.testing.assert_allclose(ax.collections[0].get_array(), expected, atol=1e-4)
    assert len(pc.pl.markers(cohort).get_xticklabels()) == cohort.n_vars

    shares = pd.crosstab(cohort.obs["domain"], cohort.obs["sample"], normalize="columns")
    widths = [[bar.get_width() for bar in bars] for bars in pc.pl.composition(cohort).containers]
    np.testing.assert_allclose(widths, shares, atol=1e-9)


def test_comparison_and_evidence(cohort):
    tests = pc.tl.compare(cohort, by="condition")
    replicates = pc.tl.compare(cohort, by="condition", per_replicate=True)
    [ax] = pc.pl.comparison(cohort, replicates, tests=tests, domains="1")
    dots = np.concatenate([group.get_offsets()[:, 1] for group in ax.collections[::2]])
    shares = (cohort.obs["domain"] == "1").groupby(cohort.obs["sample"], observed=True).mean()
    np.testing.assert_allclose(dots, shares)
    p_value = tests.query("domain == '1' and measure == 'cell_share'")["p_adjusted"].item()
    assert f"{p_value:.2g}" in ax.get_title()

    ax = pc.pl.k_evidence(cohort)
    assert ax.lines[1].get_xdata() == [cohort.obs["domain"].nunique()]
    with pytest.raises(ValueError, match="n_domains"):
        pc.pl.k_evidence(cohort, key="truth")


def test_novel_domains_stand_out_and_names_stay_text(tmp_path):
    adata = tissue(lattice(6, 5), [r"_$\known$", "novel_1"] * 15)
    with pytest.raises(ValueError, match="no novel domain"):
        pc.pl.novel_domains(adata)
    row = {"domain": "novel_1", "nearest_domain": r"_$\known$", "higher": "CD20", "lower": ""}
    adata.uns["parcella"] = {"domain": {"method": "extend", "novel_domains": pd.DataFrame([row])}}
    [ax] = pc.pl.novel_domains(adata, save=tmp_path / "novel.svg")
    assert set(drawn(ax, adata)) == {pc.pl.palette(adata)["novel_1"], "#e8e8e8"}
    assert r"novel_1, nearest to _$\known$" in (tmp_path / "novel.svg").read_text()
    pc.pl.composition(adata, save=tmp_path / "shares.svg")
    assert r">_$\known$<" in (tmp_path / "shares.svg").read_text()


@pytest.mark.parametrize("missing_cone", [None, 0, 1])
def test_colors_stay_apart_for_the_color_blind(missing_cone):
    """Viénot's simulation and CIELAB, neither of which the palette was made with."""
    colors = _core.domain_colors([str(number) for number in range(1, 101)])
    assert len(set(colors)) == 100
    rgb = to_rgba_array([*colors[:16], _core.unassigned_color, "white"])[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_cones = np.array([[17.88, 43.52, 4.119], [3.456, 27.16, 3.867], [0.02996, 0.1843, 1.467]])
    cones = linear @ to_cones.T
    if missing_cone is not None:
        cones[:, missing_cone] = (
            cones @ [[0, 2.02344, -2.52581], [0.494207, 0, 1.24827]][missing_cone]
        )
    seen = np.clip(cones @ np.linalg.inv(to_cones).T, 0, 1)
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    x, y, z = np.cbrt(to_xyz @ seen.T)
    assert pdist(np.c_[116 * y, 500 * (x - y), 200 * (y - z)]).min() > 8


def test_cell_spacing_ignores_the_space_between_pieces():
    piece = 7 * lattice(40, 40)
    assert _core.cell_spacing(piece) == pytest.approx(7, rel=0.05)
    assert _core.cell_spacing(np.r_[piece, piece + 3000]) == pytest.approx(7, rel=0.15)


def test_tiny_cells_are_painted_in_place_and_without_holes():
    points = lattice(400, 300)
    adata = tissue(points, np.where(points[:, 0] < 100, "left", "right"))
    figure = plt.figure(figsize=(0.5, 0.375), dpi=300)
    pc.pl.domains(adata, ax=figure.add_axes((0, 0, 1, 1)))
    figure.canvas.draw()
    image = np.asarray(figure.canvas.buffer_rgba())[5:90] / 255  # Above the scale bar.
    left, right = to_rgba_array(list(pc.pl.palette(adata).values()))
    assert np.abs(image[:, 5:35] - left).max() < 0.01
    assert np.abs(image[:, 40:-5] - right).max() < 0.01


def test_the_composition_of_many_samples_has_the_domains_shares():
    adata = pc.simulate(n_samples=70, n_cells=50, n_domains=3)
    shares = pd.crosstab(adata.obs["sample"], adata.obs["truth"], normalize="index")
    bands = pc.pl.composition(adata, key="truth").collections
    areas = [shapely.Polygon(band.get_paths()[0].vertices).area for band in bands]
    np.testing.assert_allclose(areas, shares.sum())
