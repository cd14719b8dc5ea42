"""How well labels carry to new samples, and which domains return as novel when left out."""

import warnings
from collections.abc import Iterator
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import cKDTree
from sklearn.metrics import adjusted_rand_score, f1_score

import parcella as pc
from bench.data import blinded, published_kidney, read, read_all, sample_rows
from bench.measuring import make_parser, print_header, print_row

Task = tuple[str, ad.AnnData, list[ad.AnnData]]
VARIANTS = [{"variant": "adaptive"}, {"variant": "paper"}]


def split(name: str, adata: ad.AnnData, in_reference: int) -> Task:
    groups = sample_rows(adata)
    queries = [adata[rows].copy() for rows in groups[in_reference:]]
    return name, adata[np.concatenate(groups[:in_reference])].copy(), queries


def tasks() -> Iterator[Task]:
    first, *others = read_all("annotated/dlpfc_counts_*")
    yield "DLPFC", first, others
    yield split("Kidney", published_kidney(), 2)
    yield split("STARmap", read("annotated/starmap_mpfc"), 1)
    yield split("BaristaSeq", read("annotated/baristaseq"), 1)
    yield split("Simulated intensities", pc.simulate(seed=1), 2)
    yield split("Simulated counts", pc.simulate(values="counts", seed=1), 2)


def scored_cells(query: ad.AnnData, reference: pc.Reference, **options: Any) -> pd.DataFrame:
    cells = blinded(query)
    pc.tl.extend(cells, reference, **options)
    scored = query.obs[["truth"]].assign(domain=cells.obs["domain"]).dropna().astype(str)
    return scored.assign(novel=scored["domain"].str.startswith("novel"))


def ari_and_novel(queries: list[ad.AnnData], reference: pc.Reference, **options: Any) -> list[str]:
    found = [scored_cells(query, reference, **options) for query in queries]
    ari = np.mean([adjusted_rand_score(cells["truth"], cells["domain"]) for cells in found])
    return [f"{ari:.3f}", f"{pd.concat(found)['novel'].mean():.1%}"]


def left_out(task: Task, settings: list[dict[str, Any]]) -> Iterator[tuple[str, np.ndarray]]:
    """Per domain and setting: the best novel domain's F1, and the share of others called novel."""
    _, labelled, queries = task
    query = ad.concat(queries, index_unique="-")
    for domain in labelled.obs["truth"].cat.categories:
        reference, scores = pc.tl.reference(labelled[labelled.obs["truth"] != domain], "truth"), []
        for options in settings:
            cells = scored_cells(query, reference, **options)
            is_it = cells["truth"] == domain
            novel = cells["domain"][cells["novel"]].unique()
            best = max((f1_score(is_it, cells["domain"] == one) for one in novel), default=0.0)
            scores.append([best, cells["novel"][~is_it].mean()])
        yield domain, np.array(scores)


def f1_and_false(scores: np.ndarray) -> list[str]:
    return [text for f1, false in scores for text in (f"{f1:.2f}", f"{false:.1%}")]


def transfer() -> None:
    print_header("Data", "ARI, adaptive", "Called novel", "ARI, paper", "Called novel")
    for name, labelled, queries in tasks():
        reference = pc.tl.reference(labelled, "truth")
        print_row(name, *(x for one in VARIANTS for x in ari_and_novel(queries, reference, **one)))


def novelty() -> None:
    print_header("Left out", "F1, adaptive", "False", "F1, paper", "False")
    for task in list(tasks())[1:]:
        scores = dict(left_out(task, VARIANTS))
        for domain, own in scores.items():
            print_row(f"{task[0]}, {domain}", *f1_and_false(own))
        print_row(f"**{task[0]}, mean**", *f1_and_false(np.mean(list(scores.values()), axis=0)))


def rates() -> None:
    """What `false_novelty` does on the real sets."""
    settings = [{"false_novelty": rate} for rate in (0.001, 0.01, 0.05, 0.1)]
    real = list(tasks())[:4]
    missing = np.mean([scores for task in real[1:] for _, scores in left_out(task, settings)], 0)
    references = [pc.tl.reference(labelled, "truth") for _, labelled, _ in real]
    print_header("`--false-novelty`", "Called novel, none left out", "F1, one left out", "False")
    for options, scores in zip(settings, missing, strict=True):
        shares = [
            scored_cells(query, reference, **options)["novel"].mean()
            for (_, _, queries), reference in zip(real, references, strict=True)
            for query in queries
        ]
        print_row(
            f"{options['false_novelty']:g}", f"{np.mean(shares):.1%}", *f1_and_false([scores])
        )


