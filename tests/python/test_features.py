import anndata as ad
import numpy as np
import pytest
import scanpy as sc
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from tissues import Steps, make_adata, scattered, stripes

import parcella as pc


def intensities(seed=0, regions=(0, 1, 2, 3)):
    adata = stripes(n_side=30, n_genes=20, seed=seed, regions=regions)
    noise = np.random.default_rng(seed).lognormal(0, 0.2, adata.shape)
    adata.X = (40 * (adata.X + 1) * noise).astype(np.float32)
    return adata


def logged(adata):
    adata = adata.copy()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    return adata


def scaled(adata):
    return sc.pp.scale(logged(adata), copy=True)


@pytest.mark.parametrize(
    ("n_genes", "depth", "n_top_genes"),
    [(40, 1, 2000), (400, 1, 2000), (900, 0.01, 2000), (600, 0.5, 300)],
    ids=["narrow", "dense", "very sparse", "selected genes"],
)
def test_components_of_counts_match_scanpy(n_genes, depth, n_top_genes):
    rng = np.random.default_rng(0)
    rates = np.exp(
        rng.normal(size=(900, 5)) * [1, 0.8, 0.6, 0.5, 0.4] @ rng.normal(0, 0.5, (5, n_genes))
    )
    counts = sparse.csr_matrix(
        rng.poisson(depth * rates * rng.lognormal(0, 1, n_genes)), dtype="f4"
    )
    adata = make_adata(counts, scattered(30, rng))
    found = Steps(adata, n_top_genes=n_top_genes, n_components=20).features()

    sc.pp.filter_genes(adata, min_cells=3)
    values = logged(adata).X.toarray().astype(float)
    values = values[:, np.argsort(-values.var(axis=0))[:n_top_genes]]
    expected = sc.pp.pca(values / np.sqrt(values.std(axis=0)), n_comps=20, svd_solver="arpack")
    np.testing.assert_allclose(found.std(axis=0), expected.std(axis=0), rtol=1e-3)
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose((found * signs)[:, :5], expected[:, :5], atol=2e-2)


def test_standardize_is_the_papers_normalisation_of_intensities():
    adata = ad.concat({"a": intensities(0), "b": intensities(1)}, label="sample", index_unique="-")
    adata.X[:900] *= 3
    expected = []
    for values in np.split(adata.X.astype(float), 2):
        values = np.arcsinh(values / (5 * np.quantile(values, 0.2, axis=0)))
        expected.append((values - values.mean(axis=0)) / values.std(axis=0))
    found = Steps(adata, batch_correction="standardize").features()
    np.testing.assert_allclose(found, np.vstack(expected), atol=1e-4)


def test_markers_that_are_mostly_zero_or_constant_stay_finite_in_any_unit():
    adata = intensities()
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.6] = 0
    adata.X[:, 0] = 7
    found = Steps(adata).features()
    assert np.isfinite(found).all()
    assert (found[:, 0] == 0).all()
    adata.X *= 1e-3
    np.testing.assert_allclose(Steps(adata, normalize="intensities").features(), found, atol=1e-3)


def compensated():
    adata = intensities()
    adata.X -= 60
    return adata


def one_hot():
    adata = stripes()
    return make_adata(np.eye(4)[adata.obs["truth"].cat.codes], adata.obsm["spatial"])


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (stripes, "counts"),
        (lambda: sc.pp.normalize_total(stripes(n_genes=300), copy=True, target_sum=1e4), "counts"),
        (intensities, "intensities"),
        (lambda: make_adata(intensities().X.round(), intensities().obsm["spatial"]), "intensities"),
        (compensated, "intensities"),
        (lambda: logged(stripes()), "none"),
        (lambda: scaled(stripes()), "none"),
        (one_hot, "cell-types"),
    ],
)
def test_the_kind_of_values_is_told_apart(make, kind):
    assert Steps(make()).choices["values"] == kind


def test_logged_values_are_not_normalised_again():
    counts = stripes()
    np.testing.assert_allclose(
        Steps(logged(counts)).features(), Steps(counts).features(), atol=2e-2
    )


def test_an_embedding_is_used_as_it_is():
    adata = stripes(n_side=10)
    adata.obsm["X_pca"] = np.random.default_rng(0).normal(2, 3, (100, 7)).astype(np.float32)
    np.testing.assert_array_equal(Steps(adata, use_rep="X_pca").features(), adata.obsm["X_pca"])


def test_technical_and_excluded_genes_play_no_part():
    adata = stripes(n_side=15)
    adata.var_names = ["MT-CO1", "mt-Nd1", "ERCC-00002", "HBA1", "HBB", *adata.var_names[5:]]
    found = Steps(adata, exclude=["hb*"]).features()
    np.testing.assert_array_equal(found, Steps(adata[:, 5:].copy()).features())
    with pytest.raises(ValueError, match="'XIST' matches no feature"):
        Steps(adata, exclude=["XIST"])


@pytest.mark.parametrize("make", [stripes, intensities])
def test_a_copy_with_other_gains_shares_the_domains(make):
    first, second = make(), make()
    second.X *= np.random.default_rng(1).lognormal(0, 0.5, second.n_vars).astype(np.float32)
    if make is stripes:
        second.X = second.X.round()
    both = ad.concat({"a": first, "b": second}, label="sample", index_unique="-")
    pc.tl.scgp(both, n_domains=4)
    assert adjusted_rand_score(both.obs["truth"], both.obs["domain"]) > 0.85


def test_a_core_of_one_domain_is_not_made_to_look_average():
    cores = {"a": intensities(0), "b": intensities(1), "pure": intensities(2, regions=[3])}
    cohort = ad.concat(cores, label="sample", index_unique="-")
    pc.tl.scgp(cohort, n_domains=4)
    assert adjusted_rand_score(cohort.obs["truth"], cohort.obs["domain"]) > 0.85


def test_components_of_a_large_sample_keep_a_rare_faint_domain():
    rng = np.random.default_rng(0)
    positions = scattered(200, rng)
    is_rare = np.hypot(*(positions - [300, 700]).T) < 25
    rates = np.full((len(positions), 300), 0.1)
    rates[is_rare, :10] = 1.5
    adata = make_adata(sparse.csr_matrix(rng.poisson(rates), dtype="f4"), positions)
    found = Steps(adata, n_components=5).features()
    assert is_rare.mean() < 0.0025
    assert np.linalg.norm(found[is_rare].mean(axis=0) / found.std(axis=0)) > 4
    np.testing.assert_array_equal(found, Steps(adata, n_components=5, n_threads=1).features())
