import itertools

import numpy as np
import pandas as pd
import pytest
from labelled import lattice, tissue
from scipy import stats

import parcella as pc


def study(groups, levels, donors=None):
    """A sample per entry, all of whose cells have that level of the one feature."""
    cells = 16
    obs = {"sample": np.arange(len(groups)), "group": groups}
    if donors is not None:
        obs["Patient ID"] = donors
    return tissue(
        np.tile(lattice(4, 4), (len(groups), 1)),
        ["a"] * (cells * len(groups)),
        np.repeat(levels, cells)[:, None].astype(np.float32),
        **{name: np.repeat(values, cells) for name, values in obs.items()},
    )


def outcome(adata, **settings):
    table = pc.tl.compare(adata, by="group", normalize="intensities", **settings)
    (row,) = table.query("family == 'expression'").itertuples()
    return row


def draw(count, tied, seed=0):
    values = np.random.default_rng(seed).normal(10, 1, count) + np.linspace(0, 2, count)
    return (values.round() if tied else values).astype(np.float32).astype(float)


def rising_pairs(*groups):
    pairs = itertools.combinations(groups, 2)
    return sum((np.sign(np.subtract.outer(b, a)) + 1).sum() / 2 for a, b in pairs)


def test_welch():
    values = draw(9, tied=False)
    a, b = values[:4], values[4:]
    row = outcome(study(["a"] * 4 + ["b"] * 5, values))
    expected = stats.ttest_ind(b, a, equal_var=False)
    assert (row.statistic, row.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    cohens_d = stats.ttest_ind(b, a).statistic * np.sqrt(1 / 4 + 1 / 5)
    assert row.effect == pytest.approx(cohens_d * (1 - 3 / 27))
    assert (row.n_a, row.n_b, row.difference) == pytest.approx((4, 5, b.mean() - a.mean()))


@pytest.mark.parametrize(
    ("sizes", "tied", "method"),
    [
        ((7, 20), False, "exact"),
        ((5, 6), True, stats.PermutationMethod()),
        ((40, 45), True, "asymptotic"),
    ],
)
def test_mann_whitney(sizes, tied, method):
    values = draw(sum(sizes), tied)
    row = outcome(study(np.repeat(["a", "b"], sizes), values), test="mann-whitney")
    expected = stats.mannwhitneyu(values[sizes[0] :], values[: sizes[0]], method=method)
    assert (row.statistic, row.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert row.effect == pytest.approx(2 * expected.statistic / np.prod(sizes) - 1)


@pytest.mark.parametrize(
    ("pairs", "tied", "method"),
    [(12, False, "exact"), (8, True, stats.PermutationMethod()), (70, True, "asymptotic")],
)
def test_donors_in_both_groups_are_paired(pairs, tied, method):
    values = draw(2 * pairs, tied)
    donors = np.r_[np.arange(pairs), np.arange(pairs)[::-1]]
    adata = study(np.repeat(["a", "b"], pairs), values, donors)
    a, b = values[:pairs], values[pairs:][::-1]
    expected = stats.wilcoxon(b, a, method=method).pvalue
    assert outcome(adata, test="wilcoxon").p_value == pytest.approx(expected)
    assert outcome(adata).p_value == pytest.approx(stats.ttest_rel(b, a).pvalue)
    assert outcome(adata, donor_key="sample").test == "Welch t"


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("sizes", [(3, 2, 3), (2, 2, 2, 2)])
def test_trend_agrees_with_every_permutation(sizes, tied):
    values = draw(sum(sizes), tied, seed=3)
    order = list("zxyw")[: len(sizes)]
    row = outcome(study(np.repeat(order, sizes), values), order=order)
    groups = np.split(values, np.cumsum(sizes)[:-1])
    expected = stats.permutation_test(groups, rising_pairs, n_resamples=np.inf)
    assert (row.statistic, row.p_value) == pytest.approx((expected.statistic, expected.pvalue))


def test_a_large_trend_agrees_with_kendalls_test():
    stages = np.repeat([0, 1, 2, 3], [20, 10, 15, 25])
    values = draw(70, tied=True)
    row = outcome(study(stages, values), order=[0, 1, 2, 3])
    assert row.effect == pytest.approx(stats.somersd(stages, values).statistic)
    # The two differ only in the correction for continuity.
    excess = row.statistic - row.statistic / (row.effect + 1)
    score = stats.norm.isf(stats.kendalltau(stages, values).pvalue / 2) * (excess - 0.5) / excess
    assert row.p_value == pytest.approx(2 * stats.norm.sf(score))


def test_a_donors_samples_are_one_replicate():
    values = draw(12, tied=False)
    row = outcome(study(np.repeat(["a", "b"], 6), values, np.arange(12) // 2))
    means = values.reshape(2, 3, 2).mean(axis=2)
    assert row.p_value == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)


def test_donors_in_one_group_only_are_left_out_of_pairs():
    values = draw(9, tied=False)
    adata = study(["a"] * 4 + ["b"] * 5, values, [0, 1, 2, 3, 0, 1, 2, 3, 4])
    with pytest.warns(UserWarning, match="left out 1 donor"):
        row = outcome(adata, test="t")
    assert row.p_value == pytest.approx(stats.ttest_rel(values[:4], values[4:8]).pvalue)


@pytest.mark.parametrize(
    ("groups", "donors", "settings", "reason"),
    [
        ("aaabb", None, {}, "too few replicates: 3 and 2"),
        ("aaabbb", [0, 0, 0, 1, 1, 1], {}, "too few replicates: 1 and 1"),
        ("abc", None, {"order": list("abc")}, "a trend needs 6"),
        ("aabbcc", [0, 1] * 3, {"order": list("abc"), "test": "trend"}, "independent groups"),
    ],
)
def test_no_p_value_without_replicates(groups, donors, settings, reason):
    with pytest.warns(UserWarning, match=reason):
        row = outcome(study(list(groups), draw(len(groups), tied=False), donors), **settings)
    assert np.isnan(row.p_value)
    assert np.isfinite(row.difference)
    assert reason in row.note


@pytest.fixture(scope="module")
def cohort():
    return pc.simulate(n_samples=10, n_cells=600, values="counts", effect=2, absent=True)


def test_values_are_shares_medians_and_pseudobulk(cohort):
    values = pc.tl.compare(cohort, by="condition", key="truth", per_replicate=True)
    values = values.set_index(["domain", "measure", "replicate"])["value"].sort_index()
    obs = cohort.obs
    shares = pd.crosstab(obs["sample"].astype(str), obs["truth"], normalize="index")
    assert values["region_5", "cell_share"].to_list() == pytest.approx(list(shares["region_5"]))
    whole = pc.tl.instances(cohort.copy(), key="truth").query("at_edge == 0")
    areas = whole.groupby(["domain", "sample"])["area"]
    assert values["region_2", "area"].to_list() == pytest.approx(list(areas.median()["region_2"]))
    bulk = cohort.to_df()[(obs["sample"] == "sample_3") & (obs["truth"] == "region_1")].sum()
    expected = np.log2(1 + 1e6 * bulk["gene_7"] / bulk.sum())
    assert values["region_1", "gene_7", "sample_3"] == pytest.approx(expected)


def test_the_planted_effects_are_found_and_little_else(cohort):
    table = pc.tl.compare(cohort, by="condition", key="truth")
    for _, family in table.dropna(subset="p_value").groupby("family"):
        expected = stats.false_discovery_control(family["p_value"])
        assert family["p_adjusted"].to_list() == pytest.approx(expected)
    rows = table.set_index(["domain", "measure"])
    for measure in ("cell_share", "area_share", "gene_1"):
        assert rows["p_value"]["region_1", measure] < 1e-3
        assert rows["effect"]["region_1", measure] > 2
    assert "too few replicates: 0 and 5" in rows["note"]["region_5", "gene_1"]
    assert (table.query("family == 'expression'")["p_value"] < 0.05).mean() < 0.1


def test_values_centred_per_sample_are_not_compared():
    adata = pc.simulate(n_cells=200)
    adata.X = adata.to_df().groupby(adata.obs["sample"], observed=True).transform(stats.zscore)
    with pytest.warns(UserWarning, match="centred within each sample"):
        table = pc.tl.compare(adata, by="condition", key="truth")
    assert set(table["family"]) == {"share", "instance"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"by": "cell_type"}, "must not vary within a sample"),
        ({"order": ["control", "sick"]}, "'sick', which no sample has"),
        ({"order": ["control"]}, "2 to 20 groups"),
        ({"order": ["control", "control"]}, "twice"),
        ({"test": "trend"}, "needs the order"),
        ({"test": "wilcoxon"}, "no donor is in two groups"),
    ],
)
def test_bad_designs_are_named(cohort, settings, cause):
    with pytest.raises(ValueError, match=cause):
        pc.tl.compare(cohort, key="truth", **{"by": "condition", **settings})


