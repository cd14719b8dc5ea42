"""The report for a million cells: its size, the time to write it, and the time to open it.

Needs the test dependencies and Chromium. Exits with 1 if a page exceeds 25 MB or 3 s.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from playwright.sync_api import Browser, sync_playwright

import parcella as pc
from bench.measuring import make_parser, measure_call

MOST_MEGABYTES = 25
MOST_SECONDS = 3


def simulated(cells: int, samples: int) -> AnnData:
    adata = pc.simulate(n_samples=samples, n_cells=cells // samples, n_domains=8, n_features=40)
    adata.obs["domain"] = adata.obs["truth"]
    adata.obs["confidence"] = np.random.default_rng(0).beta(5, 1, adata.n_obs)
    return adata


def noise(cells: int) -> AnnData:
    """The worst case: nothing in it compresses."""
    random = np.random.default_rng(0)
    obs = pd.DataFrame(index=np.arange(cells).astype(str))
    obs["domain"] = pd.Categorical(random.integers(1, 101, cells))
    obs["confidence"] = random.random(cells)
    values = random.random((cells, 40), np.float32)
    return AnnData(values, obs=obs, obsm={"spatial": random.random((cells, 2))})


def seconds_to_open(browser: Browser, path: Path) -> tuple[float, float]:
    """Until the map and the gallery are painted; and to paint the map again."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})

    def load() -> None:
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")

    opened = measure_call(load)[1].seconds
    repainted = page.evaluate("{ const t = performance.now(); paintMap(); performance.now() - t }")
    page.close()
    return opened, repainted / 1000


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000)
    cells = parser.parse_args().cells
    cases = {
        "1 sample": lambda: simulated(cells, 1),
        "100 samples": lambda: simulated(cells, 100),
        "noise, 100 domains": lambda: noise(cells),
    }
    print(f"{'':20} {'MB':>6} {'write s':>8} {'open s':>7} {'repaint s':>10}")
    is_met = True
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, make in cases.items():
            adata = make()
            path, cost = measure_call(pc.report, adata, Path(folder) / "report.html", force=True)
            trials = [seconds_to_open(browser, path) for _ in range(3)]
            opened, repainted = map(statistics.median, zip(*trials, strict=True))
            megabytes = path.stat().st_size / 1e6
            print(f"{name:20} {megabytes:6.1f} {cost.seconds:8.2f} {opened:7.2f} {repainted:10.2f}")
            is_met &= megabytes < MOST_MEGABYTES and opened < MOST_SECONDS
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
