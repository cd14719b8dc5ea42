"""The report's annotations, levels, and figures of what `describe` computed."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from browsing import MARKUP, data_of, packed, pixels, settle, wait_until
from labelled import lattice, tissue
from matplotlib.image import imread
from sklearn.metrics import adjusted_rand_score

import parcella as pc


def annotated():
    """Two samples. "T" fills the left domain and a quarter of the right one."""
    points = np.tile(lattice(40, 20), (2, 1))
    stem = "2031-04-02_kidney_cortex_panel_B_slide"
    adata = tissue(
        points,
        np.where(points[:, 0] < 20, "left", "right"),
        points.astype(np.float32),
        sample=np.repeat([f"{stem}_{name}_stitched_final" for name in (17, 18)], 800),
        cell_type=np.where(points[:, 0] < 25, "T", MARKUP),
        diagnosis=np.repeat(["secret one", "secret two"], 800),
        area=np.where(points[:, 1] < 10, np.nan, points[:, 0]),
    )
    adata.var_names = ["Right", "Down"]
    return adata


def test_an_annotation_is_mapped_and_compared(browse, tmp_path):
    adata = annotated()
    path = pc.report(adata, tmp_path / "report.html", features="area")
    assert "secret" not in path.read_text()
    page = browse(path)
    assert page.locator("#make-up .stack span").all_inner_texts() == ["100%", "25%", "75%"]
    ari = adjusted_rand_score(adata.obs["cell_type"], adata.obs["domain"])
    assert f"index {ari:.2f}; 87.5%" in page.inner_text("#annotations-caption")

    def share(color):
        settle(page)
        image = pixels(page)
        return (image == packed(color)).sum() / (image != 0xFFFFFF).sum()

    page.click("#map-annotation")
    whole = share("#0072b2") + share("#e69f00")  # The seams between cells are paler.
    assert share("#0072b2") / whole == pytest.approx(25 / 40, abs=0.02)
    assert MARKUP in page.inner_text("#map-key")
    page.click("#map-mismatches")
    assert share("#b2182b") / whole == pytest.approx(5 / 40, abs=0.02)
    page.select_option("#color-by", label="area")
    assert share("#b4b4b4") / whole == pytest.approx(0.5, abs=0.03)


def test_two_maps_fit_a_laptop_and_are_saved_with_their_legend(browse, tmp_path):
    page = browse(pc.report(annotated(), tmp_path / "report.html"))
    page.set_viewport_size({"width": 1366, "height": 650})
    assert page.locator("#sample option").all_inner_texts() == ["…17…", "…18…"]
    page.select_option("#color-beside", label="Down")
    settle(page)
    for selector in ("#map", "#beside", "#under-map"):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= 650
    marker = pixels(page, "#beside")
    page.check("#outlines")
    settle(page)
    assert 0.01 < (pixels(page, "#beside") != marker).mean() < 0.5
    assert (pixels(page) == 0xFFFFFF).mean() > 0.9

    with page.expect_download() as download:
        page.click("#save-map")
    picture = packed(imread(download.value.path(), format="png"))
    key = picture[:, 6 * page.locator("#map").evaluate("canvas => canvas.clientWidth") :]
    assert all((key == packed(color)).any() for color in pc.pl.palette(annotated()).values())
    assert (picture[-40:, :200] == packed("#1c2430")).sum() > 500  # The scale bar.


def test_each_level_shows_its_cut_of_the_tree(browse, tmp_path):
    adata = pc.simulate(n_samples=1, n_cells=1500, n_domains=4)
    pc.tl.partition(adata)
    page = browse(pc.report(adata, tmp_path / "report.html"))
    tree = adata.uns["parcella"]["domain"]["tree"]
    assert page.locator("#tree circle").count() == len(tree)
    labels = adata.obs["domain_fine"].astype(str)
    for join in tree[tree["level"] >= 2].itertuples():
        labels = labels.replace([join.first, join.second], join.joined)
        page.fill("#level", str(join.level - 2))
        page.wait_for_selector("#viewer[aria-busy=false]")
        shown = page.evaluate("Array.from(shown.codes, (code) => shown.domains[code - 1].name)")
        assert shown == labels.tolist()


def test_the_legend_names_the_first_markers_of_all_cells(tmp_path):
    """Here a subsample would rank the six markers of a domain at random."""
    random = np.random.default_rng(0)
    domains = random.integers(0, 2, 60_000)
    values = random.normal(size=(60_000, 12)) + np.repeat(np.eye(2), 6, axis=1)[domains]
    adata = tissue(random.random((60_000, 2)), domains, values.astype(np.float32))
    best = pc.tl.markers(adata).query("rank <= 6").groupby("domain", observed=True)["feature"]
    shown = data_of(pc.report(adata, tmp_path / "report.html"))["domains"]
    assert [domain["markers"] for domain in shown] == [list(names) for _, names in best]


def test_the_report_shows_what_describe_found(browse, cli, tmp_path):
    pc.simulate(n_samples=2, n_cells=900, n_domains=3).write_h5ad(tmp_path / "in.h5ad")
    out = tmp_path / "out"
    cli("partition", tmp_path / "in.h5ad", "-o", out, "-k", 3)
    cli("describe", out, "--root", 1, "--section-spacing", 20)
    cli("report", out)
    page = browse(out / "report.html")
    paga = pd.read_csv(out / "paga.csv")
    assert page.locator("#paga line[stroke='#1c2430']").count() == paga["in_tree"].sum()
    page.click("#map-pseudotime")
    settle(page)
    assert (pixels(page) == packed("#fde725")).any()

    page.select_option("#color-by", "domain")
    page.select_option("#instance-domain", "2")
    page.locator("#instances").scroll_into_view_if_needed()
    wait_until(page, "byId('instances').lastChild.firstChild.owners")
    color = pc.pl.palette(ad.read_h5ad(out / "result.h5ad"))["2"]
    assert (pixels(page, "#instances canvas") == packed(color)).mean() > 0.03

    page.locator("#volume").scroll_into_view_if_needed()
    wait_until(page, "byId('stretch').oninput")
    views = [pixels(page, "#volume")]
    for act in (lambda: page.uncheck("#registered"), lambda: page.press("#volume", "ArrowLeft")):
        act()
        settle(page)
        views.append(pixels(page, "#volume"))
        assert (views[-1] != views[-2]).mean() > 0.02


def test_a_profile_pools_the_samples_by_their_area(browse, tmp_path):
    rows = [("a", -5, 10, 1, 100), ("b", -5, 10, 3, 500), ("a", 5, 10, 1, 40)]
    profile = pd.DataFrame(rows, columns=["sample", "distance", "n_cells", "area", "value"])
    profile = profile.assign(domain="left", volume=np.nan, measure="density", name=MARKUP)
    page = browse(pc.report(annotated(), tmp_path / "r.html", tables={"margin_profile": profile}))
    tips = page.locator("#profiles circle").evaluate_all("all => all.map((dot) => dot.dataset.tip)")
    assert tips == ["400 at \N{MINUS SIGN}5", "40 at 5"]
    assert page.inner_text("#profiles figcaption") == MARKUP
    with pytest.raises(ValueError, match="no table 'other'"):
        pc.report(annotated(), tmp_path / "other.html", tables={"other": profile})
