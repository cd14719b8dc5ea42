"""Tiles, staining gradients and pieces of a slide do not become domains, and tissue is not lost."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from tissues import Steps, make_adata, scattered, stripes

import parcella as pc

VALUES = pytest.mark.parametrize("values", ["intensities", "counts"])


def rings(values, seed=0, n_side=48, domains=(0, 1, 2)):
    """Domains that wind through the whole square."""
    rng = np.random.default_rng(seed)
    positions = scattered(n_side, rng)
    radius = np.hypot(*(positions - [430, 540]).T)
    truth = np.asarray(domains)[(radius // 150).astype(int) % len(domains)]
    means = np.random.default_rng(99).lognormal(
        1.5, 0.3, (8, 20 if values == "intensities" else 80)
    )
    if values == "counts":
        matrix = rng.poisson(means[truth])
    else:
        matrix = 50 * means[truth] * rng.lognormal(0, 0.35, (len(truth), 20))
    return make_adata(matrix.astype("f4"), positions, truth=pd.Categorical(truth.astype(str)))


def with_gains(adata, groups, spread=0.4):
    rng = np.random.default_rng(1)
    gains = rng.lognormal(0, spread, (groups.max() + 1, adata.n_vars))[groups]
    spoilt = adata.copy()
    if (adata.X % 1 == 0).all():
        spoilt.X = rng.binomial(adata.X.astype(int), np.minimum(gains, 1)).astype("f4")
    else:
        spoilt.X = (adata.X * gains).astype("f4")
    return spoilt


def tiles_of(adata, n=3):
    return (adata.obsm["spatial"] * n // 1000).astype(int) @ [n, 1]


def with_gradient(adata):
    slopes = np.random.default_rng(2).normal(0, 1.6, (2, adata.n_vars))
    spoilt = adata.copy()
    spoilt.X = (adata.X * np.exp((adata.obsm["spatial"] / 1000 - 0.5) @ slopes)).astype("f4")
    return spoilt


def on_one_slide(pieces):
    slide = ad.concat(pieces, label="piece", index_unique="-")
    slide.obsm["spatial"][:, 0] += 1400 * slide.obs["piece"].cat.codes.to_numpy(float)
    return slide


def accuracy(adata, **options):
    obs = pc.tl.partition(adata, n_domains=adata.obs["truth"].nunique(), copy=True, **options).obs
    return adjusted_rand_score(obs["truth"], obs["domain"])


def share_carried(source, query):
    obs = pc.tl.extend(query, pc.tl.reference(source, "truth"), copy=True).obs
    return (obs["domain"].astype(str) == obs["truth"].astype(str)).mean()


def tiled(values, seed=0):
    adata = rings(values, seed)
    adata.obs["fov"] = tiles_of(adata)
    return with_gains(adata, tiles_of(adata), 0.4 if values == "intensities" else 0.8)


def tiled_without_a_column(values, seed=0):
    adata = tiled(values, seed)
    del adata.obs["fov"]
    return adata


def graded(values, seed=0):
    return with_gradient(rings(values, seed))


def in_pieces(values, seed=0):
    slide = on_one_slide([rings(values, seed + i, n_side=36) for i in range(3)])
    return with_gains(slide, slide.obs["piece"].cat.codes.to_numpy(), 0.6)


@pytest.mark.parametrize(
    ("spoil", "values"),
    [
        (tiled, "intensities"),
        (tiled, "counts"),
        (tiled_without_a_column, "intensities"),
        (graded, "intensities"),
        (in_pieces, "intensities"),
        (in_pieces, "counts"),
    ],
)
def test_technique_is_kept_out_of_runs_references_and_extensions(spoil, values):
    spoilt, clean = spoil(values), rings(values, seed=9)
    assert accuracy(spoilt, batch_correction="off") < 0.75
    assert accuracy(spoilt) > 0.85
    assert share_carried(clean, spoilt) > 0.9
    assert share_carried(spoilt, clean) > 0.9


@VALUES
def test_tiles_without_steps_change_nothing(values):
    adata = rings(values)
    untouched = Steps(adata, batch_correction="off").features()
    adata.obs["fov"] = tiles_of(adata)
    np.testing.assert_array_equal(Steps(adata).features(), untouched)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("across", "down", "contrast"), [(2, 1, 0.1), (4, 1, 0.2), (3, 3, 0.3)])
def test_large_rectangular_domains_are_neither_tiles_nor_gradients(across, down, contrast, seed):
    rng = np.random.default_rng(seed)
    positions = scattered(50, rng)
    truth = (positions * [across, down] // 1000).astype(int) @ [down, 1]
    logs = rng.normal(0, contrast, (9, 20))[truth] + rng.normal(0, 0.4, (2500, 20))
    adata = make_adata(50 * np.exp(logs).astype("f4"), positions, truth=truth)
    assert accuracy(adata) > accuracy(adata, batch_correction="off") - 0.02


@VALUES
@pytest.mark.parametrize("contents", [[(0,), (1,), (2,)], [(0, 1), (2, 3)], [(0, 1), (0, 1), (2,)]])
def test_pieces_that_really_differ_stay_different(values, contents):
    slide = on_one_slide([rings(values, i, 36, domains) for i, domains in enumerate(contents)])
    assert accuracy(slide) > 0.85


def test_the_command_finds_the_same_tiles_whatever_it_reads(cli, tmp_path):
    adata = tiled("counts")
    adata.write_h5ad(tmp_path / "in.h5ad")
    cli("partition", tmp_path / "in.h5ad", "-o", tmp_path / "out", "-k", 3, "--outputs", "cells")
    pc.tl.partition(adata, n_domains=3)
    cells = pd.read_csv(tmp_path / "out/cells.csv", dtype=str)
    assert cells["domain"].tolist() == adata.obs["domain"].tolist()


def test_a_background_that_rises_across_an_image_does_not_hide_a_nest(shared_data):
    adata = pc.read(shared_data / "images/mibi_fov8.ome.tiff")
    domains = pc.tl.partition(adata, n_domains=3, copy=True).obs["domain"]

    def domain_at(x, y):
        return domains[np.hypot(*(adata.obsm["spatial"] - [x, y]).T) < 50].mode()[0]

    assert domain_at(250, 250) == domain_at(850, 450) == domain_at(800, 960) != domain_at(900, 800)


def flags_of(adata, method=pc.tl.partition, **options):
    """Each cell's domain's flags."""
    done = method(adata, copy=True, **options)
    checks = done.uns["parcella"]["domain"]["domain_checks"].set_index("domain")
    assert checks["n_cells"].to_dict() == done.obs["domain"].value_counts().to_dict()
    return done.obs["domain"].astype(str).map(checks["flags"].astype(str))


@pytest.mark.parametrize("method", [pc.tl.partition, pc.tl.scgp])
def test_sound_domains_get_no_flag(method):
    assert set(flags_of(stripes(), method, n_domains=4)) == {""}


def test_a_domain_of_one_sample_and_batch_is_flagged():
    parts = [stripes(seed=i, n_side=24, regions=[0, 1, 2 * (i == 0)]) for i in range(3)]
    adata = ad.concat(parts, label="sample", index_unique="-")
    adata.obs["staining_batch"] = adata.obs["sample"] == "0"
    flags = flags_of(adata, n_domains=3).groupby(adata.obs["truth"].astype(str))
    expected = {"r0": "", "r1": "", "r2": "one sample; follows staining_batch"}
    assert flags.agg(lambda own: own.mode()[0]).to_dict() == expected


def test_a_rim_and_a_faint_patch_are_flagged():
    adata = stripes(regions=[0, 1])
    positions = adata.obsm["spatial"]
    is_rim = np.abs(positions - 500).max(axis=1) > 450
    is_faint = np.hypot(*(positions - 500).T) < 150
    adata.X[is_rim] = stripes(regions=[2]).X[is_rim]
    adata.X[is_faint] = stripes(regions=[3]).X[is_faint] // 2
    flags = flags_of(adata, n_domains=4)
    found = [flags[where].mode()[0] for where in (is_rim, is_faint, ~is_rim & ~is_faint)]
    assert found == ["tissue edge", "low signal", ""]


def test_domains_that_follow_tiles_are_flagged():
    adata = tiled("intensities")
    assert flags_of(adata, n_domains=5, batch_correction="off").str.contains("tiles").mean() > 0.8
    assert not flags_of(adata, n_domains=3).str.contains("tiles").any()
