"""The choice of domains without k, and the tree around it."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from test_partition import accuracy, best_f1, embedded, notes, partitioned

import parcella as pc


def cut(adata, level):
    """One level of the tree, by the recipe in the manual."""
    labels = adata.obs["domain_fine"].astype(str)
    tree = notes(adata)["tree"]
    for join in tree[tree["level"] >= level].itertuples():
        labels = labels.replace([join.first, join.second], join.joined)
    return labels


def halves(cells, rng, contrast=3.0, width=10):
    positions = rng.random((cells, 2))
    truth = (positions[:, 0] * 2).astype(int)
    return positions, truth, rng.normal(size=(cells, width)) + contrast * np.eye(width)[truth]


@pytest.fixture(scope="module")
def tissue():
    return pc.simulate(n_samples=2, n_cells=1500, n_domains=6)


@pytest.fixture(scope="module")
def result(tissue):
    return partitioned(tissue)


def test_every_level_is_a_cut_of_the_table(result):
    obs, leaves = result.obs, result.obs["domain_fine"].nunique()
    assert 2 <= obs["domain_coarse"].nunique() <= 3
    assert (obs["domain"].nunique(), leaves) == (6, 12)
    assert notes(result)["tree"]["level"].tolist() == list(range(leaves - 1, 0, -1))
    assert [cut(result, level).nunique() for level in range(1, 13)] == list(range(1, 13))
    for column in ("domain_coarse", "domain", "domain_fine"):
        assert cut(result, obs[column].nunique()).tolist() == obs[column].tolist()
    assert obs["domain_fine"].str.rstrip("abcdefghijkl").tolist() == obs["domain"].tolist()


def test_giving_the_chosen_count_changes_nothing(tissue, result):
    given = partitioned(tissue, 6).obs
    for column in ("domain", "domain_fine", "confidence"):
        assert given[column].equals(result.obs[column])


def test_several_counts_are_cuts_of_one_tree(tissue):
    found = partitioned(tissue, [3, 9])
    assert adjusted_rand_score(cut(found, 9), found.obs["domain_k9"]) == 1


def test_the_evidence_tells_a_planted_domain_from_a_spare_one(tissue, result):
    planted = notes(result)["domain_evidence"]
    assert planted["domain"].tolist() == result.obs["domain"].cat.categories.tolist()
    assert planted["stability"].between(0.8, 1).all()
    assert planted["separation"].min() > 5
    assert notes(partitioned(tissue, 10))["domain_evidence"]["stability"].min() < 0.6


def test_more_domains_than_the_first_mixtures_have_are_found():
    found = partitioned(
        pc.simulate(n_samples=1, n_cells=5000, n_domains=30, n_patches=1, n_features=100)
    )
    assert abs(found.obs["domain"].nunique() - 30) <= 3
    assert accuracy(found) > 0.85


def test_a_count_near_the_limit_is_not_chosen_in_silence():
    rng = np.random.default_rng(0)
    positions = np.indices((77, 77)).reshape(2, -1).T.astype(float)
    truth = (positions // 7 @ [11, 1]).astype(int)
    values = rng.normal(size=(len(truth), 16)) + 3 * rng.normal(size=(121, 16))[truth]
    with pytest.warns(UserWarning, match="at most 100 are chosen"):
        partitioned(embedded(values, positions, truth), use_rep="X_pca")


@pytest.mark.parametrize("sketch_size", [30_000, 4000])
def test_a_small_clear_structure_is_a_domain(sketch_size):
    positions, truth, values = halves(16_000, np.random.default_rng(0))
    truth[np.hypot(*(positions - 0.25).T) < 0.04] = 2  # 0.5% of the cells.
    values[truth == 2, 2] += 4
    found = partitioned(
        embedded(values, positions, truth), use_rep="X_pca", sketch_size=sketch_size
    )
    assert found.obs["domain"].nunique() == 3
    assert best_f1(truth, found.obs["domain"].to_numpy(), 2) > 0.8


def test_neither_a_rim_nor_one_extreme_cell_is_a_domain():
    positions, truth, values = halves(4000, np.random.default_rng(0), contrast=10)
    values[0, 5] = 300
    found = partitioned(embedded(values, positions, truth), use_rep="X_pca")
    assert found.obs["domain"].nunique() == 2
    assert accuracy(found) > 0.95


def test_within_leaves_a_uniform_domain_whole(result):
    found = partitioned(result, within="1")
    assert found.obs["domain"].equals(result.obs["domain"])


def test_within_leaves_an_even_gradient_whole():
    rng = np.random.default_rng(0)
    positions = rng.random((2000, 2))
    values = rng.normal(size=(2000, 10)) + 4 * positions[:, :1] * np.eye(10)[0]
    adata = embedded(values, positions, pd.Categorical(["layer"] * 2000))
    found = partitioned(adata, within="layer", within_key="truth", use_rep="X_pca")
    assert set(found.obs["domain"]) == {"layer"}


def test_within_finds_the_parts_of_a_mixed_domain(tissue):
    adata = tissue.copy()
    inside = adata.obs["truth"].isin(["region_1", "region_2", "region_3"])
    adata.obs["domain"] = pd.Categorical(np.where(inside, "cortex", "rest"))
    found = partitioned(adata, within="cortex")
    assert set(found.obs["domain"]) == {"cortex.1", "cortex.2", "cortex.3", "rest"}
    assert cut(found, 3).tolist() == found.obs["domain"].tolist()
    assert accuracy(found[inside]) > 0.85


def test_the_kidney_gets_its_structures_without_settings(shared_data):
    obs = partitioned(ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")).obs
    assert 5 <= obs["domain"].nunique() <= 7
    obs = obs.dropna(subset="scgp_published")
    assert best_f1(obs["scgp_published"].astype(int), obs["domain"], 3) > 0.85
