"""The viewer's time from the end of a stroke to the repainted map, beside partition's time.

Both run on the same simulated cells. Needs the test dependencies and Chromium. Exits with 1 if a
stroke takes more than a fifth of partition's time.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from anndata import AnnData
from playwright.sync_api import Page, sync_playwright

import parcella as pc
from bench.measuring import make_parser, measure_call, print_header, print_row

MOST_SHARE = 0.2
STROKES = 9

# Ends a stroke as the pointer's release does. Gives the time until the map's pixels are new, and
# the part of it that the server took.
STROKE = """async (stroke) => {
  performance.clearResourceTimings();
  const start = performance.now();
  await change({ ...session.edits, marks: [...session.edits.marks, stroke] });
  const seconds = (performance.now() - start) / 1000;
  if (session.applied !== session.edits || !session.edits.marks.includes(stroke)) {
    throw new Error(byId("status").textContent);
  }
  return [seconds, performance.getEntriesByType("resource")[0].duration / 1000];
}"""


def time_strokes(page: Page, adata: AnnData) -> list[float]:
    """The medians over strokes of 20 cell spacings, each of which gives cells to another domain."""
    random = np.random.default_rng(0)
    sample, spacing = page.evaluate("[map.sample.name, map.sample.spacing]")
    domains = adata.obs["domain"]
    times = []
    for cell in random.choice(np.flatnonzero(domains.notna()), STROKES):
        x, y = adata.obsm["spatial"][cell].tolist()
        other = random.choice(domains.cat.categories.drop(domains.iloc[cell]))
        points = [[x + step * spacing, y] for step in range(-10, 11)]
        stroke = {"sample": sample, "domain": other, "points": points, "radius": 2 * spacing}
        times.append(page.evaluate(STROKE, stroke))
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().cells
    print_header("Cells", "partition, s", "Opening, s", "Stroke, ms", "Server's part, ms", "Share")
    shares = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for cells in sizes:
            adata = pc.simulate(n_samples=1, n_cells=cells, n_domains=8, n_features=40)
            partition = measure_call(pc.tl.partition, adata)[1].seconds
            viewer, opening = measure_call(pc.view, adata, marks=Path(folder, f"{cells}.geojson"))
            with viewer, browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                page.goto(viewer.url)
                page.wait_for_selector("body[data-ready]")
                stroke, server = time_strokes(page, adata)
            shares.append(stroke / partition)
            milliseconds = [round(1000 * seconds) for seconds in (stroke, server)]
            print_row(f"{cells:,}", partition, opening.seconds, *milliseconds, shares[-1])
    return 0 if max(shares) <= MOST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
