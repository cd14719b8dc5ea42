"""What a run writes, what it replaces, and what it must never destroy."""

import json
import resource
import signal

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tables import cell_table, dense, two_domains

import parcella as pc


@pytest.fixture
def rich(tmp_path):
    adata = two_domains()
    adata.obs["domain"] = adata.obs["side"]
    adata.obs["confidence"] = pd.array([None, *range(299)], "Int64")
    adata.obs["is_good"] = True
    adata.var["symbol"] = list("abcd")
    adata.layers["counts"] = sparse.csc_matrix(adata.X.round())
    adata.obsm["X_pca"] = adata.X[:, :3].astype("f8")
    adata.obsp["links"] = sparse.eye(300, format="csr")
    adata.uns = {"lab": {"note": "kept"}, "domain_colors": ["red", "blue"]}
    adata.raw = adata
    adata.write_h5ad(tmp_path / "rich.h5ad")
    (tmp_path / "rich.h5ad").chmod(0o444)
    return adata


@pytest.fixture
def run(cli, tmp_path):
    def scgp(*arguments, call=cli, output=tmp_path / "out", **settings):
        return call("scgp", *arguments, "-k", 2, "-o", output, **settings)

    two_domains().write_h5ad(tmp_path / "plain.h5ad")
    return scgp


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_input_is_kept_whole(run, rich, tmp_path):
    run(tmp_path / "rich.h5ad", "--features", "obsm/X_pca")
    result = ad.read_h5ad(tmp_path / "out/result.h5ad")
    own = rich.obs.rename(columns={"domain": "input_domain", "confidence": "input_confidence"})
    pd.testing.assert_frame_equal(result.obs[own.columns], own)
    pd.testing.assert_frame_equal(result.var, rich.var)
    np.testing.assert_array_equal(result.X, rich.X)
    np.testing.assert_array_equal(result.raw.X, rich.X)
    assert (result.layers["counts"] != rich.layers["counts"]).nnz == 0
    assert result.obsm["X_pca"].dtype == "f8"
    assert result.obsp["links"].nnz == 300
    assert result.uns["lab"] == {"note": "kept"}
    assert "red" not in result.uns["domain_colors"]
    assert list(result.uns["input_domain_colors"]) == ["red", "blue"]

    cells = pd.read_csv(
        tmp_path / "out/cells.csv", dtype={"domain": str}, float_precision="round_trip"
    )
    assert list(cells) == ["sample", "cell_id", "x", "y", "domain", "confidence"]
    np.testing.assert_array_equal(cells[["x", "y"]], rich.obsm["spatial"])
    assert list(cells["domain"]) == list(result.obs["domain"])
    np.testing.assert_array_equal(cells["confidence"].astype("f4"), result.obs["confidence"])
    result.write_h5ad(tmp_path / "again.h5ad")


def test_the_slots_are_those_of_python(run, tmp_path):
    run(tmp_path / "plain.h5ad")
    result = ad.read_h5ad(tmp_path / "out/result.h5ad")
    adata = pc.read(tmp_path / "plain.h5ad")
    pc.tl.scgp(adata, n_domains=2)
    pd.testing.assert_frame_equal(result.obs, adata.obs)
    assert set(result.uns["parcella"]["domain"]) == set(adata.uns["parcella"]["domain"])


def test_several_inputs_keep_what_they_share(run, rich, tmp_path):
    other = rich[:200, ::-1].copy()
    other.write_h5ad(tmp_path / "other.h5ad")
    done = run(tmp_path / "rich.h5ad", tmp_path / "other.h5ad", "--features", "obsm/X_pca")
    assert "obsp/links" in done.stderr
    result = ad.read_h5ad(tmp_path / "out/result.h5ad")
    both = np.vstack([rich.X, rich.X[:200]])
    np.testing.assert_array_equal(result.X, both)
    np.testing.assert_array_equal(dense(result.layers["counts"]), both.round())
    assert list(result.var["symbol"]) == list("abcd")
    assert result.obs["is_good"].dtype == bool
    assert list(result.obs["input_domain"]) == [*rich.obs["side"], *other.obs["side"]]
    assert result.uns["inputs"]["other"]["lab"] == {"note": "kept"}


@pytest.mark.parametrize("outputs", ["cells", "h5ad"])
def test_a_result_is_loaded_with_the_users_own_names(cli, run, rich, tmp_path, outputs):
    run("rich.h5ad", "--outputs", outputs, cwd=tmp_path)
    side, own = (
        cli("evaluate", tmp_path / "out", "--truth", name).stdout for name in ("side", "domain")
    )
    assert side.replace("side", "domain") == own
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["inputs"] == [str(tmp_path / "rich.h5ad")]
    assert record["choices"]["n_cells"] == 300
    assert "read" in record["seconds"]


