import random

import igraph
import leidenalg
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from tissues import Steps, adjacency, stripes

from parcella import _core


@pytest.fixture(scope="module")
def graphs():
    ours = Steps(stripes(n_regions=7, n_genes=8, n_side=50)).tissue.scgp_graph(2, 0)
    edges = sparse.triu(adjacency(ours)).tocoo()
    return ours, igraph.Graph(
        np.c_[edges.row, edges.col], edge_attrs={"weight": edges.data.tolist()}
    )


def quality(graph, labels, modularity, resolution):
    if modularity:
        return graph.modularity(labels, "weight", resolution)
    partition = leidenalg.CPMVertexPartition(
        graph, labels, "weight", resolution_parameter=resolution
    )
    return partition.quality() / 2  # It counts each edge at both ends.


@pytest.mark.parametrize(("modularity", "resolution"), [(0, 2e-3), (0, 0.05), (1, 1.0), (1, 4.0)])
def test_leiden_is_as_good_as_igraphs_and_its_communities_are_connected(
    graphs, modularity, resolution
):
    ours, theirs = graphs
    random.seed(0)
    gaps = []
    for seed in range(4):
        labels, reported = _core.leiden(ours, bool(modularity), resolution, seed)
        assert reported == pytest.approx(quality(theirs, labels.tolist(), modularity, resolution))
        parts = igraph.VertexClustering(theirs, labels.tolist()).subgraphs()
        assert all(part.is_connected() for part in parts)
        rival = theirs.community_leiden("modularity" if modularity else "CPM", "weight", resolution)
        gaps.append(reported - quality(theirs, rival.membership, modularity, resolution))
    assert np.mean(gaps) >= 0


def test_kmeans_matches_scikit_learn():
    points = make_blobs(2000, 10, centers=8, cluster_std=4, random_state=0)[0].astype(np.float32)
    labels, inertia = _core.kmeans(points, 8)
    expected = KMeans(8, n_init=10, random_state=0).fit(points)
    assert inertia == pytest.approx(expected.inertia_, rel=1e-3)
    assert adjusted_rand_score(labels, expected.labels_) > 0.98


def test_kmeans_leaves_no_cluster_empty_among_equal_rows():
    points = np.repeat(np.eye(2, dtype=np.float32), 5, axis=0)
    assert set(_core.kmeans(points, 6)[0]) == set(range(6))


def test_the_mixture_matches_scikit_learn():
    points = make_blobs(2000, 4, centers=4, cluster_std=2, random_state=1)[0]
    points = (points @ np.random.default_rng(0).normal(size=(4, 4)) + 50).astype(np.float32)
    labels, log_likelihood = _core.mixture(points, 4)
    expected = GaussianMixture(4, covariance_type="tied", n_init=5, random_state=0)
    expected.fit(points.astype(float))
    assert log_likelihood == pytest.approx(expected.score(points.astype(float)), abs=0.01)
    assert adjusted_rand_score(labels, expected.predict(points)) > 0.97
