"""What the default method must do besides scoring well: one figure or two for each property."""

from itertools import combinations
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import parcella as pc
from bench.data import first_section, read, sections
from bench.measuring import make_parser
from bench.score import MAIN


def partitioned(adata: ad.AnnData, k: int | None = None, **options: Any) -> pd.DataFrame:
    use_rep = None if adata.n_vars else "X_pca"
    pc.tl.partition(adata, n_domains=k, use_rep=use_rep, **options)
    return adata.obs.copy()


def with_true_k(adata: ad.AnnData, **options: Any) -> pd.DataFrame:
    return partitioned(adata, adata.obs["truth"].nunique(), **options)


def mean_agreement(runs: list[pd.DataFrame]) -> float:
    pairs = combinations([run["domain"].cat.codes for run in runs], 2)
    return float(np.mean([adjusted_rand_score(*pair) for pair in pairs]))


def accuracy(obs: pd.DataFrame, truth: str = "truth") -> float:
    known = obs.dropna(subset=truth)
    return float(adjusted_rand_score(known[truth], known["domain"].cat.codes))


def best_f1(obs: pd.DataFrame, truth: str) -> pd.Series:
    table = pd.crosstab(obs[truth], obs["domain"])
    return (2 * table / np.add.outer(table.sum(axis=1).to_numpy(), table.sum().to_numpy())).max(
        axis=1
    )


def stability() -> None:
    """Agreement between five seeds, each on shuffled rows, on each set's first section."""
    rows = {}
    for name in (name for name in MAIN if "+" not in name):
        section = first_section(name)
        orders = [np.random.default_rng(seed).permutation(section.n_obs) for seed in range(5)]
        rows[name] = {
            column: mean_agreement(
                [
                    run(section[order].copy(), seed=seed).loc[section.obs_names]
                    for seed, order in enumerate(orders)
                ]
            )
            for column, run in (("true k", with_true_k), ("no k", partitioned))
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def confidence() -> None:
    """A cell is right if its annotation is the commonest in its domain. Sets weigh the same."""
    areas, cells = {}, []
    for name in MAIN:
        runs = [with_true_k(part).dropna(subset=["truth", "domain"]) for part in sections(name)]
        for obs in runs:
            truth = obs["truth"].astype(str)
            commonest = truth.groupby(obs["domain"], observed=True).transform(lambda x: x.mode()[0])
            cells.append(obs.assign(right=commonest == truth, weight=1 / len(obs) / len(runs)))
        areas[name] = np.mean(
            [roc_auc_score(obs["right"], obs["confidence"]) for obs in cells[-len(runs) :]]
        )
    print(pd.Series({**areas, "mean AUC": np.mean([*areas.values()])}).round(3).to_string())
    pooled = pd.concat(cells, ignore_index=True)
    bins = pd.cut(pooled["confidence"], [0, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
    for span, part in pooled.groupby(bins, observed=True):
        said, right = np.average(part[["confidence", "right"]].astype(float), 0, part["weight"])
        print(f"confidence in {span}: mean {said:.2f}, right {right:.2f}")


def cohorts() -> None:
    """Two CODEX cohorts without settings, seeds 0 to 3."""
    kidney, tumours = read("cohorts/kidney_codex"), read("cohorts/head_neck_codex")
    runs = [partitioned(kidney, seed=seed) for seed in range(4)]
    for obs in runs:
        f1 = best_f1(obs, "scgp_published").rename(index=int)
        count = obs["domain"].nunique()
        print(f"kidney: {count} domains, F1 {f1[3]:.3f} on glomeruli, {f1[4]:.3f} on vessels")
    print(f"kidney: the seeds agree at {mean_agreement(runs):.3f}")
    markers = tumours[:, ["PanCK", "Vimentin"]].to_df()
    markers = (markers - markers.mean()) / markers.std()
    for seed in range(4):
        obs = partitioned(tumours, seed=seed)
        means = markers.groupby(obs["domain_coarse"], observed=True).mean().astype(float).round(1)
        print(f"head and neck: {obs['domain'].nunique()} domains, coarse {means.to_dict('index')}")


def planted() -> None:
    """The number of domains chosen for simulated tissues, three seeds each."""
    for k in (1, 3, 8, 20, 50):
        settings: dict[str, Any] = {"n_domains": k, "n_patches": 1, "n_features": 100}
        tissues = [pc.simulate(n_samples=2, n_cells=5000, seed=i, **settings) for i in range(3)]
        print(f"{k} planted: {[partitioned(tissue)['domain'].nunique() for tissue in tissues]}")


def rare() -> None:
    """One round structure of 0.5% of the cells among five domains, without k."""
    for cells in (5000, 20_000, 100_000):
        tissue = pc.simulate(n_samples=1, n_cells=cells, n_domains=6, n_rare=1)
        codes, positions = tissue.obs["truth"].cat.codes, np.asarray(tissue.obsm["spatial"])
        islands, common = np.flatnonzero(codes == 5), np.flatnonzero(codes == 0)
        disc = np.argsort(np.hypot(*(positions - 0.3 * positions.max(axis=0)).T))[: cells // 200]
        sources, random = np.arange(tissue.n_obs), np.random.default_rng(0)
        sources[islands] = random.choice(common, len(islands))
        sources[disc] = random.choice(islands, len(disc))
        tissue.X = np.asarray(tissue.X)[sources]
        tissue.obs["rare"] = np.where(np.isin(sources, islands), "rare", "other")
        print(
            f"{len(disc)} of {cells} cells: F1 {best_f1(partitioned(tissue), 'rare')['rare']:.2f}"
        )


def shapes() -> None:
    """Simulated tissues with thin or very unequal domains, five seeds each."""
    cases: dict[str, dict[str, Any]] = {
        "thin layers": {"pattern": "thin-layers"},
        "sizes 20 to 1": {"imbalance": 20},
        "two rare domains": {"n_rare": 2},
    }
    for name, settings in cases.items():
        tissues = [pc.simulate(n_samples=1, n_cells=6000, seed=i, **settings) for i in range(5)]
        runs = [with_true_k(tissue) for tissue in tissues]
        worst = np.mean([best_f1(obs, "truth").min() for obs in runs])
        print(f"{name}: ARI {np.mean([*map(accuracy, runs)]):.3f}, worst domain's F1 {worst:.3f}")


def sketch() -> None:
    """The default sketch, and a far smaller one, against a fit of every mixture to every cell."""
    cases = {
        "spleen": read("annotated/spleen_celltypes"),
        "simulated": pc.simulate(n_samples=10, n_cells=10_000, n_domains=8, n_rare=2, imbalance=5),
    }
    for name, adata in cases.items():
        full = with_true_k(adata, sketch_size=16 * adata.n_obs)
        print(f"{name}, {adata.n_obs} cells: ARI {accuracy(full):.3f}")
        for size in (None, 3000):
            obs = with_true_k(adata, sketch_size=size)
            alike = adjusted_rand_score(full["domain"].cat.codes, obs["domain"].cat.codes)
            print(f"  sketch {size or 'default'}: ARI {accuracy(obs):.3f}, agreement {alike:.3f}")


def main() -> None:
    known = (stability, confidence, cohorts, planted, rare, shapes, sketch)
    checks = {check.__name__: check for check in known}
    parser = make_parser(__doc__)
    parser.add_argument("--checks", nargs="+", choices=checks, default=list(checks))
    args = parser.parse_args()
    for name in args.checks:
        checks[name]()


if __name__ == "__main__":
    main()
