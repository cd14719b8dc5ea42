"""Joint fits must neither split domains by sample nor erase what only some samples have."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import parcella as pc

VALUES = pytest.mark.parametrize("values", ["intensities", "counts"])


def accuracy(adata, n_domains, **options):
    obs = pc.tl.partition(adata, n_domains=n_domains, copy=True, **options).obs
    return adjusted_rand_score(obs["truth"], obs["domain"].cat.codes)


def with_gains(adata, key, spread):
    """Each feature scaled by a factor of its own in each group of `key`."""
    rng = np.random.default_rng(0)
    groups = pd.Categorical(adata.obs[key])
    gains = np.exp(rng.normal(0, spread, (len(groups.categories), adata.n_vars)))
    values = adata.to_df().to_numpy()
    if np.all(values % 1 == 0):
        scaled = rng.binomial(values.astype(int), (gains / gains.max())[groups.codes])
    else:
        scaled = values * gains[groups.codes]
    return ad.AnnData(scaled.astype("f4"), adata.obs, adata.var, obsm=dict(adata.obsm))


def microarray(values, mixed, single):
    """Cores with all four domains, and cores cut from one domain each."""
    settings = {"n_domains": 4, "pattern": "layers", "batch_effect": 0, "effect": 0, "depth": 1500}
    adata = pc.simulate(n_samples=mixed + single, n_cells=1000, values=values, **settings)
    core, truth = adata.obs["sample"].cat.codes, adata.obs["truth"].cat.codes
    return adata[(core < mixed) | (truth == core % 4)].copy()


@VALUES
@pytest.mark.parametrize(("mixed", "single"), [(2, 10), (0, 8)])
def test_cores_of_one_domain_keep_it(values, mixed, single):
    cores = with_gains(microarray(values, mixed, single), "sample", 0.3)
    obs = pc.tl.partition(cores, n_domains=4, copy=True).obs
    meaning = pd.crosstab(obs["domain"], obs["truth"]).idxmax(axis=1).to_dict()
    is_right = obs["domain"].astype(str).map(meaning) == obs["truth"].astype(str)
    assert is_right.groupby(obs["sample"], observed=True).mean().min() > 0.9


@VALUES
def test_strong_batch_effects_do_not_split_domains(values):
    adata = pc.simulate(n_samples=4, n_cells=1000, n_domains=4, values=values, batch_effect=0.6)
    assert accuracy(adata, 4) > 0.85
    assert accuracy(adata, 4, batch_correction="off") < 0.6


@VALUES
def test_a_domain_of_some_samples_is_not_erased(values):
    adata = pc.simulate(n_samples=4, n_cells=1000, values=values, absent=True, batch_effect=0.4)
    obs = pc.tl.partition(adata, n_domains=5, copy=True).obs
    own = obs["domain"][obs["truth"] == "region_5"].mode()[0]
    assert ((obs["domain"] == own) == (obs["truth"] == "region_5")).mean() > 0.97
    assert (obs["domain"][obs["condition"] == "control"] == own).mean() < 0.01


def test_the_batch_key_groups_samples():
    cores = microarray("intensities", 2, 6)
    cores.obs["slide"] = np.where(cores.obs["sample"].cat.codes % 2 == 0, "a", "b")
    assert accuracy(with_gains(cores, "slide", 0.8), 4, batch_key="slide") > 0.9


def test_a_faintly_stained_region_keeps_its_glomeruli(shared_data):
    """CD196, which marks glomeruli, is a third as bright in reg023 as in reg002."""
    kidney = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    obs = pc.tl.partition(kidney, n_domains=5, copy=True).obs
    glomeruli = obs["domain"][obs["scgp_published"].astype(float) == 3].mode()[0]
    assert 120 < (obs["domain"][obs["sample"] == "reg023"] == glomeruli).sum() < 260
