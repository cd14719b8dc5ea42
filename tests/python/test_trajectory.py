import numpy as np
import pytest
import scanpy as sc
from labelled import lattice, tissue
from scipy import stats
from scipy.spatial import KDTree

import parcella as pc


def branching():
    """Cells along a stem that forks, in an embedding of 5 dimensions."""
    random = np.random.default_rng(0)
    time = random.uniform(0, 3, 600)
    side = random.choice([-1, 1], 600) * np.maximum(time - 1.5, 0)
    domains = np.select([time < 0.8, time < 2, side < 0], ["start", "fork", "left"], "right")
    adata = tissue(lattice(30, 20), domains)
    embedding = np.c_[time, side, np.zeros((600, 3))] + random.normal(0, 0.15, (600, 5))
    adata.obsm["X_path"] = embedding.astype(np.float32)
    return adata, time


def test_paga_and_pseudotime_agree_with_scanpy():
    adata, time = branching()
    root = int(time.argmin())
    paga, groups = pc.tl.trajectory(adata, use_rep="X_path", root_cell=str(root))
    sc.pp.neighbors(adata, use_rep="X_path", transformer="sklearn")
    # This transformer keeps one neighbour too many in the distances, which PAGA counts.
    distances = adata.obsp["distances"].toarray()
    distances[stats.rankdata(np.where(distances > 0, distances, np.inf), axis=1) > 14] = 0
    adata.obsp["distances"] = type(adata.obsp["distances"])(distances)
    sc.tl.paga(adata, "domain")
    pairs = np.triu_indices(4, 1)
    expected = adata.uns["paga"]
    np.testing.assert_allclose(paga["connectivity"], expected["connectivities"].toarray()[pairs])
    tree = expected["connectivities_tree"].toarray()
    assert paga["in_tree"].to_list() == ((tree + tree.T)[pairs] > 0).tolist()

    adata.uns["iroot"] = root
    sc.tl.diffmap(adata)
    sc.tl.dpt(adata)
    np.testing.assert_allclose(adata.obs["pseudotime"], adata.obs["dpt_pseudotime"], atol=2e-3)
    times = [group for _, group in adata.obs.groupby("domain", observed=True)["pseudotime"]]
    assert groups["f_score"].iloc[-1] == pytest.approx(stats.f_oneway(*times).statistic)
    against_rest = stats.f_oneway(times[0], np.concatenate(times[1:])).statistic
    assert groups["f_score"][0] == pytest.approx(against_rest)
    assert groups["deviation"][0] == pytest.approx(times[0].std())


def test_a_draw_estimates_the_edges_of_all_cells():
    random = np.random.default_rng(0)
    place = random.random((60_000, 2), np.float32)
    blurred = place[:, 0] + random.normal(0, 0.1, 60_000)
    adata = tissue(lattice(300, 200), np.digitize(blurred, [0.1, 0.9]))
    adata.obsm["X_place"] = place
    paga = pc.tl.trajectory(adata, use_rep="X_place", n_threads=1).paga
    assert paga.equals(pc.tl.trajectory(adata, use_rep="X_place", n_threads=4).paga)
    codes = adata.obs["domain"].cat.codes.to_numpy()
    nearest = KDTree(place).query(place, 15)[1][:, 1:]
    edges = np.bincount((3 * codes[:, None] + codes[nearest]).ravel(), minlength=9).reshape(3, 3)
    np.testing.assert_allclose(paga["n_edges"], (edges + edges.T)[np.triu_indices(3, 1)], rtol=0.05)


def test_a_root_domain_starts_at_its_far_end_and_islands_get_no_time():
    adata, time = branching()
    adata.obsm["X_path"][:30] += 50
    with pytest.warns(UserWarning, match="30 of 600 cells are not connected"):
        pc.tl.trajectory(adata, use_rep="X_path", root="start")
    found = adata.obs["pseudotime"].to_numpy()
    assert np.isnan(found[:30]).all()
    assert time[np.nanargmin(found)] < 0.3
    assert stats.spearmanr(found[30:], time[30:]).statistic > 0.9


def test_without_an_embedding_the_features_serve():
    adata = pc.simulate(n_samples=1, n_cells=500)
    paga, groups = pc.tl.trajectory(adata, key="truth")
    assert paga["in_tree"].sum() == 4
    assert groups.empty


def test_umap_is_scanpys_on_the_same_embedding(monkeypatch):
    # The layout itself is scanpy's to test, and compiling it would take most of this suite's time.
    adata, _ = branching()
    monkeypatch.setattr(sc.pp, "neighbors", lambda cells, **_: None)
    monkeypatch.setattr(sc.tl, "umap", lambda cells, **_: cells.obsm.update(X_umap=cells.X[:, :2]))
    pc.tl.umap(adata, use_rep="X_path")
    np.testing.assert_array_equal(adata.obsm["X_umap"], adata.obsm["X_path"][:, :2])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"root": "end"}, "the domains are: fork"),
        ({"root_cell": "x"}, "0 cells"),
        ({"root": "start", "root_cell": "1"}, "not both"),
        ({"n_neighbors": 1}, "2 to 200"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        pc.tl.trajectory(branching()[0], use_rep="X_path", **settings)


def test_the_pseudotime_of_many_cells_follows_the_path_for_all_of_them():
    random = np.random.default_rng(0)
    time = random.random(60_000)
    adata = tissue(lattice(300, 200), np.digitize(time, [0.1, 0.9]))
    arc = np.c_[np.cos(4 * time), np.sin(4 * time), np.zeros(60_000)]
    adata.obsm["X_arc"] = (arc + random.normal(0, 0.2, arc.shape)).astype(np.float32)
    root = int(time.argmin())
    pc.tl.trajectory(adata, use_rep="X_arc", root_cell=str(root))
    assert adata.obs["pseudotime"].iloc[root] == 0
    assert stats.spearmanr(adata.obs["pseudotime"], time).statistic > 0.95
