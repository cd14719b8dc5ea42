import json
import tarfile
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

import parcella as pc

SMALL = {"hidden": [24, 32], "steps": 30, "guided_steps": 10, "learning_rate": 0.005}


def run(adata, model=None, **options):
    return pc.tl.sgae(adata, model=SMALL | (model or {}), copy=True, **options)


def agreement(adata, column="truth"):
    return adjusted_rand_score(adata.obs[column], adata.obs["domain"])


def record(adata):
    return adata.uns["parcella"]["domain"]


@pytest.fixture(scope="module")
def tissue():
    return pc.simulate(n_samples=2, n_cells=900, n_domains=4, pattern="layers")


@pytest.fixture(scope="module")
def found(tissue):
    return run(tissue, n_domains=4)


def test_the_default_model_finds_domains_that_samples_share(tissue):
    result = pc.tl.sgae(tissue, n_domains=4, copy=True)
    assert agreement(result) > 0.8
    assert result.obsm["X_sgae"].shape == (tissue.n_obs, 16)


def test_training_finds_a_faint_signal_that_the_untrained_network_loses():
    random = np.random.default_rng(0)
    positions = random.random((1500, 2))
    truth = (3 * positions[:, 0]).astype(int)
    values = random.normal(size=(1500, 100))
    values[:, :3] += 1.2 * np.eye(3)[truth]
    adata = ad.AnnData(obsm={"spatial": positions, "values": values})
    adata.obs["truth"] = truth
    trained, untrained = (
        pc.tl.sgae(adata, n_domains=3, use_rep="values", model=model, copy=True)
        for model in ({}, {"steps": 0, "guided_steps": 0})
    )
    assert agreement(trained) > max(0.75, agreement(untrained) + 0.2)
    assert record(untrained)["training_loss"].empty


def test_the_papers_variant_sets_what_is_not_given(tissue):
    model = {"steps": 3, "guided_steps": 2}
    paper = pc.tl.sgae(tissue, n_domains=4, variant="paper", model=model, copy=True)
    choices = record(paper)["choices"]
    assert paper.obsm["X_sgae"].shape[1] == 20
    assert list(choices["hidden"]) == [128, 256]
    assert (choices["cross_weight"], choices["batch_correction"]) == (0, "off")
    assert (record(paper)["training_loss"].iloc[-1, 2:] > 0).all()

    given = {"cross_weight": 0.5, "batch_correction": "on", "n_domains": 4}
    mixed = run(tissue, model | {"latent": 5, "adjacency_weight": 0}, variant="paper", **given)
    choices = record(mixed)["choices"]
    assert mixed.obsm["X_sgae"].shape[1] == 5
    assert (choices["cross_weight"], choices["batch_correction"]) == (0.5, "on")
    assert (record(mixed)["training_loss"]["adjacency"] == 0).all()


def test_the_papers_variant_takes_plain_components_of_logged_counts(cli, tmp_path):
    counts = pc.simulate(n_samples=1, n_cells=500, n_domains=3, values="counts", n_features=40)
    counts.write_h5ad(tmp_path / "in.h5ad")
    options = "-k 3 --variant paper --components 4 --steps 0 --guided-steps 0"
    cli("sgae", tmp_path / "in.h5ad", "-o", tmp_path / "out", *options.split())
    with h5py.File(tmp_path / "out/reference.h5") as file:
        loadings = file["encoder/features/loadings"][:]
    values = counts.X.toarray().astype(float)
    totals = values.sum(1, keepdims=True)
    expected = PCA(4).fit(np.log1p(values / totals * np.median(totals))).components_
    np.testing.assert_allclose(np.abs(expected @ loadings), np.eye(4), atol=0.01)


@pytest.mark.parametrize("clustering", ["mixture", "kmeans", "leiden"])
@pytest.mark.parametrize("count", [1, 4, 13])
def test_every_clustering_gives_exactly_k(tissue, clustering, count):
    result = run(tissue, n_domains=count, clustering=clustering)
    assert result.obs["domain"].nunique() == count
    assert result.obs["domain"].notna().all()
    assert count != 4 or agreement(result) > 0.6


