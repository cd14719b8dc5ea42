"""Rows of a cohort's sheet that pick their samples out of one file."""

import resource

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, changed, read_table, results, stamps, write_sheet
from scipy import sparse

import parcella as pc

NAMES = ["a", "b", "c"]
OPTIONS = ("-k", 3, "--workers", 0, *QUICK)


@pytest.fixture(scope="module")
def joined():
    adata = pc.simulate(n_samples=3, n_cells=500, n_domains=3, seed=2)
    adata.obs = adata.obs[["sample", "truth"]].copy()
    adata.obs["sample"] = adata.obs["sample"].cat.rename_categories(NAMES)
    adata.layers["twice"] = sparse.csr_matrix(adata.X * 2)
    adata.raw = adata[:, :5]
    adata.obsm["spatial"] = adata.obsm["spatial"].astype(float) + 1e9
    adata.obsm["mix"] = pd.DataFrame({"share": np.arange(adata.n_obs) / 2}, adata.obs_names)
    adata.uns["spatial"] = {name: {"image": np.zeros(3)} for name in NAMES}
    return adata


def rows_of(file, names=NAMES):
    return [{"sample": name, "path": file} for name in names]


@pytest.mark.parametrize("form", ["dense", "csr", "csc", "interleaved", "zarr"])
def test_one_file_gives_what_a_file_per_sample_does(cli, joined, tmp_path, form):
    order = np.random.default_rng(0).permutation(joined.n_obs)
    adata = joined[order if form == "interleaved" else slice(None)].copy()
    if form.startswith("cs"):
        adata.X = sparse.csr_matrix(adata.X).asformat(form)
    file = tmp_path / ("all.zarr" if form == "zarr" else "all.h5ad")
    (adata.write_zarr if form == "zarr" else adata.write_h5ad)(file)
    for name in NAMES:
        adata[adata.obs["sample"] == name].copy().write_h5ad(tmp_path / f"{name}.h5ad")
    sheet = write_sheet(tmp_path, [{"sample": name, "path": f"{name}.h5ad"} for name in NAMES])
    pc.cohort(sheet, tmp_path / "apart", n_domains=3, n_workers=0, outputs=["cells"])
    out = tmp_path / "out"
    sheet = write_sheet(tmp_path, rows_of(file))
    pc.cohort(sheet, out, n_domains=3, n_workers=0, outputs=["cells", "h5ad"])
    assert results(out) == results(tmp_path / "apart")

    written, own = ad.read_h5ad(out / "samples/b/result.h5ad"), ad.read_h5ad(tmp_path / "b.h5ad")
    assert (written.layers["twice"] != own.layers["twice"]).nnz == 0
    np.testing.assert_array_equal(written.raw.X, own.raw.X)
    np.testing.assert_array_equal(written.obsm["spatial"], own.obsm["spatial"])
    np.testing.assert_array_equal(written.obsm["mix"], own.obsm["mix"])
    assert list(written.uns["spatial"]) == ["b"]
    assert not (out / "work/parts").exists()


def test_a_rerun_redoes_only_the_sample_that_changed_in_the_file(cli, joined, tmp_path):
    adata, out = joined.copy(), tmp_path / "out"
    adata.write_h5ad(file := tmp_path / "all.h5ad")
    sheet = write_sheet(tmp_path, rows_of(file))
    cli("cohort", sheet, "-o", out, *OPTIONS)
    before = stamps(out)
    adata[1:].copy().write_h5ad(file)
    cli("cohort", sheet, "-o", out, *OPTIONS)
    assert changed(before, out) == ["a"]
    cli("evaluate", out, "--truth", "truth")

    before = results(out)
    fill = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    assert "free space" in cli.attempt("cohort", sheet, "-o", out, *OPTIONS, preexec_fn=fill).stderr
    assert results(out) == before


def test_a_mistyped_name_and_a_damaged_file_fail_their_rows_alone(cli, joined, tmp_path):
    joined.write_h5ad(file := tmp_path / "all.h5ad")
    (cut := tmp_path / "cut.h5ad").write_bytes(file.read_bytes()[:5000])
    sheet = write_sheet(tmp_path, rows_of(file, ["a", "B"]) + rows_of(cut, ["x", "y"]))
    assert "name one of: a, b, c" in cli.error("cohort", sheet, "-o", tmp_path / "out", *OPTIONS)
    status = read_table(tmp_path / "out/status.csv")
    assert status["status"].tolist() == ["done", "failed", "failed", "failed"]
    assert "damaged" in status["message"][3]


@pytest.mark.parametrize(("factor", "kind"), [(1, "counts"), (2, "intensities")])
def test_a_note_of_what_the_values_are_holds_for_the_parts(cli, joined, tmp_path, factor, kind):
    adata = joined.copy()
    adata.X = np.rint(adata.X)
    adata.uns["parcella"] = {"values": {"kind": "counts", "total": adata.X.sum(dtype=float)}}
    adata.X *= factor
    adata.write_h5ad(file := tmp_path / "all.h5ad")
    done = cli.attempt(
        "cohort", write_sheet(tmp_path, rows_of(file)), "-o", tmp_path / "out", *OPTIONS
    )
    assert f"treated as {kind}" in done.stderr


def test_data_in_place_of_a_sheet_gets_the_remedy(cli, joined, tmp_path):
    joined.write_h5ad(file := tmp_path / "all.h5ad")
    assert "not a sheet" in cli.error("cohort", file, "-o", tmp_path / "out")


def test_a_large_table_is_not_read_for_every_row(cli, tmp_path):
    with (table := tmp_path / "cells.csv").open("w") as file:
        file.write("sample,x,y,CD3\n")
        file.truncate(101_000_000)
    sheet = write_sheet(tmp_path, rows_of(table, "abcde"))
    assert "parcella convert" in cli.error("cohort", sheet, "-o", tmp_path / "out", *OPTIONS)
    assert not (tmp_path / "out").exists()
