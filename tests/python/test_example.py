"""`pc.example` and `parcella example`, against a server on loopback."""

import hashlib
import os
import signal
import subprocess
import sys
import time

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from mirror import mirror_of

import parcella as pc
from parcella import _example

CONDITIONS = {"left": "healthy", "right": "ill"}
VALUES = "right.expression.csv"


@pytest.fixture
def published(tmp_path):
    """Made-up files in the kidney's layout."""
    (folder := tmp_path / "published").mkdir()
    rng = np.random.default_rng(0)
    for sample in CONDITIONS:
        tables = {
            "cell_data": {"X": rng.uniform(0, 500, 300), "Y": rng.uniform(0, 500, 300)},
            "expression": {name: rng.lognormal(3, 1, 300) for name in ("CD31", "CD45", "EpCAM")},
            "scgp_annotations": {"SCGP": np.arange(300) % 3 - 1},
        }
        for kind, columns in tables.items():
            table = pd.DataFrame(columns, index=pd.RangeIndex(1, 301, name="CELL_ID"))
            table.to_csv(folder / f"{sample}.{kind}.csv")
    return folder


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache/tiny"


@pytest.fixture
def server(published, cache, monkeypatch):
    sums = [f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}" for f in published.iterdir()]
    tiny = _example.Example("unused:", "\n".join(sorted(sums)), 0.5, CONDITIONS, "made up")
    monkeypatch.setitem(_example.EXAMPLES, "tiny", tiny)
    with mirror_of(published, cache.parent, monkeypatch) as server:
        yield server


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_files_become_one_anndata(server, published, capsys):
    adata = pc.example("tiny")
    assert capsys.readouterr().err.count("downloading http://127.0.0.1") == 6
    assert adata.uns["parcella"]["um_per_unit"] == 0.5
    for sample, condition in CONDITIONS.items():
        cells = adata[adata.obs["sample"] == sample]
        assert set(cells.obs["condition"]) == {condition}
        values = pd.read_csv(published / f"{sample}.expression.csv", index_col=0)
        np.testing.assert_allclose(cells.to_df(), values, rtol=1e-6)
        positions = pd.read_csv(published / f"{sample}.cell_data.csv", index_col=0)
        np.testing.assert_allclose(cells.obsm["spatial"], positions)
        assert list(cells.obs["scgp_published"].cat.codes[:3]) == [-1, 0, 1]


def test_a_full_cache_needs_no_server(server, monkeypatch):
    first = pc.example("tiny")
    monkeypatch.delenv("PARCELLA_EXAMPLE_MIRROR")  # Leaves an address that nothing can open.
    np.testing.assert_array_equal(pc.example("tiny").X, first.X)
    assert len(server.requested) == 6


def test_a_file_damaged_in_the_cache_is_fetched_again(server, published, cache):
    pc.example("tiny")
    (cache / VALUES).write_text((cache / VALUES).read_text().replace("1", "2"))
    pc.example("tiny")
    assert server.requested[6:] == [VALUES]
    assert contents(cache) == contents(published)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda data: data.replace(b"1", b"2"), "has the wrong checksum"),
        (lambda data: data[: len(data) // 2], "cannot be downloaded"),
    ],
    ids=["corrupted", "cut off"],
)
def test_a_bad_download_is_not_kept_and_the_next_try_resumes(
    server, published, cache, fault, message
):
    server.faults[VALUES] = fault
    with pytest.raises(OSError, match=f"{VALUES} {message}.*PARCELLA_EXAMPLE_MIRROR"):
        pc.example("tiny")
    assert contents(cache).items() < contents(published).items()
    server.faults.clear()
    pc.example("tiny")
    assert contents(cache) == contents(published)
    assert sorted(server.requested) == sorted([*os.listdir(published), VALUES])


def test_other_failures_name_their_remedy(server, published, monkeypatch):
    with pytest.raises(ValueError, match="no example 'liver'; choose from: kidney"):
        pc.example("liver")
    (published / VALUES).rename(published / "moved")
    with pytest.raises(OSError, match=f"{VALUES} cannot be downloaded .404"):
        pc.example("tiny")
    monkeypatch.setenv("PARCELLA_CACHE", str(published / "moved"))
    with pytest.raises(OSError, match="set PARCELLA_CACHE to another folder"):
        pc.example("tiny")


@pytest.fixture
def command(server, cli, tmp_path, monkeypatch):
    """The command line, in a Python that knows the made-up example."""
    code = (
        "import sys; from parcella._example import *; from parcella.__main__ import main\n"
        f"EXAMPLES['tiny'] = {_example.EXAMPLES['tiny']!r}; sys.exit(main())"
    )
    monkeypatch.setattr(cli, "program", (sys.executable, "-c", code))
    monkeypatch.chdir(tmp_path)
    return cli


def test_the_command_prints_an_input_that_needs_no_option(command, tmp_path):
    assert command("example", "tiny").stdout == "tiny/samples.csv\n"
    command("partition", "tiny/samples.csv", "-o", "out", "-k", 2, "--outputs", "h5ad")
    result = ad.read_h5ad("out/result.h5ad")
    assert dict(zip(result.obs["sample"], result.obs["condition"], strict=True)) == CONDITIONS
    assert result.uns["parcella"]["um_per_unit"] == 0.5

    written = (tmp_path / "tiny/left.h5ad").stat().st_mtime_ns
    assert command("example", "tiny", "--quiet").stderr == ""
    assert (tmp_path / "tiny/left.h5ad").stat().st_mtime_ns == written


def test_the_command_replaces_no_file_of_the_users(command, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "samples.csv").write_text("my own")
    assert "mine/samples.csv differs" in command.error("example", "tiny", "-o", "mine")
    assert contents(mine) == {"samples.csv": b"my own"}
    assert "choose from: kidney" in command.error("example", "liver")
    assert not (tmp_path / "liver").exists()


def test_ctrl_c_during_a_download_leaves_only_whole_files(command, server, published, cache):
    def interrupt(data):
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)  # The command looks for signals only now and then.
        return data

    server.faults["left.expression.csv"] = interrupt
    with subprocess.Popen([*command.program, "example", "tiny"], stderr=subprocess.PIPE) as process:
        try:
            assert process.communicate(timeout=60)[1].endswith(b"error: interrupted\n")
        finally:
            process.kill()
    assert process.returncode == 128 + signal.SIGINT
    assert contents(cache).items() < contents(published).items()
    assert not os.path.exists("tiny")


def test_the_kidney_is_the_published_one(shared_data, tmp_path, monkeypatch):
    with mirror_of(shared_data / "kidney_download", tmp_path, monkeypatch):
        found = pc.example("kidney")
    known = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    known = known[known.obs["scgp_published"].notna()]
    np.testing.assert_allclose(found.X, known[:, found.var_names].X, rtol=1e-6)
    micrometres = found.obsm["spatial"] * found.uns["parcella"]["um_per_unit"]
    np.testing.assert_allclose(micrometres, known.obsm["spatial"], rtol=1e-6)
    assert list(found.obs["condition"]) == list(known.obs["condition"])
    assert list(found.obs["scgp_published"].cat.codes) == list(
        known.obs["scgp_published"].astype(int)
    )