def test_soft_assignments_are_the_discriminants_posterior_in_domain_order(found):
    embedding, codes = found.obsm["X_sgae"], found.obs["domain"].cat.codes
    soft = found.obsm["sgae_probabilities"]
    expected = LinearDiscriminantAnalysis().fit(embedding, codes).predict_proba(embedding)
    assert np.abs(soft - expected).mean() < 0.01
    np.testing.assert_allclose(soft.sum(1), 1, atol=1e-5)
    np.testing.assert_array_equal(found.obs["confidence"], soft[np.arange(len(soft)), codes])


def test_effective_rank_follows_its_definition(found):
    embedding = found.obsm["X_sgae"].astype(float)
    singular = np.linalg.svd(embedding - embedding.mean(0), compute_uv=False)
    shares = singular / singular.sum()
    expected = np.exp(-(shares * np.log(shares)).sum())
    assert record(found)["choices"]["effective_rank"] == pytest.approx(expected, rel=1e-3)


def test_the_loss_falls_and_guidance_follows_pretraining(found):
    losses = record(found)["training_loss"]
    before, after = (part for _, part in losses.groupby("phase", observed=True))
    # Most of a hidden cell is its own noise, which no training predicts.
    assert before["total"].iloc[-5:].mean() < 0.9 * before["total"].iloc[0]
    assert (before["guidance"] == 0).all()
    assert (after["guidance"] > 0).all()


def test_feature_redundancy_keeps_the_embedding_from_collapsing(tissue):
    without, heavy = (
        record(run(tissue, {"feature_redundancy_weight": weight}, n_domains=1))["choices"]
        for weight in (0, 3)
    )
    assert heavy["effective_rank"] > without["effective_rank"] + 1


@pytest.mark.parametrize("batch_cells", [512, 8192])
def test_one_seed_gives_one_result_on_any_thread_count(tissue, batch_cells):
    model = {"batch_cells": batch_cells}
    one, many = (run(tissue, model, n_domains=4, n_threads=count) for count in (1, 5))
    assert agreement(one) > 0.75
    np.testing.assert_array_equal(one.obsm["X_sgae"], many.obsm["X_sgae"])
    assert one.obs["domain"].equals(many.obs["domain"])
    other = run(tissue, model, n_domains=4, seed=1)
    assert not np.array_equal(one.obsm["X_sgae"], other.obsm["X_sgae"])


def test_each_of_several_k_is_what_it_would_be_alone(tissue, found):
    result = run(tissue, n_domains=[6, 4])
    assert list(result.obs["domain_k4"]) == list(found.obs["domain"])
    assert list(result.obs["domain_k6"]) == list(result.obs["domain"])


@pytest.mark.parametrize("count", [1, 3, 8])
def test_without_k_the_number_of_regions_is_found(count):
    result = run(pc.simulate(n_samples=1, n_cells=4000, n_domains=count, n_patches=1))
    assert result.obs["domain"].nunique() == count


def test_the_aim_decides_between_domains_and_cell_types(tissue, found):
    types = run(tissue, n_domains=tissue.obs["cell_type"].nunique(), aim="cell-types")
    assert agreement(types, "cell_type") > max(0.7, agreement(types))
    assert agreement(found) > agreement(found, "cell_type")
    assert run(tissue, aim="cell-types").obs["domain"].nunique() >= 5


def test_refinement_makes_domains_smoother(tissue):
    rough, smooth = (run(tissue, n_domains=4, reach=0.5, refine=on) for on in (False, True))
    assert agreement(smooth) > agreement(rough)


def test_a_volume():
    volume = pc.simulate(n_samples=1, n_cells=4000, n_domains=3, layout="volume", pattern="layers")
    assert agreement(run(volume, n_domains=3)) > 0.7


def test_cells_without_counts_get_no_domain_and_rows_of_zeros():
    counts = pc.simulate(n_samples=1, n_cells=600, n_domains=3, values="counts")
    values = counts.X.toarray()
    values[:5] = 0
    result = run(ad.AnnData(values, obsm={"spatial": counts.obsm["spatial"]}), n_domains=3)
    assert list(np.flatnonzero(result.obs["domain"].isna())) == list(range(5))
    assert not result.obsm["X_sgae"][:5].any()


