import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import parcella as pc


def neighbors(adata, count):
    return KDTree(adata.obsm["spatial"]).query(adata.obsm["spatial"], count + 1)


def shares(adata, by="sample"):
    return pd.crosstab(adata.obs[by], adata.obs["truth"], normalize="index")


@pytest.mark.parametrize("values", ["intensities", "counts"])
def test_one_seed_gives_one_cohort(values):
    one, many, other = (
        pc.simulate(values=values, n_samples=2, n_cells=2500, seed=seed, n_threads=threads)
        for seed, threads in [(1, 1), (1, 8), (2, 8)]
    )
    assert abs(one.X - many.X).sum() == 0 < abs(one.X - other.X).sum()
    assert one.obs.equals(many.obs)
    assert sparse.issparse(one.X) == (values == "counts")


@pytest.mark.parametrize("layout", ["cells", "hexagonal", "square", "volume"])
@pytest.mark.parametrize("pattern", ["blobs", "layers", "thin-layers", "rings"])
def test_domains_are_all_there_and_coherent(pattern, layout):
    adata = pc.simulate(n_samples=1, n_cells=3000, n_domains=4, pattern=pattern, layout=layout)
    assert adata.obsm["spatial"].shape == (3000, 3 if layout == "volume" else 2)
    truth = adata.obs["truth"].cat.codes.to_numpy()
    assert np.bincount(truth, minlength=4).min() > 100
    assert (truth[neighbors(adata, 1)[1][:, 1]] == truth).mean() > 0.75


@pytest.mark.parametrize(("layout", "count"), [("hexagonal", 6), ("square", 4)])
def test_spots_lie_on_their_grid(layout, count):
    distances = neighbors(pc.simulate(n_samples=1, layout=layout), 8)[0]
    assert np.median(np.isclose(distances, 100).sum(axis=1)) == count


@pytest.mark.parametrize("values", ["intensities", "counts"])
def test_domains_need_space_to_be_found(values):
    adata = pc.simulate(n_samples=1, values=values)
    logs = np.log1p(adata.to_df().to_numpy())
    logs -= logs.mean(axis=1, keepdims=True)

    def score(features):
        labels = KMeans(5, n_init=3, random_state=0).fit_predict(features)
        return adjusted_rand_score(adata.obs["truth"], labels)

    assert score(logs) < 0.6
    assert score(logs[neighbors(adata, 10)[1]].mean(axis=1)) > 0.65


@pytest.mark.parametrize("pattern", ["blobs", "layers"])
def test_shares_follow_the_settings(pattern):
    unequal = shares(pc.simulate(pattern=pattern, imbalance=8, effect=0, n_rare=1)).mean()
    assert unequal["region_1"] / unequal["region_4"] == pytest.approx(8, rel=0.25)
    assert unequal["region_5"] == pytest.approx(0.03)
    first = shares(pc.simulate(pattern=pattern, effect=1), "condition")["region_1"]
    assert first.to_list() == pytest.approx([1 / 5, 2 / 6], rel=0.15)


@pytest.mark.parametrize("rare", [0, 1])
def test_controls_lack_the_absent_domain(rare):
    last = shares(pc.simulate(absent=True, n_rare=rare))["region_5"]
    assert (last > 0).to_list() == [False] * 3 + [True] * 3


def test_batch_effect_scales_features_per_sample():
    def spread(batch_effect):
        adata = pc.simulate(n_domains=1, effect=0, batch_effect=batch_effect)
        return np.log(adata.to_df()).groupby(adata.obs["sample"], observed=True).mean().std().mean()

    assert spread(0) < 0.03
    assert spread(0.5) == pytest.approx(0.5, rel=0.2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_cells": 2}, "`n_cells` is 2"),
        ({"n_rare": 5}, "`n_rare` is 5"),
        ({"noise": float("nan")}, "`noise` is nan"),
        ({"absent": True, "n_samples": 1}, "2 samples"),
        ({"n_cells": 10**8, "n_samples": 1000}, "memory"),
        ({"pattern": "stripes"}, "thin-layers"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        pc.simulate(**settings)
