"""Draw docs/viewer.jpg: the viewer after the steps of the Visium tutorial. Needs Chromium."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import parcella as pc
from bench import DATA, ROOT
from bench.measuring import make_parser

SHOW_MARKS = """async (text) => {
  await change(fromGeoJson(text));
  chooseDomain("L4");
  chooseTool("brush");
}"""


def main() -> None:
    make_parser(__doc__).parse_args()
    adata = pc.read(DATA / "images/visium_151673")
    pc.tl.partition(adata, n_domains=7)
    [text] = re.findall(r"<<'END'\n(.*?)END", (ROOT / "docs/visium.md").read_text(), re.DOTALL)
    marks = json.loads(text) | {"colors": {"L4": "#882255"}, "refit": True}
    marks["features"][0]["properties"]["sample"] = adata.obs["sample"].iloc[0]
    with (
        tempfile.TemporaryDirectory() as folder,
        pc.view(adata, marks=Path(folder, "marks.geojson"), title="Human cortex") as viewer,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(viewer.url)
        page.wait_for_selector("body[data-ready]")
        page.select_option("#color-beside", label="PCP4")
        page.evaluate(SHOW_MARKS, json.dumps(marks))
        page.screenshot(path=ROOT / "docs/viewer.jpg", quality=75)


if __name__ == "__main__":
    main()
