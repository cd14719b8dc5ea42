"""What the default method must do besides scoring well: one figure or two for each property."""

from itertools import combinations
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import parcella as pc
from bench.data import first_section, read
from bench.measuring import make_parser

SETS = [
    *("dlpfc_pcs", "dlpfc_counts_151673", "breast_pcs", "her2", "olfactory_bulb", "pdac"),
    *("starmap_mpfc", "baristaseq", "osmfish", "merfish_pcs"),
]


def partitioned(adata: ad.AnnData, k: int | None = None, **options: Any) -> pd.DataFrame:
    use_rep = None if adata.n_vars else "X_pca"
    k = k or adata.obs["truth"].nunique()
    pc.tl.partition(adata, n_domains=k, use_rep=use_rep, **options)
    return adata.obs.copy()


def accuracy(obs: pd.DataFrame, truth: str = "truth") -> float:
    known = obs.dropna(subset=truth)
    return float(adjusted_rand_score(known[truth], known["domain"].cat.codes))


def best_f1(obs: pd.DataFrame, truth: str) -> pd.Series:
    table = pd.crosstab(obs[truth], obs["domain"])
    return (2 * table / np.add.outer(table.sum(axis=1).to_numpy(), table.sum().to_numpy())).max(
        axis=1
    )


def stability() -> None:
    """Agreement between ten seeds, each on shuffled rows, and where the errors lie."""
    rows = {}
    for name in SETS:
        section = first_section(name)
        orders = [np.random.default_rng(seed).permutation(section.n_obs) for seed in range(10)]
        runs = [
            partitioned(section[order].copy(), seed=seed).loc[section.obs_names]
            for seed, order in enumerate(orders)
        ]
        pairs = combinations([run["domain"].cat.codes for run in runs], 2)
        obs = runs[0].dropna(subset=["truth", "domain"])
        commonest = obs.groupby("domain", observed=True)["truth"].transform(lambda x: x.mode()[0])
        is_wrong = commonest.astype(str) != obs["truth"].astype(str)
        rank = obs["confidence"].rank(method="first", pct=True)
        rows[name] = {
            "agreement": np.mean([adjusted_rand_score(*pair) for pair in pairs]),
            "confidence AUC": roc_auc_score(~is_wrong, obs["confidence"]),
            "errors, least sure fifth": is_wrong[rank <= 0.2].mean(),
            "errors, surer half": is_wrong[rank > 0.5].mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def kidney() -> None:
    obs = partitioned(read("cohorts/kidney_codex"), 5)
    scores = best_f1(obs, "scgp_published").rename(index=int)
    print(f"kidney: F1 {scores[3]:.3f} on glomeruli, {scores[4]:.3f} on vessels")


def shapes() -> None:
    """Simulated tissues with thin or very unequal domains, five seeds each."""
    cases: dict[str, dict[str, Any]] = {
        "thin layers": {"pattern": "thin-layers"},
        "sizes 20 to 1": {"imbalance": 20},
        "two rare domains": {"n_rare": 2},
    }
    for name, settings in cases.items():
        tissues = [pc.simulate(n_samples=1, n_cells=6000, seed=i, **settings) for i in range(5)]
        runs = [partitioned(tissue) for tissue in tissues]
        worst = np.mean([best_f1(obs, "truth").min() for obs in runs])
        print(f"{name}: ARI {np.mean([*map(accuracy, runs)]):.3f}, worst domain's F1 {worst:.3f}")


def sketch() -> None:
    """The default sketch, and a far smaller one, against a fit of every mixture to every cell."""
    cases = {
        "spleen": read("annotated/spleen_celltypes"),
        "simulated": pc.simulate(n_samples=10, n_cells=10_000, n_domains=8, n_rare=2, imbalance=5),
    }
    for name, adata in cases.items():
        full = partitioned(adata, sketch_size=16 * adata.n_obs)
        print(f"{name}, {adata.n_obs} cells: ARI {accuracy(full):.3f}")
        for size in (None, 3000):
            obs = partitioned(adata, sketch_size=size)
            alike = adjusted_rand_score(full["domain"].cat.codes, obs["domain"].cat.codes)
            print(f"  sketch {size or 'default'}: ARI {accuracy(obs):.3f}, agreement {alike:.3f}")


def main() -> None:
    checks = {check.__name__: check for check in (stability, kidney, shapes, sketch)}
    parser = make_parser(__doc__)
    parser.add_argument("--checks", nargs="+", choices=checks, default=list(checks))
    args = parser.parse_args()
    for name in args.checks:
        checks[name]()


if __name__ == "__main__":
    main()
