"""Time `extend` beside the paper's steps on scikit-learn and leidenalg, in memory on both sides."""

import sys
from functools import partial

import anndata as ad
import igraph
import leidenalg
import numpy as np
from scipy.spatial import Delaunay
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import parcella as pc
from bench.data import sample_rows
from bench.make_cohort import large_input
from bench.measuring import make_parser, measure_call

TARGET = 10


def normalized(adata: ad.AnnData) -> np.ndarray:
    values = np.arcsinh(adata.X / (5 * np.quantile(adata.X, 0.2, axis=0) + 1e-5))
    return (values - values.mean(axis=0)) / values.std(axis=0)


def pairs(nearest: np.ndarray) -> np.ndarray:
    return np.c_[np.repeat(np.arange(len(nearest)), nearest.shape[1]), nearest.ravel()]


def select_pseudo_nodes(adata: ad.AnnData) -> tuple[np.ndarray, np.ndarray]:
    features, labels = normalized(adata), adata.obs["domain"].cat.codes.to_numpy()
    chosen = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        distances = np.linalg.norm(features[rows] - np.median(features[rows], axis=0), axis=1)
        chosen += list(rows[np.argsort(distances)[:100]])
    return features[chosen], labels[chosen]


def extend_in_python(query: ad.AnnData, nodes: np.ndarray, labels: np.ndarray) -> list[int]:
    n, features, positions = query.n_obs, normalized(query), query.obsm["spatial"]
    corners = Delaunay(positions).simplices
    spatial = np.vstack([corners[:, [0, 1]], corners[:, [1, 2]], corners[:, [0, 2]]])
    spatial = spatial[np.linalg.norm(np.subtract(*positions[spatial.T]), axis=1) <= 35]
    search = partial(NearestNeighbors, algorithm="brute")
    similar = pairs(search(n_neighbors=2).fit(features).kneighbors()[1])
    among_nodes = pairs(search(n_neighbors=20).fit(nodes).kneighbors()[1]) + n
    distances, nearest = search(n_neighbors=3).fit(nodes).kneighbors(features)
    anchors = (pairs(nearest) + np.array([0, n]))[distances.ravel() <= np.quantile(distances, 0.3)]

    graph = igraph.Graph(
        n + len(nodes), np.vstack([spatial, similar, among_nodes, anchors])
    ).simplify()
    ends = np.vstack([features, nodes])[np.array(graph.get_edgelist()).T]
    weights = 1 / np.linalg.norm(ends[0] - ends[1], axis=1).clip(1e-5)
    start = KNeighborsClassifier(5, algorithm="brute").fit(nodes, labels).predict(features)
    partition = leidenalg.CPMVertexPartition(
        graph,
        [*start.tolist(), *labels.tolist()],
        (weights / np.median(weights)).clip(max=3).tolist(),
        resolution_parameter=3 / n,
    )
    leidenalg.Optimiser().optimise_partition(
        partition, is_membership_fixed=[False] * n + [True] * len(nodes)
    )
    return partition.membership[:n]


def main() -> int:
    make_parser(__doc__).parse_args()
    query = ad.read_h5ad(large_input("cells", 137_654))
    pc.tl.scgp(query, n_domains=5)
    samples = [query[rows].copy() for rows in sample_rows(query)]
    nodes, labels = select_pseudo_nodes(samples[0])
    references = {1: pc.tl.reference(samples[0]), len(samples): pc.tl.reference(query)}

    _, cost = measure_call(lambda: [extend_in_python(one, nodes, labels) for one in samples])
    theirs = cost.seconds
    print(
        f"{query.n_obs} cells in {len(samples)} samples; scikit-learn and leidenalg: {theirs:.2f} s"
    )
    slowest = 0.0
    for size, reference in references.items():
        for variant in ("adaptive", "paper"):
            work = partial(pc.tl.extend, query, reference, variant=variant)
            ours = float(np.median([measure_call(work)[1].seconds for _ in range(3)]))
            slowest = max(slowest, ours)
            print(
                f"{variant}, reference of {size} samples: {ours:.2f} s, ratio {theirs / ours:.1f}"
            )
    return int(theirs < TARGET * slowest)


if __name__ == "__main__":
    sys.exit(main())
