import anndata as ad
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay, cKDTree
from sklearn.neighbors import NearestNeighbors
from tissues import Steps, adjacency, edge_set, make_adata, scattered, stripes

from parcella import _core


def at(positions, **obs):
    values = np.random.default_rng(0).poisson(5, (len(positions), 8)) + 1.0
    return make_adata(values, positions, **obs)


def scipy_edges(points):
    corners = Delaunay(points).simplices
    return edge_set(np.vstack([corners[:, [0, 1]], corners[:, [1, 2]], corners[:, [0, 2]]]))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), n=st.integers(3, 600), power=st.integers(-4, 7))
def test_delaunay_matches_scipy(seed, n, power):
    points = np.random.default_rng(seed).normal(size=(n, 2)) * 10.0**power
    assert edge_set(_core.delaunay_edges(points)) == scipy_edges(points)


def test_cells_keep_delaunay_edges_up_to_three_medians():
    points = np.random.default_rng(1).normal(size=(800, 2))
    pairs = np.array(sorted(scipy_edges(points)))
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    assert Steps(at(points)).spatial_edges() == edge_set(pairs[lengths <= 3 * np.median(lengths)])
    limited = Steps(at(points), max_edge=20, um_per_unit=100)
    assert limited.spatial_edges() == edge_set(pairs[lengths <= 0.2])


@pytest.mark.parametrize(("layout", "shear"), [("square", 0), ("hexagonal", 0.5)])
def test_grids_join_the_first_ring_despite_holes_rotation_and_jitter(layout, shear):
    rng = np.random.default_rng(2)
    row, column = np.divmod(np.flatnonzero(rng.random(900) < 0.95), 30)
    points = np.c_[column + shear * (row % 2), row * np.sqrt(1 - shear**2)]
    expected = edge_set(cKDTree(points).query_pairs(1.01, output_type="ndarray"))
    turn = np.array([[np.cos(0.3), np.sin(0.3)], [-np.sin(0.3), np.cos(0.3)]])
    steps = Steps(at((points + rng.normal(0, 0.01, points.shape)) @ turn * 137))
    assert steps.choices["layouts"] == [layout]
    assert steps.spatial_edges() == expected


def test_a_volume_joins_the_six_nearest():
    points = np.random.default_rng(3).random((500, 3))
    nearest = cKDTree(points).query(points, 7)[1][:, 1:]
    expected = edge_set(np.c_[np.repeat(np.arange(500), 6), nearest.ravel()])
    assert Steps(at(points)).spatial_edges() == expected


def test_a_constant_z_is_a_plane():
    points = scattered(15, np.random.default_rng(4))
    raised = np.c_[points, np.full(len(points), 7.0)]
    assert Steps(at(raised)).spatial_edges() == Steps(at(points)).spatial_edges()


def test_no_edge_crosses_a_gap_or_joins_two_samples():
    points = scattered(20, np.random.default_rng(5))
    apart = at(np.vstack([points, points + np.array([1400, 0])]))
    stacked = at(np.vstack([points, points + 1]), sample=np.repeat(["a", "b"], 400))
    for adata in (apart, stacked):
        edges = Steps(adata).spatial_edges()
        assert len(edges) > 2000
        assert all((a < 400) == (b < 400) for a, b in edges)


def test_cells_at_one_position_share_its_neighbours():
    points = scattered(10, np.random.default_rng(6))
    edges = Steps(at(np.vstack([points, points[55]]))).spatial_edges()
    neighbors = [{a + b - cell for a, b in edges if cell in (a, b)} for cell in (55, 100)]
    assert neighbors[0] - {100} == neighbors[1] - {55}
    assert (55, 100) in edges


@settings(max_examples=25, derandomize=True, deadline=None)
@given(n=st.integers(2, 1500), width=st.integers(1, 60), count=st.integers(1, 20))
def test_few_cells_get_their_exact_feature_neighbours(n, width, count):
    points = np.random.default_rng(n).normal(3, 1, (n, width)).astype(np.float32)
    expected = cKDTree(points).query(points, min(count, n - 1) + 1)[0][:, 1:]
    indices, distances = _core.feature_neighbors(points, count, 0)
    np.testing.assert_allclose(distances, expected, atol=3e-3)
    assert (indices != np.arange(n)[:, None]).all()


def test_neighbour_recall_on_real_cells(shared_data):
    features = Steps(ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")).features()
    found = _core.feature_neighbors(features, 4, 0)[0][::20]
    exact = NearestNeighbors(n_neighbors=5).fit(features).kneighbors(features[::20])[1][:, 1:]
    assert (found[:, :, None] == exact[:, None, :]).any(axis=1).mean() >= 0.95


def test_many_equal_cells_still_get_distinct_neighbours():
    points = np.random.default_rng(7).integers(0, 2, (15_000, 3)).astype(np.float32)
    indices, distances = _core.feature_neighbors(points, 3, 0)
    assert (distances == 0).all()
    rows = np.sort(np.c_[np.arange(len(points)), indices], axis=1)
    assert (np.diff(rows, axis=1) > 0).all()


def test_weights_are_inverse_distances_over_their_median_capped_at_three():
    adata = stripes(n_side=20)
    adata.X[1] = adata.X[0]
    tissue = Steps(adata).tissue
    features = tissue.features()
    nearest = cKDTree(features).query(features, 3)[1]
    pairs = np.c_[np.repeat(np.arange(400), 3), nearest.ravel()]
    similar = edge_set(pairs[pairs[:, 0] != pairs[:, 1]])
    graph = adjacency(tissue.scgp_graph(2, 0)).tocoo()
    expected_edges = similar | edge_set(tissue.spatial_graph().edges())
    assert len(edge_set(np.c_[graph.row, graph.col]) ^ expected_edges) <= 4  # Ties of the twins.
    weights = 1 / np.linalg.norm(features[graph.row] - features[graph.col], axis=1).clip(1e-9)
    np.testing.assert_allclose(graph.data, (weights / np.median(weights)).clip(max=3), rtol=2e-3)
    assert graph.data.max() == pytest.approx(3)
