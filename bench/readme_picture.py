"""Draw docs/domains.png: results on two real tissues."""

import anndata as ad
import matplotlib.pyplot as plt
from measuring import make_parser

import parcella as pc


def main() -> None:
    data = make_parser(__doc__).parse_args().shared / "data"
    cortex = ad.read_h5ad(data / "annotated/dlpfc_counts_151673.h5ad")
    kidney = ad.read_h5ad(data / "cohorts/kidney_codex.h5ad")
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
    figure.savefig("docs/domains.png", dpi=90)


if __name__ == "__main__":
    main()
