"""What a cell or a sample lacks is missing there, and one absurd cell harms no other."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score
from tissues import Steps, stripes

import parcella as pc

METHODS = pytest.mark.parametrize("method", [pc.tl.partition, pc.tl.scgp])


def counts(seed, **options):
    return stripes(seed=seed, n_side=28, n_genes=100, **options)


def intensities(seed, **options):
    adata = stripes(seed=seed, n_side=28, n_genes=24, **options)
    adata.X = 30 * (adata.X + np.random.default_rng(seed).gamma(4, 0.5, adata.shape)).astype("f4")
    return adata


def logarithms(seed):
    adata = intensities(seed)
    adata.X = np.log(adata.X)
    return adata


def joined(*parts):
    return ad.concat(dict(zip("abc", parts, strict=False)), label="sample", index_unique="-")


def accuracy(adata):
    return adjusted_rand_score(adata.obs["truth"], adata.obs["domain"].cat.codes)


def share_right(adata):
    return (adata.obs["domain"].astype(str) == adata.obs["truth"].astype(str)).mean()


@METHODS
@pytest.mark.parametrize("make", [intensities, logarithms, counts])
@pytest.mark.parametrize("filler", [0, np.nan])
def test_features_that_one_sample_lacks_do_not_set_it_apart(method, make, filler):
    adata = joined(make(0), make(1), make(2))
    adata.X[(adata.obs["sample"] == "b").to_numpy(), : adata.n_vars // 8] = filler
    with pytest.warns(UserWarning, match=r"g0, g1.*in 1 sample \(b\)"):
        method(adata, n_domains=4)
    assert accuracy(adata) > 0.9


def test_an_outer_join_gives_the_features_of_an_inner_one():
    parts = {"a": counts(0)[:, :80], "b": counts(1)[:, 20:]}
    outer, inner = (
        ad.concat(parts, label="sample", index_unique="-", join=join, fill_value=0)
        for join in ("outer", "inner")
    )
    outer = outer[:, sorted(outer.var_names, key=lambda name: int(name[1:]))].copy()
    outer.X = sparse.csr_matrix(outer.X)
    np.testing.assert_allclose(Steps(outer).features(), Steps(inner).features(), atol=1e-3)


def test_a_failed_stain_is_predicted_from_the_markers_that_go_with_it():
    adata = joined(intensities(0), intensities(1))
    adata.X[:, 1] = adata.X[:, 0] * np.random.default_rng(0).lognormal(0, 0.05, adata.n_obs)
    whole = Steps(adata).features()[784:, 0]
    adata.X[784:, 0] = 0
    assert np.corrcoef(whole, Steps(adata).features()[784:, 0])[0, 1] > 0.95


def with_exclusive_genes(seed, has_second):
    """Two domains that differ only in genes which the first never expresses."""
    adata = counts(seed, regions=[0, 0])
    is_second = (adata.obsm["spatial"][:, 0] > 400) & has_second
    adata.X[~is_second, :20] = 0
    adata.obs["truth"] = pd.Categorical(np.where(is_second, "second", "first"))
    return adata


@pytest.mark.filterwarnings("error")
def test_genes_of_a_domain_that_a_sample_lacks_are_absent_and_not_missing():
    both, one = with_exclusive_genes(0, True), with_exclusive_genes(1, False)
    assert accuracy(pc.tl.partition(joined(both, one), n_domains=2, copy=True)) > 0.9
    assert share_right(pc.tl.extend(one, pc.tl.reference(both, "truth"), copy=True)) > 0.99


def test_genes_that_a_small_or_sparse_sample_happens_to_lack_are_kept():
    shallow = counts(1)
    shallow.X = np.random.default_rng(0).binomial(shallow.X.astype(int), 0.002).astype("f4")
    assert (shallow.X.sum(axis=0) == 0).any()
    assert Steps(joined(counts(0), shallow, counts(2)[:3])).choices["features_used"] == 100


@pytest.mark.parametrize("make", [intensities, counts])
@pytest.mark.parametrize("filler", [0, np.nan])
def test_a_query_with_constant_features_is_labelled_as_one_without_them(make, filler):
    reference, query = pc.tl.reference(make(0), "truth"), make(1)
    lost = query.n_vars // 3
    with pytest.warns(UserWarning, match="the query lacks"):
        expected = pc.tl.extend(query[:, lost:].copy(), reference, copy=True).obs["domain"]
    query.X[:, :lost] = filler
    with pytest.warns(UserWarning, match="not measured there"):
        pc.tl.extend(query, reference)
    assert (query.obs["domain"] == expected).mean() > 0.99
    assert share_right(query) > 0.95


@pytest.mark.parametrize("make", [intensities, logarithms, counts])
def test_cells_with_gaps_stay_unassigned_and_change_nothing_else(make):
    adata = make(0)
    spoilt = [3, 50, 400]
    expected = pc.tl.partition(adata[np.delete(np.arange(784), spoilt)], n_domains=4, copy=True)
    adata.X[spoilt, [0, 5, 5]] = np.nan, np.nan, np.inf
    with pytest.warns(UserWarning, match="3 of 784 cells lack a number.*'c3'"):
        pc.tl.partition(adata, n_domains=4)
    pd.testing.assert_series_equal(adata.obs["domain"].dropna(), expected.obs["domain"])


def test_every_output_bears_gaps(cli, tmp_path):
    adata = joined(intensities(0), intensities(1))
    adata.X[:784, 0] = adata.X[::50, 1] = adata.X[:, 2] = adata.X[::7, 3] = np.nan
    adata.write_h5ad(tmp_path / "in.h5ad")
    cli("partition", tmp_path / "in.h5ad", "-o", tmp_path / "out", "-k", 4, "--exclude", "g3")
    cli("describe", tmp_path / "out")
    result = ad.read_h5ad(tmp_path / "out/result.h5ad")
    np.testing.assert_array_equal(result.X, adata.X)
    np.testing.assert_array_equal(result.obs["domain"].isna(), np.isnan(adata.X[:, 1]))
    markers = pd.read_csv(tmp_path / "out/markers.csv", dtype={"domain": str})
    for row in markers.query("feature in ['g0', 'g3']").itertuples():
        values = result.to_df()[row.feature][result.obs["domain"].notna()].dropna()
        inside = result.obs["domain"][values.index] == row.domain
        test = stats.mannwhitneyu(values[inside], values[~inside], use_continuity=False)
        assert row.mean_in == pytest.approx(values[inside].mean(), rel=1e-4)
        assert row.p_value == pytest.approx(test.pvalue, rel=1e-3, abs=1e-30)
    assert markers.query("feature == 'g2'")["p_value"].isna().all()


@pytest.mark.filterwarnings("ignore:1 of 784 cells have values far beyond")
@pytest.mark.parametrize("make", [intensities, logarithms, counts])
@pytest.mark.parametrize(("value", "columns"), [(1e9, slice(None)), (1e9, 2), (1e6, slice(None))])
def test_one_absurd_cell_harms_no_other(make, value, columns):
    adata, clean = make(1), make(0)
    adata.X[5, columns] = value
    assert accuracy(pc.tl.scgp(adata, n_domains=4, copy=True)) > 0.9
    assert share_right(pc.tl.extend(adata, pc.tl.reference(clean, "truth"), copy=True)) > 0.95
    assert share_right(pc.tl.extend(clean, pc.tl.reference(adata, "truth"), copy=True)) > 0.95
