"""Guided domains: carried to other samples, and the time of a refit. bench.score has the accuracy.

python -m bench.guide kidney              marks in one region, the other three scored
python -m bench.guide speed --cells 1000000
"""

import numpy as np
import pandas as pd

import parcella as pc
from bench.data import agreement, blinded, read, sample_rows, truth_codes
from bench.measuring import make_parser


def kidney(each: int) -> None:
    regions = read("cohorts/kidney_codex")
    regions = regions[regions.obs["scgp_published"].notna()].copy()
    published = regions.obs["scgp_published"].astype(str)
    regions.obs["truth"] = published.where(~published.str.startswith("-"))
    truth = truth_codes(regions)
    scores = []
    for rows in sample_rows(regions):
        blind = blinded(regions)
        known = regions.obs["truth"].iloc[rows].dropna().sample(frac=1, random_state=0)
        blind.obs["marks"] = known.groupby(known).head(each)
        pc.tl.guide(blind, labels="marks")
        others = truth.copy()
        others[rows] = -1
        scores.append(agreement(others, blind.obs["domain"].cat.codes.to_numpy())["ari"])
        print(f"marks in {regions.obs['sample'].iloc[rows[0]]}: ARI {scores[-1]:.3f}")
    print(f"mean ARI {np.mean(scores):.3f}")


def speed(count: int, each: int) -> None:
    """By the stages that each run records, so without reading and storing."""
    cells = pc.simulate(n_samples=1, n_cells=count, n_domains=8)
    truth = cells.obs["truth"].astype(str)
    cells.obs["marks"] = truth.groupby(truth).sample(each, random_state=0)
    positions = cells.obsm["spatial"]
    nearest = np.argsort(np.linalg.norm((positions - positions[0]) * [1, 8], axis=1))[:100]
    cells.obs["stroke"] = pd.Series("new", cells.obs_names[nearest])

    def seconds(key: str) -> dict[str, float]:
        return dict(cells.uns["parcella"][key]["seconds"])

    pc.tl.partition(cells, n_domains=4)
    whole = sum(seconds("domain").values())
    print(f"{'partition':32}{whole:7.3f} s")
    pc.tl.guide(cells, labels="stroke", start="domain", key_added="stroked")
    pc.tl.guide(cells, labels="marks", key_added="guided")
    for name, key in (("a stroke on its result", "stroked"), (f"{8 * each} marks alone", "guided")):
        refit = seconds(key)["follow marks"]
        print(f"{name:32}{refit:7.3f} s{refit / whole:7.2f} of partition's")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=["kidney", "speed"])
    parser.add_argument("--marks", type=int, default=5, help="for each domain")
    parser.add_argument("--cells", type=int, default=100_000)
    settings = parser.parse_args()
    if settings.part == "kidney":
        kidney(settings.marks)
    else:
        speed(settings.cells, settings.marks)


if __name__ == "__main__":
    main()
