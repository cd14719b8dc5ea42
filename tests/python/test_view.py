"""The viewer and the offline report's tools, in Chromium and over HTTP on the loopback."""

import http.client
import io
import json
import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from browsing import MARKUP, packed, pixels, wait_until
from labelled import lattice, tissue
from PIL import Image

import parcella as pc


def stripes():
    """Two samples of three stripes along x, each with its marker. "1" is two of them."""
    points = np.tile(10 * lattice(30, 20), (2, 1))
    stripe = (points[:, 0] // 100).astype(int)
    values = np.eye(4)[stripe] + np.random.default_rng(0).normal(0, 0.25, (1200, 4))
    domains = np.where(stripe == 0, "2", "1")
    samples = np.repeat(["a", "b"], 600)
    return tissue(points, domains, values.astype(np.float32), sample=samples), stripe


@pytest.fixture(scope="module")
def result(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    adata, _ = stripes()
    del adata.obs["domain"]
    adata.write_h5ad(folder / "in.h5ad")
    cli("partition", folder / "in.h5ad", "-o", folder / "out", "-k", 2)
    return folder / "out"


@contextmanager
def serving(cli, *arguments):
    call = [*cli.program, "view", *map(str, arguments)]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def idle(page):
    page.wait_for_selector("#viewer:not([aria-busy=true])")


def draw(page, tool, *points):
    """Through those coordinates."""
    page.click(f"#tool-{tool}")
    box = page.locator("#map").bounding_box()
    for i, (x, y) in enumerate(page.evaluate("all => all.map(markFrame().toScreen)", list(points))):
        page.mouse.move(box["x"] + x, box["y"] + y)
        if i == 0:
            page.mouse.down()
    page.mouse.up()
    idle(page)


def answer(page, button, text):
    page.click(f"#{button}")
    page.fill("#dialog input", text)
    page.keyboard.press("Enter")
    idle(page)


def labels_on(page):
    """The samples' cells are in the order of the input."""
    return page.evaluate("Array.from(shown.codes, (code) => shown.domains[code - 1].name)")


def labels_in(folder):
    return pd.read_csv(folder / "cells.csv", dtype=str)["domain"].tolist()


def test_mark_refit_undo_rename_save_and_reopen(browse, cli, result, tmp_path):
    before, stripe = np.array(labels_in(result)), stripes()[1]
    # Which two stripes are one domain is the method's choice.
    split = 2 if before[stripe == 2][0] == pd.Series(before).mode()[0] else 0
    x = 100 * split + 50
    saved = tmp_path / "saved"
    with serving(cli, result, "-o", saved) as (_, url):
        page = browse(url)
        answer(page, "add", MARKUP)
        draw(page, "brush", [x, 40], [x, 100], [x, 160])
        marked = np.array(labels_on(page))
        assert ((marked == MARKUP) == (stripe == split)).mean() > 0.95  # In both samples.
        color = page.input_value("#pen-color")
        assert (pixels(page) == packed(color)).mean() > 0.1

        page.click("#undo")
        idle(page)
        assert labels_on(page) == before.tolist()
        assert not (pixels(page) == packed(color)).any()
        page.keyboard.press("Control+Shift+z")
        idle(page)
        page.select_option("#pen-domain", "2")
        answer(page, "rename", "stroma")
        draw(page, "lasso", [x - 20, 0], [x + 20, 0], [x + 20, 20], [x - 20, 20])
        final = labels_on(page)
        assert set(final) == {"1", "stroma", MARKUP}
        assert page.locator("img").count() == 0

    # The program was killed, and nothing was saved.
    with serving(cli, result, "-o", saved) as (process, url):
        page = browse(url)
        assert labels_on(page) == final
        page.click("#save")
        page.wait_for_selector("#status >> text=Saved to")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert labels_in(saved) == final
    assert labels_in(result) == before.tolist()
    assert list(tmp_path.iterdir()) == [saved]

    cli("guide", result, "--marks", saved / "marks.geojson", "-o", tmp_path / "replayed")
    assert labels_in(tmp_path / "replayed") == final
    with serving(cli, saved) as (_, url):
        page = browse(url)
        assert labels_on(page) == final
        page.select_option("#pen-domain", MARKUP)
        assert page.input_value("#pen-color") == color


def test_the_offline_report_downloads_what_edit_takes(browse, cli, result, tmp_path):
    page = browse(result / "report.html")
    assert not page.is_visible("#save")
    page.fill("#level", "1")
    idle(page)
    first, second, third = page.evaluate("shown.domains.map(({ name }) => name)")
    page.select_option("#pen-domain", first)
    answer(page, "rename", "tumour")
    page.select_option("#pen-domain", second)
    page.click("#merge")
    page.select_option("#dialog select", third)
    page.click("#dialog .primary")
    answer(page, "add", "fold")
    draw(page, "lasso", [0, 0], [30, 0], [30, 20], [0, 20])
    page = browse(result / "report.html")  # The browser has kept them.
    expected = np.array(labels_on(page), object)
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "marks.geojson")
    page.evaluate("localStorage.clear()")

    cli("edit", result, "--regions", tmp_path / "marks.geojson", "-o", tmp_path / "edited")
    cells = pd.read_csv(result / "cells.csv")
    expected[(cells["sample"] == "a") & (cells["x"] < 30) & (cells["y"] < 20)] = "fold"
    assert labels_in(tmp_path / "edited") == expected.tolist()
    assert set(expected) == {"tumour", third, "fold"}


def test_marks_are_in_each_samples_own_unit(browse, cli, tmp_path):
    adata = stripes()[0][:600].copy()
    del adata.obs["domain"], adata.obs["sample"]
    adata.write_h5ad(tmp_path / "in.h5ad")
    shutil.copy(tmp_path / "in.h5ad", tmp_path / "other.h5ad")
    (tmp_path / "samples.csv").write_text(
        "sample,path,um_per_unit\na,in.h5ad,0.5\nb,other.h5ad,2\n"
    )
    cli("partition", tmp_path / "samples.csv", "-o", tmp_path / "out", "-k", 2)
    with serving(cli, tmp_path / "out") as (_, url):
        page = browse(url)
        page.uncheck("#refit")
        answer(page, "add", "fold")
        draw(page, "lasso", [270, 180], [300, 180], [300, 200], [270, 200])
        is_fold = np.array(labels_on(page)) == "fold"
        assert "x 295 · y 195" in page.evaluate("describeCell(599)")
        middle = page.evaluate("markFrame().toScreen([295, 195])")
        assert page.evaluate("([x, y]) => map.cellAt(x, y)", middle) == 599
    cells = pd.read_csv(tmp_path / "out" / "cells.csv")
    assert (is_fold == cells.eval("sample == 'a' and x > 270 and y > 180")).all()


def request(viewer, path, body=None, *, method=None, token=None, **headers):
    url = urlsplit(viewer.url)
    query = url.query if token is None else f"token={token}"
    connection = http.client.HTTPConnection(url.hostname, url.port)
    target = f"{path}{'&' if '?' in path else '?'}{query}"
    connection.request(method or ("GET" if body is None else "POST"), target, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def point(domain, x, y):
    properties = {"classification": {"name": domain}, "sample": "a", "radius": 30}
    geometry = {"type": "Point", "coordinates": [x, y]}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


def test_the_server_answers_only_its_own_page(tmp_path):
    adata, _ = stripes()
    with pc.view(adata, marks=tmp_path / "marks.geojson") as viewer:
        assert viewer.url.startswith("http://127.0.0.1:")
        assert request(viewer, "/", Host="localhost:9999")[0] == 200  # As through a tunnel.
        for status, words, got in [
            (403, "token", request(viewer, "/", token="")),
            (403, "token", request(viewer, "/marks", token="0" * 32)),
            (403, "localhost", request(viewer, "/", Host="localhost.example.org")),
            (403, "own page", request(viewer, "/", Origin="http://example.org")),
            (404, "no such page", request(viewer, "/../marks.geojson")),
            (405, "GET and POST", request(viewer, "/", method="DELETE")),
            (413, "over 16 MB", request(viewer, "/fit?refit=true", bytes(17 << 20))),
            (400, "JSON", request(viewer, "/fit?refit=true", "{")),
            (400, "nest", request(viewer, "/save?refit=true", "[" * 100_000)),
            (400, "refit", request(viewer, "/fit", point("new", 250, 100))),
            (400, "sample", request(viewer, "/tile?sample=-1")),
            (400, "no image", request(viewer, "/tile?sample=0")),
        ]:
            assert got[0] == status, words
            assert words in got[1].decode()
        with pytest.raises(ValueError, match="taken"):
            pc.view(adata, marks=tmp_path / "other.geojson", port=urlsplit(viewer.url).port)
    assert list(tmp_path.iterdir()) == []


def test_saving_from_python_writes_a_column_and_its_marks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corrected_marks.geojson").write_text("mine")
    adata, stripe = stripes()
    before = adata.obs["domain"].copy()
    with pc.view(adata) as viewer:
        assert request(viewer, "/save?refit=false", point("new", 250, 100))[0] == 200
        assert 20 < (adata.obs["corrected"] == "new").sum() < 40
        assert request(viewer, "/save?refit=true", point("new", 250, 100))[0] == 200
    assert ((adata.obs["corrected"] == "new") == (stripe == 2)).mean() > 0.95
    assert adata.obs["domain"].equals(before)
    assert (tmp_path / "corrected_marks.geojson").read_text() == "mine"
    pc.tl.guide(adata, start="domain", marks=viewer.marks, key_added="replayed")
    assert adata.obs["replayed"].tolist() == adata.obs["corrected"].tolist()


def test_a_large_image_comes_as_tiles(browse, tmp_path):
    adata = stripes()[0][:600].copy()
    # Lines two pixels wide, which the page's overview averages away.
    lines = np.tile(np.arange(4900) // 2 % 2 * 255, (3300, 1)).astype("u1")
    Image.fromarray(lines).save(tmp_path / "slide.png", compress_level=1)
    options = {"image": tmp_path / "slide.png", "image_scale": 16}
    with pc.view(adata, marks=tmp_path / "marks.geojson", **options) as viewer:
        _, tile = request(viewer, "/tile?sample=0&shrink=1&column=2&row=1")
        np.testing.assert_allclose(
            Image.open(io.BytesIO(tile)).convert("L"), lines[:512, :512], atol=20
        )
        assert request(viewer, "/tile?sample=0&shrink=1&column=10&row=0")[0] == 400
        page = browse(viewer.url)
        page.fill("#opacity", "0")
        page.evaluate("moveMap({ factor: 100 })")
        wait_until(page, "tiles.size > 0 && ![...tiles.values()].includes(null)")
        page.evaluate("paintMap()")
        assert (pixels(page)[300] & 255).std() > 80
