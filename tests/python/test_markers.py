import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from labelled import grid_graph, interpret, lattice, tissue
from scipy import sparse, stats

import parcella as pc


@pytest.fixture(scope="module")
def counts():
    return pc.simulate(n_samples=2, n_cells=1000, values="counts", n_features=80, depth=60)


def test_markers_agree_with_scanpy(counts, monkeypatch):
    interpret(monkeypatch, "scanpy.tools._rank_genes_groups")
    logged = counts.copy()
    logged.X = logged.X.toarray().astype(np.float64)
    sc.pp.normalize_total(logged)
    sc.pp.log1p(logged)
    logged.X = logged.X.astype(np.float32)  # Rounding would otherwise split equal shares.
    sc.tl.rank_genes_groups(logged, "truth", method="wilcoxon", tie_correct=True, pts=True)
    expected = sc.get.rank_genes_groups_df(logged, None).set_index(["group", "names"])
    for adata in (counts, logged):
        found = pc.tl.markers(adata, key="truth").set_index(["domain", "feature"])
        assert (found["score"].groupby("domain", observed=True).diff().dropna() <= 0).all()
        found = found.loc[expected.index]
        for ours, theirs in [
            ("score", "scores"),
            ("p_value", "pvals"),
            ("p_adjusted", "pvals_adj"),
            ("log2_fold_change", "logfoldchanges"),
            ("share_in", "pct_nz_group"),
            ("share_out", "pct_nz_reference"),
        ]:
            np.testing.assert_allclose(found[ours], expected[theirs], rtol=1e-4, atol=1e-5)


def test_storage_and_threads_do_not_matter():
    # Large enough to be transposed in several slabs.
    adata = pc.simulate(n_samples=1, n_cells=9000, n_features=300)
    dense = pc.tl.markers(adata, key="truth", n_threads=1)
    last = adata.to_df()["marker_300"].groupby(adata.obs["truth"], observed=True).mean()
    assert dense.query("feature == 'marker_300'")["mean_in"].to_list() == pytest.approx(list(last))
    adata.X = sparse.csc_matrix(adata.X)
    pd.testing.assert_frame_equal(pc.tl.markers(adata, key="truth", n_threads=8), dense)


@pytest.mark.parametrize("cells", [60, 900])
def test_negative_tied_and_constant_values(cells):
    random = np.random.default_rng(0)
    domains = random.choice(["a", "b", None], cells)
    values = np.c_[random.normal(size=(cells, 2)).round(), np.zeros(cells), np.ones(cells)]
    values[:, 0] += domains == "a"
    found = pc.tl.markers(tissue(lattice(cells, 1), domains, values), normalize="none")
    found = found.query("domain == 'a'").sort_values("feature")
    inside, outside = values[domains == "a", :2], values[domains == "b", :2]
    test = stats.mannwhitneyu(inside, outside, use_continuity=False, method="asymptotic")
    assert found["p_value"].to_list() == pytest.approx([*test.pvalue, 1, 1])
    assert found["auc"][:2].to_list() == pytest.approx(test.statistic / len(inside) / len(outside))
    scaled = stats.zscore(np.r_[inside, outside])[: len(inside)].mean(axis=0)
    assert found["mean_z"].to_list() == pytest.approx([*scaled, 0, 0])
    assert found["log2_fold_change"].isna().all()


def test_one_domain_has_nothing_to_be_tested_against():
    found = pc.tl.markers(pc.simulate(n_samples=1, n_domains=1, n_cells=50), key="truth")
    assert found["p_value"].isna().all()
    assert found["mean_in"].gt(0).all()


def test_repeated_feature_names_stay_apart():
    adata = pc.simulate(n_samples=1, n_cells=50, n_features=3)
    adata.var_names = ["a", "a", "b"]
    assert pc.tl.markers(adata, key="truth")["feature"].nunique() == 3


def test_enrichment_is_judged_within_samples(counts):
    found = pc.tl.enrichment(counts, key="truth").set_index(["domain", "cell_type"])
    mean = variance = 0
    for _, cells in counts.obs.groupby("sample", observed=True):
        sizes = (cells["cell_type"] == "type_6").sum(), (cells["truth"] == "region_2").sum()
        mean += stats.hypergeom.mean(len(cells), *sizes)
        variance += stats.hypergeom.var(len(cells), *sizes)
    observed = len(counts.obs.query("truth == 'region_2' and cell_type == 'type_6'"))
    row = found.loc["region_2", "type_6"]
    assert row["log2_enrichment"] == pytest.approx(np.log2(observed / mean))
    assert row["score"] == pytest.approx((observed - mean) / np.sqrt(variance))
    assert found["p_adjusted"].to_list() == pytest.approx(
        stats.false_discovery_control(found["p_value"])
    )


def test_borders_count_the_edges_between_domains():
    points = lattice(20, 20)
    domains = np.digitize(points[:, 0] + points[:, 1] // 3, [8, 16])
    one_hot = np.eye(3)[domains]
    edges = one_hot.T @ grid_graph(points) @ one_hot
    found = pc.tl.borders(tissue(points, domains))
    assert found["n_edges"].to_list() == edges[~np.eye(3, dtype=bool)].tolist()
    assert found["share"][:2].to_list() == [1, 0]
