"""Opening a report in a browser, and reading its pictures."""

import base64
import io
import json
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

MARKUP = '</script><img src=x onerror="alert(1)"><!--&amp;'


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(viewport={"width": 1000, "height": 700})


@contextmanager
def watched_page(browser):
    """Opens files and viewers. Fails on any console message, error, dialog or other request."""
    page = browser.new_page()
    faults, opened = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(tuple(opened)) or faults.append(sent.url))

    def open_report(place):
        url = place if isinstance(place, str) else place.as_uri()
        opened.append(url.partition("?")[0])
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        assert not page.locator("svg [x*=NaN], svg [cy*=NaN], svg [y*=NaN]").count()
        for word in ("NaN", "undefined", "null", "[object"):
            assert word not in page.inner_text("body")
        return page

    yield open_report
    page.close()
    assert faults == []


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def settle(page):
    """Waits until the map is sharp and the gallery is painted."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 200)))")
    page.wait_for_selector("#gallery:not([aria-busy=true])", state="attached")


def wait_until(page, condition):
    """Playwright's own way needs `eval`, which the page forbids."""
    for _ in range(600):
        if page.evaluate(f"Boolean({condition})"):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"never true: {condition}")


def pixels(page, selector="#map"):
    """A canvas as rows by columns of 0xRRGGBB."""
    address = page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")
    return packed(imread(io.BytesIO(base64.b64decode(address.partition(",")[2]))))


def packed(colors):
    if isinstance(colors, str):
        colors = to_rgb(colors)
    return np.rint(255 * np.asarray(colors)[..., :3]).astype(int) @ [65536, 256, 1]


def place_of(image, color):
    """The mean column and row of the pixels of that colour."""
    rows, columns = np.nonzero(image == packed(color))
    return np.array([columns.mean(), rows.mean()])
