import base64
import re
import zlib

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from browsing import MARKUP, data_of, packed, pixels, place_of, settle
from labelled import lattice, tissue
from scipy import sparse

import parcella as pc


def channel_of(path, name, dtype=np.uint8):
    text = re.search(rf'id="channel-{name}">(.*?)</script>', path.read_text())[1]
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)


def halves(samples=("one", "two"), names=("left", "right")):
    """Per sample 40 by 20 cells, whose left part grows from sample to sample."""
    points = np.tile(lattice(40, 20), (len(samples), 1))
    is_right = points[:, 0] > np.repeat(10 + 2 * np.arange(len(samples)), 800)
    values = np.c_[~is_right, is_right, points[:, 1] / 20] - 0.5
    values += np.random.default_rng(0).normal(0, 0.01, values.shape)
    adata = tissue(
        points,
        np.array(names)[is_right.astype(int)],
        values.astype(np.float32),
        sample=pd.Categorical(np.repeat(samples, 800), samples),
        confidence=points[:, 1] / 20,
    )
    adata.var_names = ["L", "R", "Down"]
    return adata


def test_the_map_shows_each_cell_in_its_place_and_the_controls_work(browse, tmp_path):
    adata = halves()
    left, right = pc.pl.palette(adata).values()
    page = browse(pc.report(adata, tmp_path / "report.html", um_per_unit=10))

    def share_left(selector="#map"):
        image = pixels(page, selector)
        return (image == packed(left)).sum() / np.isin(image, [packed(left), packed(right)]).sum()

    whole = pixels(page)
    assert place_of(whole, left)[0] < place_of(whole, right)[0]
    assert share_left() == pytest.approx(10 / 40, abs=0.02)
    assert page.locator("#legend .share").all_inner_texts() == ["27.5%", "72.5%"]
    assert page.locator("#legend .markers").all_inner_texts() == ["L", "R"]

    page.click("#legend button >> nth=0")
    settle(page)
    assert share_left() == share_left("#gallery canvas") == 1
    assert page.locator("#composition .faded").count() == 3
    page.click("#legend button >> nth=1", modifiers=["Shift"])
    assert page.locator("#legend [aria-pressed=true]").count() == 2
    page.click("#show-all")
    assert (pixels(page) == whole).all()

    page.click("#zoom-in")
    settle(page)
    assert share_left() == pytest.approx(0.14, abs=0.04)
    page.click("#zoom-fit")
    assert (pixels(page) == whole).all()

    page.hover("#map", position={"x": 100, "y": 200})
    assert page.inner_text("#tooltip").startswith("left\nConfidence 0.")
    box = page.locator("#map").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 130, box["y"] + 210)
    page.mouse.up()
    settle(page)
    assert place_of(pixels(page), left) - place_of(whole, left) == pytest.approx([60, 20], abs=4)
    page.mouse.wheel(0, 100)
    settle(page)
    assert (pixels(page) == 0xFFFFFF).mean() > (whole == 0xFFFFFF).mean() + 0.1

    page.click("#gallery button >> nth=1")
    assert page.input_value("#sample") == "two"
    assert share_left() == pytest.approx(12 / 40, abs=0.02)
    page.fill("#cell-size", "0.3")
    settle(page)
    assert (pixels(page) == 0xFFFFFF).mean() > 0.8
    page.fill("#cell-size", "1")

    def brightness():
        settle(page)
        green = pixels(page) >> 8 & 255
        rows, columns = green.shape
        return green[rows // 4 : -rows // 4, columns // 8 : -columns // 8]

    page.select_option("#color-by", label="Confidence")
    green = brightness()
    assert green[:40].mean() + 50 < green[-40:].mean()
    page.click("#heat-map .link >> text='L'")
    green = brightness()
    assert green[:, :40].mean() > green[:, -40:].mean() + 100

    with page.expect_download() as download:
        page.click("#save-map")
    assert download.value.suggested_filename == "two L.png"


def test_markup_in_names_stays_text(browse, tmp_path):
    adata = halves([f"{i}{MARKUP}{i}" for i in range(6)], [f"{MARKUP}d", "__proto__"])
    adata.var_names = [f"{MARKUP}g", "constructor", "\u2028${x}"]
    adata.obs[MARKUP] = np.repeat([f"{MARKUP}a", "b"], 2400)
    tests, replicates = (pc.tl.compare(adata, by=MARKUP, per_replicate=x) for x in (False, True))
    novel = {"domain": f"{MARKUP}d", "cells": 1234, "samples": 2, "nearest_domain": "__proto__"}
    adata.uns["parcella"] = {
        "domain": {
            "method": "extend",
            "choices": {MARKUP: MARKUP},
            "warnings": [MARKUP],
            "novel_domains": pd.DataFrame([{**novel, "distance": 2.5, "higher": MARKUP}]),
        }
    }
    path = pc.report(adata, tmp_path / "r.html", title=MARKUP, tests=tests, replicates=replicates)
    page = browse(path)
    page.hover("#legend button >> nth=0")
    parts = "title legend sample color-by gallery composition tests novel warnings choices tooltip"
    for part in parts.split():
        assert MARKUP in page.text_content(f"#{part}"), part
    assert MARKUP[:16] in page.text_content("#heat-map")
    assert page.locator("img").count() == 0
    assert page.locator("#novel td").all_inner_texts()[1:5] == ["1,234", "2", "__proto__", "2.5"]


def test_a_run_writes_its_report_and_report_adds_the_comparison(browse, cli, tmp_path):
    pc.simulate(n_samples=6, n_cells=500, n_domains=3, effect=1).write_h5ad(tmp_path / "in.h5ad")
    out = tmp_path / "out"
    cli("partition", tmp_path / "in.h5ad", "-o", out, "--threads", 1)
    first = (out / "report.html").read_text()
    assert str(tmp_path) not in first
    cli("report", out)
    assert (out / "report.html").read_text() == first

    result = ad.read_h5ad(out / "result.h5ad")
    colors = [domain["color"] for domain in data_of(out / "report.html")["domains"]]
    assert colors == list(result.uns["domain_colors"]) == list(pc.pl.palette(result).values())
    in_python = data_of(pc.report(result, tmp_path / "python.html"))
    for part in ("domains", "samples", "heatMap", "k_evidence"):
        assert in_python[part] == data_of(out / "report.html")[part]

    cli("compare", out, "--by", "condition")
    cli("report", out, "--title", "Trial")
    page = browse(out / "report.html")
    assert page.inner_text("h1") == "Trial"
    assert f"chosen: {len(colors)}" in page.text_content("#evidence")
    assert "Gaussian mixtures" in page.inner_text("#methods")
    assert "Welch t test" in page.inner_text("#methods")
    tests = pd.read_csv(out / "comparison.csv")
    for family in ("share", "expression"):
        page.select_option("#family", family)
        shown = page.inner_text("#tests tbody td >> nth=6").replace("\N{MINUS SIGN}", "-")
        least = tests.loc[tests["family"] == family, "p_value"].min()
        assert float(shown) == pytest.approx(least, rel=0.06)
        assert page.locator("#test-plots figure >> nth=0").locator("circle").count() == 6

    cli("report", out, "--domains", "truth")
    other = data_of(out / "labels_truth" / "report.html")
    assert (other["tests"], other["k_evidence"], other["method"]) == ({}, {}, "")
    assert "principal component" not in first  # A panel is not reduced, whatever --components is.
    assert "no feature 'nope'" in cli.error("report", out, "--show", "nope")
    assert "not a result folder" in cli.error("report", tmp_path)
    cli("partition", tmp_path / "in.h5ad", "-o", out, "-k", 2, "--outputs", "cells", "--force")
    assert not (out / "report.html").exists()


@pytest.mark.parametrize(
    ("features", "kind"), [("obs/cell_type", "cell-types"), ("obsm/X_pca", "embedding")]
)
def test_a_run_without_a_matrix_shows_its_own_features(cli, tmp_path, features, kind):
    adata = pc.simulate(n_samples=1, n_cells=500, n_domains=3)
    bare = ad.AnnData(obs=adata.obs, obsm={**adata.obsm, "X_pca": np.log1p(adata.X)})
    bare.write_h5ad(tmp_path / "in.h5ad")
    cli("scgp", tmp_path / "in.h5ad", "-o", tmp_path / "out", "-k", 3, "--features", features)
    first = data_of(tmp_path / "out" / "report.html")
    assert first["kind"] == kind
    assert len(first["heatMap"]["means"]) == 3
    cli("report", tmp_path / "out")
    assert data_of(tmp_path / "out" / "report.html") == first


def test_an_extension_shows_its_novel_domain_and_keeps_the_colors(browse, cli, tmp_path):
    adata = pc.simulate(n_samples=2, n_cells=2000, n_domains=4, absent=True)
    for condition in ("control", "disease"):
        adata[adata.obs["condition"] == condition].write_h5ad(tmp_path / f"{condition}.h5ad")
    known, query = tmp_path / "known", tmp_path / "query"
    cli("scgp", tmp_path / "control.h5ad", "-o", known, "-k", 3)
    cli("extend", tmp_path / "disease.h5ad", "--reference", known / "reference.h5", "-o", query)
    before, after = (
        {domain["name"]: domain["color"] for domain in data_of(out / "report.html")["domains"]}
        for out in (known, query)
    )
    assert after.pop("novel_1") not in before.values()
    assert after == before
    assert str(tmp_path) not in (query / "report.html").read_text()
    page = browse(query / "report.html")
    [novel] = pd.read_csv(query / "novel_domains.csv").itertuples()
    shown = page.locator("#novel td").all_inner_texts()
    assert shown[:2] == ["novel_1", f"{novel.cells:,}"]
    assert shown[5] == novel.higher
    assert "discriminant" in page.inner_text("#methods")
    [ax] = pc.pl.novel_domains(ad.read_h5ad(query / "result.h5ad"))
    assert novel.higher in ax.get_legend().get_texts()[0].get_text()


def test_the_methods_paragraph_follows_the_run(tmp_path):
    def paragraph(**settings):
        adata = pc.simulate(n_samples=1, n_cells=400, values=settings.pop("values"))
        pc.tl.scgp(adata, n_domains=3, **settings)
        data = data_of(pc.report(adata, tmp_path / "report.html", force=True))
        assert "Discovery and generalization" in data["references"][0]
        return data["methods"]

    text = paragraph(values="counts", n_neighbors=4)
    for words in ("400 cells of 1 sample ", "log-transformed", "neighbours and to its 4 nearest"):
        assert words in text
    text = paragraph(values="intensities", spatial_edges=False)
    assert "arcsinh" in text
    assert "joined to its 2 nearest" in text
    assert "were Parcella's" in text
    assert "were those of that paper" in paragraph(values="intensities", variant="paper")
    data = data_of(pc.report(halves(), tmp_path / "labels.html"))
    assert data["references"] == []
    assert data["methods"].startswith("Labels that divide")


@pytest.mark.parametrize(("variant", "way"), [("adaptive", "mixture"), ("paper", "k-means")])
def test_the_methods_paragraph_names_the_clustering_of_sgae(tmp_path, variant, way):
    adata = pc.simulate(n_samples=1, n_cells=400)
    pc.tl.sgae(adata, n_domains=3, variant=variant, model={"steps": 2, "guided_steps": 0})
    assert way in data_of(pc.report(adata, tmp_path / "report.html"))["methods"]


def test_the_heat_map_and_the_marker_maps_hold_the_normalised_counts(tmp_path):
    adata = pc.simulate(n_samples=1, n_cells=1500, values="counts", n_features=300)
    path = pc.report(adata, tmp_path / "report.html", key="truth", features=adata.var_names[-1])
    data = data_of(path)
    counts = sparse.csr_array(adata.X).toarray()
    totals = counts.sum(axis=1, keepdims=True)
    logs = pd.DataFrame(np.log1p(counts / totals * np.median(totals)), columns=adata.var_names)
    scores = ((logs - logs.mean()) / logs.std(ddof=0)).groupby(adata.obs["truth"].cat.codes.values)
    expected = scores.mean()[data["heatMap"]["features"]]
    np.testing.assert_allclose(data["heatMap"]["means"], expected, atol=1e-3)
    assert data["features"][0]["name"] == adata.var_names[-1]
    for j, feature in enumerate(data["features"]):
        low, high = feature["low"], feature["high"]
        shown = low + (high - low) * (channel_of(path, f"feature-{j}") / 31)
        assert np.abs(shown - logs[feature["name"]].clip(low, high)).max() < (high - low) / 61


def test_a_draw_is_declared_and_counts_stay_true(browse, tmp_path):
    adata = halves()[:1000].copy()
    path = pc.report(adata, tmp_path / "limited.html", max_cells=500)
    assert [sample["end"] for sample in data_of(path)["samples"]] == [300, 500]
    x, domain = (channel_of(path, name, np.uint16)[:300] for name in ("x", "domain"))
    assert x[domain == 1].max() < x[domain == 2].min()
    assert "500 of the 1,000 cells" in browse(path).inner_text("#draw-note")

    rows = [("two", "right", 6000), ("one", "left", 3000), ("one", None, 7), ("gone", "new", 1000)]
    composition = pd.DataFrame(rows, columns=["sample", "domain", "cells"])
    page = browse(pc.report(adata, tmp_path / "cohort.html", composition=composition))
    assert "1,000 of the 10,007 cells" in page.inner_text("#draw-note")
    assert page.locator("#legend .share").all_inner_texts() == [
        "30.0%",
        "60.0%",
        "10.0%",
        "7 cells",
    ]


def test_a_thousand_samples_and_a_hundred_domains(browse, tmp_path):
    random = np.random.default_rng(0)
    samples = np.repeat([f"core {i}" for i in range(1000)], 8)
    values = random.normal(size=(8000, 5)).astype(np.float32)
    adata = tissue(random.random((8000, 2)), random.integers(1, 101, 8000), values, sample=samples)
    page = browse(pc.report(adata, tmp_path / "report.html"))
    assert page.locator("#legend button").count() == 100
    page.click("#gallery-pager [aria-label='Next page']")
    assert "21\N{EN DASH}40 of 1,000" in page.inner_text("#gallery-pager")
    page.fill("#gallery-pager input", "core 777")
    page.click("#gallery button")
    assert page.input_value("#sample") == "core 777"


def test_the_depth_control_shows_one_section(browse, tmp_path):
    points = lattice(12, 12, 3)
    adata = tissue(points, points[:, 2].astype(int) + 1)
    page = browse(pc.report(adata, tmp_path / "report.html"))
    page.fill("#depth", "2")
    settle(page)
    image = pixels(page)
    assert [(image == packed(c)).any() for c in pc.pl.palette(adata).values()] == [0, 1, 0]


@pytest.mark.parametrize(
    ("points", "domains", "values"),
    [
        ([[5, 5]], ["a"], np.ones((1, 1))),
        (np.zeros((30, 2)), ["a", None, "b"] * 10, np.zeros((30, 400))),
        (lattice(30, 1) * 1e-12, ["a"] * 30, np.eye(30)),
        (lattice(5, 6) * 1e9 + 1e15, ["a", "b"] * 15, np.full((30, 2), -3e38)),
    ],
    ids=["one cell", "one position", "one domain on a line", "huge numbers"],
)
def test_degenerate_tissue_still_has_a_map(browse, tmp_path, points, domains, values):
    adata = tissue(points, domains, values.astype(np.float32))
    page = browse(pc.report(adata, tmp_path / "report.html"))
    assert (pixels(page) == packed(pc.pl.palette(adata)["a"])).any()


def test_a_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "notes.html"
    path.write_text("mine")
    with pytest.raises(Exception, match="force"):
        pc.report(halves(), path)
    assert path.read_text() == "mine"
