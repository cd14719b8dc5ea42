"""How well labels carry to new samples, and which domains return as novel when left out."""

import warnings
from collections.abc import Iterator

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, f1_score

import parcella as pc
from bench.data import read, read_all, sample_rows
from bench.measuring import make_parser, print_row

Task = tuple[str, ad.AnnData, list[ad.AnnData]]


def split(name: str, adata: ad.AnnData, in_reference: int) -> Task:
    groups = sample_rows(adata)
    queries = [adata[rows].copy() for rows in groups[in_reference:]]
    return name, adata[np.concatenate(groups[:in_reference])].copy(), queries


def tasks() -> Iterator[Task]:
    first, *others = read_all("annotated/dlpfc_counts_*")
    yield "DLPFC", first, others
    kidney = read("cohorts/kidney_codex")
    kidney = kidney[kidney.obs["scgp_published"].notna()].copy()
    names = ["proximal tubule", "interstitium", "distal tubule", "glomerulus", "vessel"]
    kidney.obs["truth"] = pd.Categorical.from_codes(kidney.obs["scgp_published"].astype(int), names)
    yield split("Kidney", kidney, 2)
    yield split("STARmap", read("annotated/starmap_mpfc"), 1)
    yield split("BaristaSeq", read("annotated/baristaseq"), 1)
    yield split("Simulated intensities", pc.simulate(seed=1), 2)
    yield split("Simulated counts", pc.simulate(values="counts", seed=1), 2)


def scored_cells(query: ad.AnnData, reference: pc.Reference, variant: str) -> pd.DataFrame:
    pc.tl.extend(query, reference, variant=variant)
    cells = query.obs.dropna(subset="truth")[["truth", "domain"]].astype(str)
    return cells.assign(novel=cells["domain"].str.startswith("novel"))


def main() -> None:
    warnings.simplefilter("ignore")
    make_parser(__doc__).parse_args()
    everything = list(tasks())
    variants = ("adaptive", "paper")
    print_row("Data", *(f"{what}, {variant}" for variant in variants for what in ("ARI", "novel")))
    for name, labelled, queries in everything:
        reference, row = pc.tl.reference(labelled, "truth"), []
        for variant in variants:
            found = [scored_cells(query, reference, variant) for query in queries]
            ari = np.mean([adjusted_rand_score(cells["truth"], cells["domain"]) for cells in found])
            row += [f"{ari:.3f}", f"{pd.concat(found)['novel'].mean():.1%}"]
        print_row(name, *row)

    print_row("Data", "Left out", *(f"{what}, {v}" for v in variants for what in ("F1", "false")))
    for name, labelled, queries in everything[1:]:
        query = ad.concat(queries, index_unique="-")
        for domain in labelled.obs["truth"].cat.categories:
            reference, row = pc.tl.reference(labelled[labelled.obs["truth"] != domain], "truth"), []
            for variant in variants:
                cells = scored_cells(query, reference, variant)
                is_it = cells["truth"] == domain
                novel = cells["domain"][cells["novel"]].unique()
                best = max((f1_score(is_it, cells["domain"] == one) for one in novel), default=0.0)
                row += [best, f"{cells['novel'][~is_it].mean():.1%}"]
            print_row(name, domain, *row)


if __name__ == "__main__":
    main()