def test_groups_that_differ_only_in_case_must_be_meant():
    adata = study(list("aaaAAA"), draw(6, tied=False))
    with pytest.raises(ValueError, match="spell them alike"):
        outcome(adata)
    assert outcome(adata, order=["a", "A"]).n_replicates == 6


def test_five_pairs_can_be_significant_and_a_rank_test_says_that_it_cannot():
    before, after = [0.2, 0.22, 0.18, 0.25, 0.15], [0.8, 0.75, 0.82, 0.79, 0.78]
    adata = study(np.repeat(["a", "b"], 5), np.r_[before, after], np.tile(np.arange(5), 2))
    assert outcome(adata).p_value == pytest.approx(stats.ttest_rel(after, before).pvalue, 1e-3)
    with pytest.warns(UserWarning, match="cannot give a p-value below 0.0625"):
        assert "below 0.0625" in outcome(adata, test="wilcoxon").note


@pytest.mark.parametrize(
    ("columns", "replicates"),
    [
        ({"block": "ppqqrrssttuu"}, 6),
        ({"slide": "abccddeefggh", "block": "ppqqrrssttuu"}, 6),
        ({"block": "ppqqrrssttuu", "age": [1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]}, 6),
        ({"Mouse ID": "ppqqrrppqqrr"}, 6),
        ({"sex": "mmffmmffmmff"}, 12),
        ({"stage": "000000111222"}, 12),
        ({"case": "nnnnnnyyyyyy"}, 12),
    ],
)
def test_the_replicate_is_the_coarsest_unit_that_nests_the_samples(columns, replicates):
    adata = study(np.repeat(["a", "b"], 6), draw(12, tied=False))
    for name, values in columns.items():
        adata.obs[name] = np.repeat(list(values), 16)
    assert outcome(adata).n_replicates == replicates
