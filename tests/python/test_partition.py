"""The default method on tissues whose domains are known."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, roc_auc_score, silhouette_score

import parcella as pc


def partitioned(adata, n_domains=None, **options):
    return pc.tl.partition(adata, n_domains=n_domains, copy=True, **options)


def accuracy(adata, key="domain"):
    return adjusted_rand_score(adata.obs["truth"], adata.obs[key].cat.codes)


def best_f1(truth, found, label):
    table = pd.crosstab(truth, found)
    return (2 * table.loc[label] / (table.loc[label].sum() + table.sum())).max()


def notes(adata):
    return adata.uns["parcella"]["domain"]


def embedded(values, positions, truth):
    obs = pd.DataFrame({"truth": truth}, index=np.arange(len(truth)).astype(str))
    return ad.AnnData(obs=obs, obsm={"spatial": positions, "X_pca": values.astype("f4")})


@pytest.fixture(scope="module")
def tissue():
    return pc.simulate(n_samples=2, n_cells=1200, n_domains=4)


@pytest.fixture(scope="module")
def result(tissue):
    return partitioned(tissue, 4, levels=[2, 3])


@pytest.mark.parametrize(
    "settings",
    [
        {"values": "counts", "layout": "hexagonal", "pattern": "rings"},
        {"layout": "square", "pattern": "layers"},
        {"imbalance": 15},
        {"layout": "volume", "pattern": "layers", "n_cells": 4000},
    ],
    ids=str,
)
def test_planted_domains_are_found(settings):
    adata = pc.simulate(**{"n_samples": 1, "n_cells": 2000, "n_domains": 4, **settings})
    assert accuracy(partitioned(adata, 4)) > 0.75


def test_thin_layers_survive():
    adata = partitioned(pc.simulate(n_samples=1, n_cells=5000, pattern="thin-layers"), 5)
    thin = adata.obs["truth"].value_counts().index[-2:]
    assert min(best_f1(adata.obs["truth"], adata.obs["domain"], layer) for layer in thin) > 0.8


def test_each_count_is_exact(tissue):
    counts = [4, 1, 2, 3, *range(5, 16)]
    found = partitioned(tissue[:800], counts).obs
    assert [found[f"domain_k{count}"].nunique() for count in counts] == counts
    assert found["domain"].equals(found["domain_k4"])


@pytest.mark.parametrize(("cells", "count"), [(2, 2), (7, 7), (40, 12), (40, None)])
@pytest.mark.parametrize("width", [1, 3])
def test_tiny_or_featureless_tissues_still_get_exact_counts(cells, count, width):
    positions = np.random.default_rng(0).random((cells, 2))
    adata = embedded(np.ones((cells, width)), positions, np.zeros(cells))
    found = partitioned(adata, count, use_rep="X_pca").obs
    assert found["domain"].nunique() == (count or 1)
    assert found["confidence"].between(0, 1).all()


@pytest.mark.parametrize("regions", [1, 3, 8])
@pytest.mark.parametrize("values", ["intensities", "counts"])
def test_the_number_of_domains_is_chosen(regions, values):
    adata = partitioned(pc.simulate(n_samples=2, n_cells=1500, n_domains=regions, values=values))
    assert adata.obs["domain"].nunique() == regions
    evidence = notes(adata)["k_evidence"].set_index("k")
    assert evidence.index[evidence["chosen"] == 1].tolist() == [regions]
    if regions > 1:
        is_worthwhile = evidence["gain"] > evidence["gain_needed"]
        assert is_worthwhile.loc[regions : regions + 1].tolist() == [True, False]


def test_errors_lie_where_confidence_is_low(result):
    obs = result.obs
    meaning = pd.crosstab(obs["domain"], obs["truth"]).idxmax(axis=1).to_dict()
    is_right = obs["domain"].astype(str).map(meaning) == obs["truth"].astype(str)
    assert roc_auc_score(is_right, obs["confidence"]) > 0.8


def test_probabilities_agree_with_the_domains_and_the_confidence(result):
    probabilities = result.obsm["partition_probabilities"]
    assert probabilities.shape == (result.n_obs, 4)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), result.obs["domain"].cat.codes)
    np.testing.assert_allclose(probabilities.max(axis=1), result.obs["confidence"])


def test_the_embedding_separates_the_planted_domains(result):
    assert silhouette_score(result.obsm["X_partition"], result.obs["truth"]) > 0.4


def test_threads_row_order_and_units_change_nothing(tissue, result):
    moved = tissue[np.random.default_rng(1).permutation(tissue.n_obs)].copy()
    moved.obsm["spatial"] = moved.obsm["spatial"] / 1024
    for threads in (1, 5):
        again = partitioned(moved, 4, n_threads=threads).obs.loc[result.obs_names]
        assert again["domain"].equals(result.obs["domain"])
        assert again["confidence"].equals(result.obs["confidence"])


def test_levels_are_nested_and_follow_the_table(result):
    obs = result.obs
    for fine, coarse, count in [("domain", 3, 3), ("domain_level3", 2, 2)]:
        groups = obs.groupby(fine, observed=True)[f"domain_level{coarse}"]
        assert (groups.nunique() == 1).all()
        assert groups.first().nunique() == count
    merge = notes(result)["hierarchy"].set_index("level").loc[3]
    joined = obs["domain"].isin([merge["first"], merge["second"]])
    assert set(obs["domain_level3"][joined]) == {f"{merge['first']}+{merge['second']}"}


def test_the_hierarchy_joins_like_domains_first():
    rng = np.random.default_rng(0)
    positions = rng.random((2400, 2))
    stripe = (positions[:, 0] * 4).astype(int)
    values = rng.normal(size=(2400, 6))
    values[:, 0] += 5 * (stripe % 2)
    values[np.arange(2400), 1 + stripe] += 2
    found = partitioned(embedded(values, positions, stripe % 2), 4, levels=2, use_rep="X_pca")
    assert accuracy(found, "domain_level2") > 0.9


def test_within_divides_one_domain_and_keeps_the_rest(tissue):
    adata = tissue.copy()
    parts = ["region_1", "region_2"]
    inside = adata.obs["truth"].isin(parts)
    adata.obs["domain"] = pd.Categorical(np.where(inside, "cortex", adata.obs["truth"]))
    adata.obs["confidence"] = 0.25
    found = partitioned(adata, 2, within="cortex")
    assert set(found.obs["domain"][inside]) == {"cortex.1", "cortex.2"}
    assert accuracy(found[inside]) > 0.85
    assert found.obs["domain"][~inside].tolist() == adata.obs["domain"][~inside].tolist()
    assert (found.obs["confidence"][~inside] == 0.25).all()
    likeliest = found.obsm["partition_probabilities"].argmax(axis=1)
    np.testing.assert_array_equal(likeliest, found.obs["domain"].cat.codes)


def test_a_modality_counts_by_its_weight():
    rng = np.random.default_rng(0)
    positions = rng.random((1500, 2))
    right, top = (positions > 0.5).T
    adata = embedded(rng.normal(size=(1500, 8)) + right[:, None], positions, right)
    adata.obsm["X_he"] = 1000 * (rng.normal(size=(1500, 70)) + 0.5 * top[:, None])
    for weight, count, truth in [(1, 4, 2 * right + top), (1e-4, 2, right), (1e4, 2, top)]:
        found = partitioned(adata, count, use_rep="X_pca", modalities={"X_he": weight})
        assert adjusted_rand_score(truth, found.obs["domain"]) > 0.85


def test_marker_lists_name_the_domains(tissue):
    means = np.log1p(tissue.to_df()).groupby(tissue.obs["truth"], observed=True).mean()
    contrast = means - means.mean()
    lists = {name: contrast.loc[name].nlargest(3).index.str.upper() for name in means.index}
    with pytest.warns(UserWarning, match="absent_gene"):
        found = partitioned(tissue, 4, marker_lists={**lists, "other": "absent_gene"})
    assert (found.obs["domain"].astype(str) == found.obs["truth"].astype(str)).mean() > 0.9
    assert len(notes(found)["marker_scores"]) == 16

    twins = partitioned(tissue, 6, marker_lists=lists).obs["domain"].cat.categories
    assert len(set(twins)) == 6
    assert any(name.count("_") == 2 for name in twins)


def test_a_sketch_keeps_a_rare_domain():
    rng = np.random.default_rng(0)
    positions = rng.random((30_000, 2))
    truth = (positions[:, 0] * 2).astype(int)
    truth[np.hypot(*(positions - 0.25).T) < 0.03] = 2  # 0.3% of the cells: 3 of 1,000 at random.
    values = rng.normal(size=(30_000, 10)) + np.array([2, 2, 4])[truth, None] * np.eye(10)[truth]
    found = partitioned(embedded(values, positions, truth), 3, use_rep="X_pca", sketch_size=1000)
    assert notes(found)["choices"]["sketch_size"] <= 1000
    assert best_f1(truth, found.obs["domain"].to_numpy(), 2) > 0.7
    assert accuracy(found) > 0.95


def test_faint_bins_are_pooled():
    rng = np.random.default_rng(0)
    positions = np.indices((150, 150)).reshape(2, -1).T.astype(float)
    truth = (positions[:, 0] // 50).astype(int)
    values = rng.normal(size=(len(truth), 8)) + 0.3 * np.eye(8)[truth]
    found = partitioned(embedded(values, positions, truth), 3, use_rep="X_pca")
    assert notes(found)["choices"]["cells_per_pool"] > 4
    assert accuracy(found) > 0.85


def test_cell_types_alone_give_domains(tissue):
    assert accuracy(partitioned(tissue, 4, use_rep="cell_type")) > 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_domains": 0}, "`n_domains` is 0"),
        ({"n_domains": 101}, "at most 100"),
        ({"n_domains": 3, "levels": 4}, "from 1 to the number of domains"),
        ({"sketch_size": 5}, "1000 or more"),
        ({"within": "region_9", "within_key": "truth"}, "give one of region_1"),
        ({"modalities": {"spatial": -1}}, "above 0"),
        ({"modalities": {"gaps": 1}}, "missing or infinite"),
        ({"marker_lists": {"tumour": ["KRT8"]}}, "none of the markers"),
    ],
)
def test_bad_settings_are_refused(tissue, options, message):
    adata = tissue.copy()
    adata.obsm["gaps"] = np.full((adata.n_obs, 2), np.nan)
    with pytest.raises(ValueError, match=message):
        pc.tl.partition(adata, **options)


def test_small_structures_of_the_kidney_survive(shared_data):
    obs = partitioned(ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad"), 5).obs
    obs = obs.dropna(subset="scgp_published")
    published = obs["scgp_published"].astype(int)
    glomerulus, vessel = (best_f1(published, obs["domain"], label) for label in (3, 4))
    assert glomerulus > 0.85
    assert vessel > 0.6
