"""SGAE's accuracy: with each part switched off in turn, and on cell types beside two baselines."""

from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import parcella as pc
from bench.data import agreement, blinded, first_section, read, truth_codes
from bench.measuring import make_parser

SETS = ["dlpfc_counts", "her2", "olfactory_bulb", "pdac", "starmap_mpfc", "baristaseq", "osmfish"]
NO_REDUNDANCY = {"cell_redundancy_weight": 0, "feature_redundancy_weight": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "default, seed 1": {"seed": 1},
    "default, seed 2": {"seed": 2},
    "no spatial factors": {"spatial_factors": False},
    "fixed reach": {"reach": 6},
    "no feature noise": {"model": {"noise": 0}},
    "no edge removal": {"model": {"edge_removal": 0}},
    "no PageRank": {"model": {"diffusion_rounds": 0}},
    "no feature reconstruction": {"model": {"reconstruction_weight": 0}},
    "no adjacency reconstruction": {"model": {"adjacency_weight": 0}},
    "no cell redundancy": {"model": {"cell_redundancy_weight": 0}},
    "no feature redundancy": {"model": {"feature_redundancy_weight": 0}},
    "no redundancy": {"model": NO_REDUNDANCY},
    "no guidance": {"model": {"guidance_weight": 0}},
    "no training": {"model": {"steps": 1, "learning_rate": 1e-9, "guidance_weight": 0}},
    "cut between pre-clusters": {"cross_weight": 0},
    "refined": {"refine": True},
    "k-means": {"clustering": "kmeans"},
    "Leiden": {"clustering": "leiden"},
}


def score(section: ad.AnnData, column: str, settings: dict[str, Any]) -> dict[str, float]:
    truth, blind = truth_codes(section, column), blinded(section)
    use_rep = "X_pca" if section.n_vars == 0 else None
    pc.tl.sgae(blind, n_domains=int(truth.max()) + 1, use_rep=use_rep, **settings)
    rank = blind.uns["parcella"]["domain"]["choices"]["effective_rank"]
    return agreement(truth, blind.obs["domain"].cat.codes.to_numpy()) | {"rank": rank}


def parts(variants: list[str]) -> None:
    """On the first section of each annotated set that has counts."""
    firsts = [first_section(name) for name in SETS]
    print(f"{'':30}{'ARI':>7}{'NMI':>7}{'rank':>7}")
    for name in variants:
        mean = pd.DataFrame(score(section, "truth", VARIANTS[name]) for section in firsts).mean()
        print(f"{name:30}{mean['ari']:7.3f}{mean['nmi']:7.3f}{mean['rank']:7.1f}", flush=True)


def leiden_with_count(components: np.ndarray, count: int) -> np.ndarray:
    """scanpy's Leiden, its resolution bisected."""
    import scanpy as sc

    adata = ad.AnnData(obsm={"X_pca": components})
    sc.pp.neighbors(adata, use_rep="X_pca", transformer="sklearn")
    low, high = 0.25, 4.0
    for _ in range(12):
        middle = np.sqrt(low * high)
        sc.tl.leiden(adata, resolution=middle, flavor="igraph", n_iterations=2)
        labels = np.asarray(adata.obs["leiden"].cat.codes)
        if labels.max() + 1 == count:
            return labels
        low, high = (middle, high) if labels.max() + 1 < count else (low, middle)
    raise SystemExit(f"no resolution gives {count} clusters")


def cell_types() -> None:
    embryo = read("cohorts/seqfish_embryo")
    truth = embryo.obs["cell_type"].cat.codes.to_numpy()
    count = int(truth.max()) + 1
    components = PCA(50, svd_solver="covariance_eigh").fit_transform(embryo.X).astype(np.float32)
    # With the components as its only values, SGAE gets exactly what the baselines get.
    obsm = {"spatial": embryo.obsm["spatial"], "X_pca": components}
    reduced = ad.AnnData(obs=embryo.obs, obsm=obsm)
    kmeans = KMeans(count, n_init=10, random_state=0).fit_predict(components)
    aim = {"aim": "cell-types"}
    rows = {
        "k-means": agreement(truth, kmeans),
        "scanpy's Leiden": agreement(truth, leiden_with_count(components, count)),
        "sgae, the same components": score(reduced, "cell_type", aim),
        "sgae, from the genes": score(embryo, "cell_type", aim),
        "sgae, --reach 0": score(embryo, "cell_type", aim | {"reach": 0}),
    }
    print(pd.DataFrame(rows).T.round(3).to_string())


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("table", choices=["parts", "cell-types"])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    if args.table == "parts":
        parts(args.variants)
    else:
        cell_types()


if __name__ == "__main__":
    main()
