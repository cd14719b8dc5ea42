"""Draw docs/domains.png: results on two real tissues."""

import matplotlib.pyplot as plt

import parcella as pc
from bench import ROOT
from bench.data import read
from bench.measuring import make_parser


def main() -> None:
    make_parser(__doc__).parse_args()
    cortex = read("annotated/dlpfc_counts_151673")
    kidney = read("cohorts/kidney_codex")
    pc.tl.partition(cortex, n_domains=7)
    pc.tl.scgp(kidney, n_domains=5)
    region = kidney[kidney.obs["sample"] == kidney.obs["sample"].cat.categories[3]].copy()

    figure, axes = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
    panels = [
        (cortex, "truth", "Cortex (Visium): published layers"),
        (cortex, "domain", "The same section: parcella partition -k 7"),
        (region, "domain", "Kidney (CODEX): parcella scgp -k 5"),
    ]
    for ax, (adata, key, title) in zip(axes, panels, strict=True):
        pc.pl.domains(adata, key=key, ax=ax)
        ax.set_title(title, fontsize=10)
    figure.savefig(ROOT / "docs/domains.png", dpi=90)


if __name__ == "__main__":
    main()
