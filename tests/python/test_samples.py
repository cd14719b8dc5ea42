"""Which cells belong together."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from tables import inspect
from tissues import stripes

import parcella as pc
from parcella._anndata import to_dataset
from parcella._job import running


def section(seed, layout="cells", n_side=24):
    """Four stripes, whose direction alternates with the seed."""
    rng = np.random.default_rng(seed)
    adata = stripes(n_side=n_side, seed=seed, axis=seed % 2)
    row, column = np.divmod(np.arange(adata.n_obs), n_side)
    if layout == "points":  # As in a projection, they take up no room.
        adata.obsm["spatial"] += rng.uniform(-1, 1, (adata.n_obs, 2)) * 1500 / n_side
    elif layout != "cells":
        spots = np.c_[column + row % 2 / 2, row * np.sqrt(0.75)] * 100
        adata.obsm["spatial"] = spots + (rng.uniform(0, 100, 2) if layout == "shifted" else 0)
    return adata


def stack(count, layout="cells", label="name", **shape):
    sections = [section(seed, layout, **shape) for seed in range(count)]
    return ad.concat(sections, label=label, index_unique="-")


def samples_of(adata, **options):
    with running() as job:
        samples = to_dataset(adata, job, **options).samples
    return np.array(samples.levels)[samples.codes]


def same_groups(first, second):
    return adjusted_rand_score(np.asarray(first, str), np.asarray(second, str)) == 1


def add_irrelevant_columns(adata, rng):
    order = np.arange(adata.n_obs)
    adata.obs["coin"] = pd.Categorical(rng.choice(["heads", "tails"], adata.n_obs))
    adata.obs["die"] = rng.integers(6, size=adata.n_obs)
    adata.obs["size"] = rng.random(adata.n_obs)
    adata.obs["third"] = order % 3
    adata.obs["bright"] = np.asarray(adata.X.sum(1)).ravel() > np.mean(adata.X.sum(1))
    adata.obs["type"] = np.asarray(adata.X[:, :5].argmax(1)).ravel()


@pytest.mark.parametrize("layout", ["cells", "points", "spots", "shifted"])
@pytest.mark.parametrize("count", [2, 3, 12])
def test_groups_on_top_of_each_other_are_samples(layout, count):
    adata = stack(count, layout)
    add_irrelevant_columns(adata, np.random.default_rng(0))
    adata.obs["condition"] = adata.obs["name"].cat.codes // 2
    assert list(samples_of(adata)) == list(adata.obs["name"])


@pytest.mark.parametrize("layout", ["cells", "points", "spots"])
@pytest.mark.parametrize("n_side", [15, 40, 121])
def test_one_section_is_never_divided(layout, n_side):
    adata = section(0, layout, n_side)
    add_irrelevant_columns(adata, np.random.default_rng(0))
    adata.obs["array_row"], adata.obs["array_col"] = np.divmod(np.arange(adata.n_obs), n_side)
    adata.obs["chequer"] = np.arange(adata.n_obs) % 2
    adata.obs["region"] = adata.obs["truth"]
    assert len(set(samples_of(adata))) == 1


def test_real_cell_types_clusters_and_domains_are_not_samples(shared_data):
    from sklearn.cluster import KMeans

    for name in ("annotated/osmfish", "annotated/starmap_mpfc", "cohorts/seqfish_embryo"):
        adata = ad.read_h5ad(shared_data / f"{name}.h5ad")
        logged = np.log1p(np.abs(adata.to_df().to_numpy()[:, :40]))
        adata.obs["two"] = KMeans(2, n_init=1, random_state=0).fit_predict(logged)
        assert list(samples_of(adata)) == list(adata.obs["sample"])


@pytest.mark.parametrize("name", ["cohorts/pancreas_celltypes", "annotated/dlpfc_pcs"])
def test_real_samples_are_found_under_any_name(shared_data, name):
    adata = ad.read_h5ad(shared_data / f"{name}.h5ad")
    adata.obs = adata.obs.rename(columns={"sample": "q"})
    features = "X_pca" if "X_pca" in adata.obsm else "cell_type"
    assert list(samples_of(adata, use_rep=features)) == list(adata.obs["q"])


def test_cores_within_the_sample_column_are_samples():
    adata = stack(4, label="piece")
    adata.obs["sample"] = np.where(adata.obs["piece"].cat.codes < 2, "p", "q")
    adata.obs["piece"] = adata.obs["piece"].cat.codes % 2
    assert set(samples_of(adata)) == {"p_0", "p_1", "q_0", "q_1"}
    assert set(samples_of(adata, library_key="sample")) == {"p", "q"}


@pytest.mark.parametrize("side", [2, 6])
def test_only_a_combination_tells_the_sections_apart(side):
    adata = stack(side * side, n_side=15)
    truth = adata.obs.pop("name").cat.codes
    adata.obs["u"], adata.obs["v"] = np.divmod(truth, side)
    assert same_groups(samples_of(adata), truth)


@pytest.mark.parametrize("column", ["fov", "library_id"])
def test_fields_that_tile_a_slide_are_one_sample(column):
    adata = stack(2, label="u", n_side=48)
    slide = adata.obs["u"].cat.codes
    adata.obs[column] = (adata.obsm["spatial"] // 250) @ [1, 4] + 100 * slide.astype(int)
    assert same_groups(samples_of(adata), slide)
    assert len(set(samples_of(adata[slide == 0]))) == 1


def test_cell_numbers_that_start_again_in_each_field_are_not_samples():
    adata = section(0, "points", 60)
    adata.obs["fov"] = (adata.obsm["spatial"] // 200) @ [1, 10]
    adata.obs["number"] = adata.obs.groupby("fov").cumcount()
    assert len(set(samples_of(adata))) == 1


def test_named_sections_that_lie_apart_are_samples():
    adata = stack(2, label="library_id")
    adata.obsm["spatial"][adata.obs["library_id"] == "1"] += 5000
    assert same_groups(samples_of(adata), adata.obs["library_id"])


def test_other_groups_that_lie_apart_are_samples_only_if_they_resemble_each_other():
    adata = stack(2, label="q")
    adata.obsm["spatial"][adata.obs["q"] == "1"] += 5000
    assert same_groups(samples_of(adata), adata.obs["q"])
    adata = section(0)
    adata.obsm["spatial"][:, 0] += 500 * adata.obs["truth"].cat.codes.astype(float)
    assert len(set(samples_of(adata))) == 1


@pytest.mark.parametrize("spacing", [1, 200])
def test_serial_sections_with_a_z_stay_one_volume(spacing):
    adata = stack(3, label="section")
    adata.obsm["spatial"] = np.c_[adata.obsm["spatial"], spacing * adata.obs["section"].astype(int)]
    assert pc.tl.partition(adata, n_domains=2, copy=True).obs["domain"].notna().all()
    assert len(set(samples_of(adata))) == 1


@settings(max_examples=6, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 1000),
    name=st.sampled_from(["library_id", "cluster", "zz"]),
    layout=st.sampled_from(["cells", "spots"]),
)
def test_names_order_and_irrelevant_columns_never_change_the_labels(seed, name, layout):
    rng = np.random.default_rng(seed)
    adata = stack(3, layout, "sample", n_side=16)
    changed = adata[rng.permutation(adata.n_obs)].copy()
    add_irrelevant_columns(changed, rng)
    changed.obs = changed.obs[rng.permutation(changed.obs.columns)].rename(columns={"sample": name})
    for each in (adata, changed):
        pc.tl.partition(each, n_domains=4)
    assert list(changed.obs["domain"][adata.obs_names]) == list(adata.obs["domain"])


@pytest.mark.parametrize("suffix", ["h5ad", "csv"])
def test_the_command_finds_them_whatever_it_writes(cli, tmp_path, suffix):
    adata, file = stack(3), tmp_path / f"in.{suffix}"
    if suffix == "h5ad":
        adata.write_h5ad(file)
    else:
        x, y = adata.obsm["spatial"].T
        adata.to_df().assign(x=x, y=y, scan=adata.obs["name"]).to_csv(file)
    assert len(inspect(cli, file)["features"]) == adata.n_vars
    for outputs in ("cells", "cells,h5ad"):
        cli("partition", file, "-o", tmp_path / outputs, "-k", 4, "--outputs", outputs)
    cells = pd.read_csv(tmp_path / "cells/cells.csv")
    assert cells.equals(pd.read_csv(tmp_path / "cells,h5ad/cells.csv"))
    assert same_groups(cells["sample"], adata.obs["name"])
    assert same_groups(pc.read(tmp_path / "cells,h5ad/result.h5ad").obs["sample"], cells["sample"])


@pytest.mark.parametrize("layout", ["cells", "spots", "shifted"])
@pytest.mark.parametrize("count", [2, 5])
def test_sections_that_no_column_explains_are_refused(layout, count):
    adata = stack(count, layout, label=None)
    with pytest.raises(ValueError, match="stacked on each other"):
        pc.tl.partition(adata, n_domains=4)
    pc.tl.partition(adata, n_domains=4, layout="cells")


def test_several_cells_at_each_spot_are_one_section():
    spots = section(0, "spots")
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.repeat(np.arange(spots.n_obs), 4))
    counts = rng.poisson(spots.to_df().to_numpy()[rows] / 2).astype("f4")
    adata = ad.AnnData(counts, obsm={"spatial": spots.obsm["spatial"][rows]})
    add_irrelevant_columns(adata, rng)
    pc.tl.partition(adata, n_domains=4)
    assert adjusted_rand_score(spots.obs["truth"].iloc[rows], adata.obs["domain"]) > 0.9
