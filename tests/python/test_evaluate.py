import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import grid_graph, interpret, lattice, tissue
from sklearn import metrics

import parcella as pc

ORACLES = {
    "ari": metrics.adjusted_rand_score,
    "rand_index": metrics.rand_score,
    "nmi": metrics.normalized_mutual_info_score,
    "ami": metrics.adjusted_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
    "homogeneity": metrics.homogeneity_score,
    "completeness": metrics.completeness_score,
    "v_measure": metrics.v_measure_score,
}


def assert_agrees(row, truth, domains):
    for name, oracle in ORACLES.items():
        assert row[name] == pytest.approx(oracle(truth, domains), abs=1e-8), name


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=30))
def test_small_labellings_agree_with_scikit_learn(pairs):
    truth, domains = np.array(pairs).T
    adata = tissue(lattice(len(pairs), 1), domains, truth=truth)
    assert_agrees(pc.tl.evaluate(adata, truth="truth").iloc[-1], truth, domains)


@pytest.fixture(scope="module")
def cohort():
    """Noisy labels, some cells without a domain, and a sample without a truth."""
    adata = pc.simulate(n_samples=3, n_features=1, imbalance=5)
    random = np.random.default_rng(0)
    codes = adata.obs["truth"].cat.codes.to_numpy()
    codes = np.where(random.random(len(codes)) < 0.3, random.integers(-1, 7, len(codes)), codes)
    adata.obs["domain"] = pd.Categorical.from_codes(codes, list("abcdefg"))
    unknown = (adata.obs["sample"] == "sample_3") | (random.random(len(codes)) < 0.1)
    adata.obs["truth"] = adata.obs["truth"].mask(unknown)
    return adata


def test_scores_per_sample_and_overall(cohort):
    scores = pc.tl.evaluate(cohort, truth="truth")
    assert scores["scope"].to_list() == ["sample"] * 3 + ["mean", "overall"]
    known = cohort.obs.dropna(subset="truth")
    for row, cells in [(1, known[known["sample"] == "sample_2"]), (4, known)]:
        assert_agrees(scores.iloc[row], cells["truth"].cat.codes, cells["domain"].cat.codes)
        assert scores["n_cells"][row] == len(cells)
    assert np.isnan(scores["ari"][2])
    assert scores["ari"][3] == pytest.approx(scores["ari"][:2].mean())


def test_each_class_gets_its_best_domain(cohort):
    classes = pc.tl.evaluate(cohort, truth="truth", per_class=True).query("scope == 'overall'")
    known = cohort.obs.dropna(subset="truth")
    assert len(classes) == 5
    for _, row in classes.iterrows():
        inside = known["truth"] == row["class"]
        scores = {name: metrics.f1_score(inside, known["domain"] == name) for name in "abcdefg"}
        assert row["best_domain"] == max(scores, key=scores.get)
        assert row["f1"] == pytest.approx(max(scores.values()))
        found = known["domain"] == row["best_domain"]
        assert row["recall"] == pytest.approx(metrics.recall_score(inside, found))


def test_morans_i_agrees_with_scanpy(monkeypatch):
    interpret(monkeypatch, "scanpy.metrics._morans_i")
    points = lattice(25, 20)
    random = np.random.default_rng(0)
    values = (points + random.normal(0, 3, points.shape)).astype(np.float32)
    domains = np.digitize(values[:, 0], [5, 15])
    adata = tissue(points, domains, values, truth=domains)
    columns = np.vstack([domains == np.arange(3)[:, None], values.T]).astype(float)
    expected = sc.metrics.morans_i(grid_graph(points), columns)
    assert pc.tl.overview(adata)["morans_i"].to_list() == pytest.approx(expected[:3])
    assert pc.tl.autocorrelation(adata)["morans_i"].to_list() == pytest.approx(expected[3:])
    scores = pc.tl.evaluate(adata, truth="truth")
    assert scores["morans_i"].to_list() == pytest.approx([expected[:3].mean()] * 3)


def test_a_missing_or_empty_truth_is_named():
    adata = tissue(lattice(3, 3), [0] * 9, empty=np.nan)
    with pytest.raises(KeyError, match="'layer'"):
        pc.tl.evaluate(adata, truth="layer")
    with pytest.raises(ValueError, match="empty"):
        pc.tl.evaluate(adata, truth="empty")