@pytest.mark.parametrize("clustering", ["mixture", "kmeans", "leiden"])
@pytest.mark.parametrize(("cells", "spread"), [(2, 1), (7, 1), (200, 0)])
def test_tiny_and_featureless_tissues_still_get_k_domains(clustering, cells, spread):
    random = np.random.default_rng(0)
    obsm = {
        "spatial": random.random((cells, 2)),
        "pcs": 1 + spread * random.normal(size=(cells, 3)),
    }
    result = run(ad.AnnData(obsm=obsm), n_domains=2, use_rep="pcs", clustering=clustering)
    assert result.obs["domain"].nunique() == 2
    assert np.isfinite(result.obsm["X_sgae"]).all()
    assert result.obs["confidence"].between(0, 1).all()


@pytest.mark.parametrize("steps", [1, 30])
def test_divergence_is_an_error_that_leaves_no_result(tissue, steps):
    adata = tissue.copy()
    with pytest.raises(ValueError, match=r"diverged.*lower `learning_rate`"):
        pc.tl.sgae(adata, n_domains=4, model=SMALL | {"learning_rate": 1e30, "steps": steps})
    assert "domain" not in adata.obs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": {"latent": 0}}, "`latent` is 0"),
        ({"model": {"hidden": [8, -1]}}, "`hidden` is -1"),
        ({"model": {"noise": np.nan}}, "`noise` is nan"),
        ({"model": {"epochs": 3}}, "no setting 'epochs'"),
        ({"cross_weight": 2}, "`cross_weight` is 2"),
        ({"aim": "niches"}, "cell-types"),
        ({"n_domains": 101}, '`clustering="kmeans"`'),
    ],
)
def test_bad_settings_are_named(tissue, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(tissue, **options)


def test_the_command_gives_what_python_gives(cli, tissue, found, tmp_path):
    tissue.write_h5ad(tmp_path / "in.h5ad")
    model = ["--hidden", "24,32", "--steps", 30, "--guided-steps", 10, "--learning-rate", 0.005]
    cli("sgae", tmp_path / "in.h5ad", "-o", tmp_path / "out", "-k", 4, *model)
    cells = pd.read_csv(tmp_path / "out/cells.csv", dtype=str)
    assert list(cells["domain"]) == list(found.obs["domain"])
    written = ad.read_h5ad(tmp_path / "out/result.h5ad")
    np.testing.assert_array_equal(written.obsm["X_sgae"], found.obsm["X_sgae"])
    assert len(pd.read_csv(tmp_path / "out/training_loss.csv")) == 40
    assert "effective_rank" in json.loads((tmp_path / "out/run.json").read_text())["choices"]


def test_serial_sections_and_a_real_volume(shared_data):
    fly = run(ad.read_h5ad(shared_data / "cohorts/drosophila_3d.h5ad"), n_domains=6)
    sections_per_domain = fly.obs.groupby("domain", observed=True)["sample"].nunique()
    assert (sections_per_domain > 1).all()
    cortex = ad.read_h5ad(shared_data / "cohorts/starmap_3d.h5ad")
    assert record(run(cortex, n_domains=5))["choices"]["layouts"] == ["volume"]


def test_extend_embeds_new_cells_with_the_stored_encoder(cli, tissue, tmp_path):
    source = tmp_path / "in.h5ad"
    tissue[tissue.obs["sample"] == tissue.obs["sample"].iloc[0]].copy().write_h5ad(source)
    cli("sgae", source, "-o", tmp_path / "fit", "-k", 4, "--hidden", "24,32", "--steps", 20)
    cli("extend", source, "--reference", tmp_path / "fit/reference.h5", "-o", tmp_path / "again")
    fit, again = (ad.read_h5ad(tmp_path / name / "result.h5ad") for name in ("fit", "again"))
    assert np.corrcoef(fit.obsm["X_sgae"].ravel(), again.obsm["X_sgae"].ravel())[0, 1] > 0.99
    assert adjusted_rand_score(fit.obs["domain"], again.obs["domain"]) > 0.8


def test_an_encoder_of_format_1_gives_the_embedding_that_it_gave(tmp_path):
    with tarfile.open(Path(__file__).parent / "format1/format1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    then = ad.read_h5ad(tmp_path / "sgae/result.h5ad").obsm["X_sgae"]
    cells = pc.read(tmp_path / "cells.h5ad")
    pc.tl.extend(cells, pc.Reference.load(tmp_path / "sgae"), novel=False)
    assert np.linalg.norm(cells.obsm["X_sgae"] - then) < 0.1 * np.linalg.norm(then)