def own_cells() -> None:
    print_header("Run, extended to itself", "Same label", "Called novel")
    for name, count in [
        ("cohorts/kidney_codex", 6),
        ("cohorts/head_neck_codex", 6),
        ("annotated/dlpfc_counts_151673", 7),
        ("annotated/osmfish", 11),
        ("annotated/her2", 5),
    ]:
        adata = read(name)
        pc.tl.partition(adata, n_domains=count, key_added="run")
        adata.obs["truth"] = adata.obs["run"]
        cells = scored_cells(adata, pc.tl.reference(adata, "run"))
        same = (cells["truth"] == cells["domain"]).mean()
        print_row(
            f"`{name.split('/')[1]}`, `-k {count}`", f"{same:.1%}", f"{cells['novel'].mean():.1%}"
        )


def finer(adata: ad.AnnData, side: int) -> ad.AnnData:
    """Each spot's counts dealt out at random among side * side bins."""
    rng, counts = np.random.default_rng(0), sparse.coo_matrix(adata.X)
    spots, genes = (np.repeat(index, counts.data.astype(int)) for index in (counts.row, counts.col))
    bins = spots * side**2 + rng.integers(0, side**2, len(spots))
    shape = (adata.n_obs * side**2, adata.n_vars)
    centers = np.asarray(adata.obsm["spatial"], float)
    step = 0.87 * np.median(cKDTree(centers).query(centers, 2)[0][:, 1]) / side
    grid = np.stack(np.meshgrid(range(side), range(side)), -1).reshape(-1, 2) * step
    positions = (centers[:, None] + grid).reshape(-1, 2) + rng.normal(0, step / 20, (shape[0], 2))
    obs = adata.obs.iloc[np.repeat(range(adata.n_obs), side**2)].reset_index(drop=True)
    values = sparse.csr_matrix((np.ones(len(bins), "f4"), (bins, genes)), shape)
    return ad.AnnData(values, obs, adata.var[[]], obsm={"spatial": positions})


def coarser(adata: ad.AnnData, cells: int) -> ad.AnnData:
    """Square bins that hold the summed counts of about that many cells."""
    positions = np.asarray(adata.obsm["spatial"], float)
    side = np.sqrt(np.ptp(positions, axis=0).prod() / adata.n_obs * cells)
    squares, bins = np.unique(positions // side, axis=0, return_inverse=True)
    sums = sparse.csr_matrix((np.ones(len(bins), "f4"), (bins, np.arange(len(bins))))) @ adata.X
    truth = pd.crosstab(bins, adata.obs["truth"].to_numpy()).idxmax(axis=1)
    obs = pd.DataFrame({"sample": "bins", "truth": truth.reindex(range(len(squares)))})
    return ad.AnnData(sums, obs.astype("category"), adata.var[[]], obsm={"spatial": squares * side})


def unlike_queries() -> None:
    (_, cortex, (section, *_)), (_, kidney, (region, _)), _, (_, cells, (slice_, _)), *_ = tasks()
    restained, background = region.copy(), np.quantile(region.X, 0.2, axis=0)
    powers = np.random.default_rng(0).choice([0.5, 1, 2], region.n_vars)
    restained.X = (background * (region.X / background) ** powers).astype("f4")
    print_header("Query", "ARI", "Called novel")
    for name, labelled, query in [
        ("A DLPFC section", cortex, section),
        ("Its spots cut into 4 bins", cortex, finer(section, 2)),
        ("Into 16 bins", cortex, finer(section, 4)),
        ("Its spots joined by fours", cortex, coarser(section, 4)),
        ("A BaristaSeq section", cells, slice_),
        ("With a reference in bins of 6 cells", coarser(cells, 6), slice_),
        ("A kidney region", kidney, region),
        ("Each marker's contrast halved, kept or doubled", kidney, restained),
    ]:
        print_row(name, *ari_and_novel([query], pc.tl.reference(labelled, "truth")))


def main() -> None:
    parts = {part.__name__: part for part in (transfer, novelty, rates, own_cells, unlike_queries)}
    parser = make_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    warnings.simplefilter("ignore")
    for name in parser.parse_args().parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