def test_text_stays_text_and_comes_back(cli, run, tmp_path):
    adata = two_domains()
    ids = ["=1+1", "'=1+1", "@x", "-1", "-x", 'a,"b"', "two\nlines", "007", "NA"]
    adata.obs_names = [*ids, *adata.obs_names[len(ids) :]]
    adata.write_h5ad(tmp_path / "+odd.h5ad")
    run(tmp_path / "+odd.h5ad", "--outputs", "cells")
    cells = pd.read_csv(tmp_path / "out/cells.csv", dtype=str, keep_default_na=False)
    assert list(cells["cell_id"][:5]) == ["'=1+1", "''=1+1", "'@x", "-1", "'-x"]
    assert list(cells["cell_id"][5:9]) == ids[5:]
    assert set(cells["sample"]) == {"'+odd"}
    cli("evaluate", tmp_path / "out", "--truth", "side")

    adata[::-1].write_h5ad(tmp_path / "+odd.h5ad")
    assert "no longer those of the inputs" in cli.error(
        "evaluate", tmp_path / "out", "--truth", "side"
    )


def test_only_force_replaces_a_result_with_all_that_commands_added(cli, run, tmp_path):
    run(tmp_path / "plain.h5ad")
    cli("evaluate", tmp_path / "out", "--truth", "side")
    cli("describe", tmp_path / "out")
    before = tree(tmp_path)
    assert "--force" in run(tmp_path / "plain.h5ad", call=cli.error)
    assert tree(tmp_path) == before
    run(tmp_path / "plain.h5ad", "--force", "--outputs", "cells")
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert left == {"cells.csv", "domain_checks.csv", "run.json"}


def test_force_never_destroys_inputs_or_own_files(cli, run, tmp_path):
    run(tmp_path / "plain.h5ad")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/run.json").write_text("{}")
    (tmp_path / "link").symlink_to(tmp_path / "out")
    refused = {"call": cli.error}
    assert "destroy the input" in run(tmp_path / "link/result.h5ad", "--force", **refused)
    (tmp_path / "out/notes.txt").write_text("mine")
    before = tree(tmp_path)
    plain = (tmp_path / "plain.h5ad", "--force")
    assert "notes.txt" in run(*plain, **refused)
    assert "not a Parcella result" in run(*plain, output=tmp_path / "mine", **refused)
    assert "it is a file" in run(*plain, output=tmp_path / "out/notes.txt", **refused)
    assert "destroy the input" in cli.error("convert", *plain, "-o", tmp_path / "plain.h5ad")
    assert tree(tmp_path) == before


@pytest.mark.parametrize("outputs", ["cells", "h5ad"])
@pytest.mark.parametrize("room", [1000, 12_000])
def test_a_failed_write_leaves_all_as_it_was(cli, run, tmp_path, outputs, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    cell_table(600).to_csv(tmp_path / "cells.csv")
    run(tmp_path / "cells.csv", "--outputs", "cells")
    before = tree(tmp_path)
    for output in ("out", "new/deep/out"):
        arguments = (tmp_path / "cells.csv", "--force", "--outputs", outputs)
        assert "free space" in run(
            *arguments, output=tmp_path / output, call=cli.error, preexec_fn=limit_files
        )
    assert tree(tmp_path) == before


def test_convert_keeps_unit_passive_features_and_odd_names(cli, tmp_path):
    frame = cell_table().assign(
        DAPI=lambda cells: 2.5 + np.sin(np.arange(len(cells))), **{"a/b": "text", "_index": "x"}
    )
    frame["DAPI"] = 2.5 + np.sin(np.arange(len(frame)))
    frame.rename(columns={"x": "x_mm", "y": "y_mm"}).to_csv(tmp_path / "cells.csv", index=False)
    cli("convert", tmp_path / "cells.csv", "-o", tmp_path / "cells.h5ad")
    converted, read = ad.read_h5ad(tmp_path / "cells.h5ad"), pc.read(tmp_path / "cells.csv")
    np.testing.assert_array_equal(converted.X, read.X)
    assert list(converted.obs) == ["a_b", "_index_", "sample"]
    for notes in (converted.uns["parcella"], pc.read(tmp_path / "cells.h5ad").uns["parcella"]):
        assert (notes["um_per_unit"], list(notes["passive_features"])) == (1000, ["DAPI"])
