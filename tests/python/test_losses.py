"""Parcella replaces only what it wrote, and opens no door to other accounts."""

import fcntl
import json
import os
import shutil
import subprocess
import sys

import pytest
from cohorts import write_sheet

import parcella as pc


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    path = tmp_path_factory.mktemp("losses") / "cells.h5ad"
    pc.simulate(n_cells=200, n_domains=3).write_h5ad(path)
    return path


@pytest.fixture
def out(cli, cells, tmp_path):
    cli("scgp", cells, "-o", tmp_path / "out", "-k", 3, "--outputs", "cells")
    return tmp_path / "out"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["samples.csv", "outlines/sample_1.geojson"])
@pytest.mark.parametrize("was_described", [False, True])
def test_describe_spares_a_file_that_the_user_wrote_or_changed(cli, out, name, was_described):
    if was_described:
        cli("describe", out)
        cli("describe", out)
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = contents(out)
    assert name in cli.error("describe", out)
    assert contents(out) == before
    (out / name).unlink()
    cli("describe", out)


def test_a_folder_and_its_files_keep_their_permissions(cli, cells, out):
    identity = out.stat().st_ino
    out.chmod(0o2750)
    (out / "cells.csv").chmod(0o600)
    cli("scgp", cells, "-o", out, "-k", 2, "--force", umask=0o022)
    # That the folder itself stays is what lets it be a mount point.
    assert (out.stat().st_ino, out.stat().st_mode & 0o7777) == (identity, 0o2750)
    assert (out / "cells.csv").stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(out)) == sorted(
        ["run.json", *json.loads((out / "run.json").read_text())["files"]]
    )
    reference = out.parent / "reference.h5"
    reference.touch(0o600)
    cli("reference", out, "-o", reference, "--force", umask=0o022)
    assert reference.stat().st_mode & 0o777 == 0o600


def test_an_empty_current_folder_can_be_the_output(cli, cells, tmp_path):
    cli("scgp", cells, "-o", ".", "-k", 2, "--outputs", "cells", cwd=tmp_path)
    assert (tmp_path / "cells.csv").exists()


@pytest.mark.parametrize("command", ["describe", "scgp"])
def test_commands_on_one_folder_take_turns(cli, cells, out, command):
    rest = [out] if command == "describe" else [cells, "-o", out, "-k", "2", "--force"]
    before = contents(out)
    held = os.open(out, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    with subprocess.Popen([*cli.program, command, *rest, "-q"]) as process:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1.5)
            assert contents(out).items() >= before.items()
            assert not (out / "markers.csv").exists()
        finally:
            os.close(held)
    assert process.returncode == 0
    assert contents(out) != before


@pytest.fixture
def study(cli, cells, tmp_path):
    """A finished and compared cohort, and the command that resumes it from a sheet."""
    shutil.copy(cells, tmp_path)
    rows = [{"sample": f"sample_{n}", "path": tmp_path / "cells.h5ad"} for n in range(1, 7)]
    options = ("-o", tmp_path / "study", "-k", 3, "--workers", 0, "--outputs", "cells")
    cli("cohort", write_sheet(tmp_path, rows), *options)
    cli("compare", tmp_path / "study", "--by", "condition")
    return tmp_path / "study", lambda sheet, *more: ("cohort", sheet, *options, *more)


def test_a_cohort_spares_a_sheet_that_is_kept_in_its_folder(cli, study, tmp_path):
    folder, command = study
    shutil.copy(tmp_path / "sheet.csv", folder / "samples.csv")
    before = contents(folder)
    assert "would destroy the input" in cli.error(*command(folder / "samples.csv"))
    assert "samples.csv" in cli.error(*command(tmp_path / "sheet.csv", "--force"))
    assert contents(folder) == before


def test_another_study_replaces_a_cohort_only_by_force(cli, study, tmp_path):
    folder, command = study
    pc.simulate(n_samples=1, n_cells=300, seed=1).write_h5ad(tmp_path / "other.h5ad")
    sheet = write_sheet(tmp_path, [{"sample": "other", "path": tmp_path / "other.h5ad"}])
    before = contents(folder)
    assert "none of the sheet's samples" in cli.error(*command(sheet))
    assert contents(folder) == before
    cli(*command(sheet, "--force"))
    assert (folder / "samples.csv").read_text().splitlines()[1].startswith("other")


@pytest.mark.parametrize("options", [(), ("--force",)])
@pytest.mark.parametrize("spoil", [os.remove, lambda path: path.write_text("no data")])
def test_a_rerun_that_can_read_nothing_changes_nothing(cli, study, tmp_path, spoil, options):
    folder, command = study
    before = contents(folder)
    spoil(tmp_path / "cells.h5ad")
    cli.error(*command(tmp_path / "sheet.csv", *options))
    assert contents(folder) == before


LOCAL_CLUSTER = """
import urllib.error, urllib.request
from distributed import Client
from parcella._dask import Pool

pool = Pool(None, "", 1)
scheduler = pool._client.cluster.scheduler
try:
    Client(scheduler.address.replace("tls:", "tcp:"), timeout=1).close()
    print("a client without keys got in")
except OSError:
    pass
try:
    urllib.request.urlopen(f"http://127.0.0.1:{scheduler.http_server.port}/info/main/workers.html")
    print("a page was served")
except urllib.error.HTTPError:
    pass
print(pool._client.submit(abs, -7).result())
pool.close()
"""


def test_the_local_cluster_answers_only_to_the_run_that_started_it():
    call = [sys.executable, "-c", LOCAL_CLUSTER]
    done = subprocess.run(call, capture_output=True, text=True, timeout=200, check=False)
    assert done.stdout == "7\n", done.stderr
