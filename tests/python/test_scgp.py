import json
import multiprocessing
import os

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, f1_score
from tissues import stripes

import parcella as pc


def domains(adata, **options):
    return pc.tl.scgp(adata, copy=True, **options).obs["domain"]


def test_stripes_are_found_and_numbered_by_size():
    adata = stripes(regions=[0, 0, 0, 1, 1, 2])
    assert pc.tl.scgp(adata, n_domains=3) is None
    assert adjusted_rand_score(adata.obs["truth"], adata.obs["domain"]) > 0.95
    assert list(adata.obs["domain"].value_counts().index) == ["1", "2", "3"]
    x, confidence = adata.obsm["spatial"][:, 0], adata.obs["confidence"]
    assert confidence.between(0, 1).all()
    assert confidence[np.abs(x - 500) < 20].mean() < confidence[x < 400].mean()


def test_every_k_is_met_exactly_and_a_list_gives_the_same_as_single_runs():
    adata = stripes()
    counts = [5, *range(1, 5), *range(6, 16), 200, adata.n_obs // 2]
    pc.tl.scgp(adata, n_domains=counts, key_added="niche")
    for k in counts:
        assert adata.obs[f"niche_k{k}"].nunique() == k
        assert adata.obs[f"niche_k{k}"].notna().all()
    assert adata.obs["niche"].equals(adata.obs["niche_k5"])
    assert domains(adata, n_domains=9).equals(adata.obs["niche_k9"])


@pytest.mark.parametrize("n_regions", [1, 3, 8])
def test_without_k_the_regions_are_counted(n_regions):
    assert domains(stripes(n_regions, n_side=56)).nunique() == n_regions


def test_units_storage_and_row_order_do_not_matter():
    adata = stripes(n_genes=12)
    adata.obsm["spatial"] = adata.obsm["spatial"].round()
    expected = domains(adata, n_domains=6)
    for factor in (1e-3, 1 / 0.3775):
        moved = adata.copy()
        moved.obsm["spatial"] = adata.obsm["spatial"] * factor + 17
        assert domains(moved, n_domains=6).equals(expected)
    for storage in (sparse.csr_matrix, sparse.csc_matrix, np.asfortranarray):
        stored = adata.copy()
        stored.X = storage(adata.X.astype(np.int32))
        assert domains(stored, n_domains=6).equals(expected)
    shuffled = adata[np.random.default_rng(0).permutation(adata.n_obs)]
    assert domains(shuffled, n_domains=6)[adata.obs_names].equals(expected)


@pytest.mark.parametrize("setting", [("-k", 6), ("--resolution", 3e-4)])
def test_one_seed_gives_the_same_bytes_on_any_thread_count(cli, tmp_path, setting):
    pc.simulate(n_samples=3, n_cells=8000).write_h5ad(tmp_path / "in.h5ad")
    outputs = set()
    for threads in (1, 2, 8):
        out = tmp_path / str(threads)
        cli(
            "scgp",
            tmp_path / "in.h5ad",
            "-o",
            out,
            *setting,
            "--threads",
            threads,
            "--outputs",
            "cells",
        )
        outputs.add((out / "cells.csv").read_bytes())
    assert len(outputs) == 1


def test_the_command_line_and_python_agree(cli, tmp_path):
    adata = stripes()
    adata.write_h5ad(tmp_path / "in.h5ad")
    done = cli("scgp", tmp_path / "in.h5ad", "-o", tmp_path / "out", "-k", "4,6", "--seed", 3)
    assert "treated as counts" in done.stderr
    pc.tl.scgp(adata, n_domains=[4, 6], seed=3)
    cells = pd.read_csv(tmp_path / "out/cells.csv", dtype=str)
    stored = ad.read_h5ad(tmp_path / "out/result.h5ad")
    for column in ("domain", "domain_k4", "domain_k6"):
        assert list(cells[column]) == list(adata.obs[column]) == list(stored.obs[column])
    assert stored.obs["truth"].equals(adata.obs["truth"])
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert run["choices"]["values"] == "counts"
    assert run["settings"]["seed"] == 3


def test_empty_and_low_count_cells_are_reported_and_stay_unassigned():
    adata = stripes()
    adata.X[:7] = 0
    adata.X[7:10] = np.eye(3, adata.n_vars)
    for min_counts, left_out in [(None, 7), (5, 10)]:
        with pytest.warns(UserWarning, match=f"{left_out} of 1600 cells"):
            found = domains(adata, n_domains=4, min_counts=min_counts)
        assert list(np.flatnonzero(found.isna())) == list(range(left_out))


def test_repeated_positions_collinear_cells_and_tiny_samples_all_get_a_domain():
    adata = stripes(n_side=20)
    adata.obs["sample"] = ["pair"] * 2 + ["single"] + ["line"] * 17 + ["main"] * 380
    adata.obsm["spatial"][3:20] = np.arange(17)[:, None] * [3.0, 4.0]
    adata.obsm["spatial"][100:130] = adata.obsm["spatial"][130:160]
    found = domains(adata, n_domains=4)
    assert found.notna().all()
    assert found.nunique() == 4
    assert domains(adata[:2], n_domains=2).nunique() == 2


def test_cell_types_alone_are_enough():
    adata = pc.simulate(n_samples=2, n_domains=3)
    found = domains(adata, use_rep="cell_type", n_domains=3)
    assert adjusted_rand_score(adata.obs["truth"], found) > 0.6


@pytest.mark.parametrize("column", ["cell_type", "truth"])
def test_one_section_sorted_by_a_label_is_not_taken_for_a_stack(shared_data, column):
    for name in ("osmfish", "merfish_genes"):
        adata = ad.read_h5ad(shared_data / f"annotated/{name}.h5ad")
        assert domains(adata[adata.obs[column].cat.codes.argsort()], n_domains=2).nunique() == 2


def without_coordinates(adata):
    del adata.obsm["spatial"]


def with_nan_coordinate(adata):
    adata.obsm["spatial"][5, 1] = np.nan


def with_a_gap_in_every_cell(adata):
    adata.X[np.arange(100), np.arange(100) % 60] = np.nan


def with_duplicate_id(adata):
    adata.obs_names = ["c1", *adata.obs_names[1:]]


def with_only_zeros(adata):
    adata.X[:] = 0


@pytest.mark.filterwarnings("ignore:Observation names are not unique")
@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (without_coordinates, [], "coordinates"),
        (with_nan_coordinate, [], "'c5' has a missing or infinite coordinate"),
        (with_a_gap_in_every_cell, [], "no cell has a number for every feature"),
        (with_duplicate_id, [], "'c1' is duplicated"),
        (with_only_zeros, [], "zeros"),
        (None, ["-k", 101], "only 100 usable cells"),
        (None, ["-k", 0], "-k is 0"),
        (None, ["-k", 3, "--resolution", 0.1], "give one of them"),
        (None, ["--resolution", -1], "above 0"),
        (None, ["--max-edge", 0.001], "no spatial edges"),
        (None, ["--outputs", "cells,pdf"], "choose one of cells, h5ad"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, tmp_path, spoil, options, message):
    adata = stripes(n_side=10)
    if spoil:
        spoil(adata)
    adata.write_h5ad(tmp_path / "in.h5ad")
    assert message in cli.error("scgp", tmp_path / "in.h5ad", "-o", tmp_path / "out", *options)
    assert os.listdir(tmp_path) == ["in.h5ad"]


def test_python_names_what_is_wrong():
    adata = stripes(n_side=10)
    with pytest.raises(KeyError, match="no 'xy'; it holds 'spatial'"):
        domains(adata, spatial_key="xy")
    with pytest.raises(TypeError, match="n_clusters"):
        domains(adata, n_clusters=3)
    with pytest.raises(ValueError, match="choose one of auto, counts"):
        domains(adata, normalize="log")


def test_parity_with_the_published_kidney_labels(shared_data):
    kidney = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    kidney = kidney[kidney.obs["scgp_published"].notna()]
    published, found = kidney.obs["scgp_published"].astype(int), domains(kidney, n_domains=5)
    assert adjusted_rand_score(published, found) >= 0.58
    assert max(f1_score(published == 3, found == name) for name in found.cat.categories) >= 0.85


def test_tubules_glomeruli_and_vessels_are_found_in_all_six_kidney_regions(shared_data):
    kidney = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    table = pd.crosstab(kidney.obs["scgp_published"], domains(kidney, n_domains=5)).to_numpy()[1:]
    best_f1 = (2 * table / (table.sum(axis=1)[:, None] + table.sum(axis=0))).max(axis=1)
    assert (best_f1 >= [0.85, 0.6, 0.85, 0.85, 0.7]).all()


def labels_of_stripes():
    return list(domains(stripes(), n_domains=4))


def test_a_forked_child_can_compute_after_its_parent_has():
    expected = labels_of_stripes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(labels_of_stripes).get(60) == expected


def test_the_papers_variant_is_its_settings_and_given_options_override_it():
    adata = pc.simulate(n_samples=2, n_cells=900, n_domains=3, seed=2)
    adata.obsm["spatial"] = stripes(n_side=30).obsm["spatial"].repeat(2, axis=0) * 0.6
    adata.obs["sample"] = pd.Categorical(["a", "b"] * 900)

    def run(**options):
        result = pc.tl.scgp(adata, n_domains=3, um_per_unit=1, copy=True, **options)
        return result.obs[["domain", "confidence"]]

    settings = {"batch_correction": "standardize", "max_edge": 35, "smooth_rounds": 1}
    assert run(variant="paper").equals(run(**settings))
    for name, value in {"batch_correction": "on", "max_edge": 25, "smooth_rounds": 0}.items():
        changed = run(variant="paper", **{name: value})
        assert changed.equals(run(**settings | {name: value}))
        assert not changed.equals(run(variant="paper"))


def test_the_papers_variant_keeps_the_edges_of_spots():
    adata = stripes(n_side=24)  # Over 35 µm apart.
    found = domains(adata, n_domains=4, variant="paper", um_per_unit=1)
    assert found.equals(domains(adata, n_domains=4, variant="paper"))
    assert adjusted_rand_score(adata.obs["truth"], found) > 0.9
