"""The cohort on Dask. Every process is started here, and listens on the loopback address."""

import importlib
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from cohorts import (
    QUICK,
    read_table,
    results,
    stamps,
    unfinished,
    wait_until,
    write_samples,
    write_sheet,
)
from distributed import Client

import parcella as pc

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def started(*arguments, **settings):
    with subprocess.Popen([sys.executable, *map(str, arguments)], **settings) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    """Has sheet.csv, healthy.h5, and the results `drawn` and `given` of runs without Dask."""
    folder = tmp_path_factory.mktemp("cohort")
    rows = write_samples(folder)
    sheet, healthy = write_sheet(folder, rows), folder / "healthy.h5"
    cli("reference", *(row["path"] for row in rows[:3]), "--labels", "truth", "-o", healthy)
    cli("cohort", sheet, "-o", folder / "drawn", "-k", 4, "--workers", 0, *QUICK)
    cli("cohort", sheet, "-o", folder / "given", "--reference", healthy, "--workers", 0, *QUICK)
    return folder


@pytest.fixture
def cluster(tmp_path):
    """A client of a `dask scheduler`, and a function that starts a `dask worker` for it."""
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = ("scheduler", "--port", 0, "--scheduler-file", file)
        stack.enter_context(started("-m", "dask", *scheduler, *ON_LOOPBACK))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = ("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        client = stack.enter_context(Client(address, set_as_default=False))
        yield client, lambda: stack.enter_context(started("-m", "dask", *worker, *ON_LOOPBACK))


def test_a_cluster_gives_the_same_labels_even_if_a_worker_is_killed(folder, cluster, monkeypatch):
    client, start_worker = cluster
    workers = [start_worker(), start_worker()]
    client.wait_for_workers(2, timeout=120)
    monkeypatch.chdir(folder)  # The workers are elsewhere, so relative paths are tested too.
    given = pc.Reference.load("healthy.h5")
    grown = pc.cohort("sheet.csv", "python", reference=given, client=client, outputs=["cells"])
    assert results(folder / "python") == results(folder / "given")
    assert grown.domains == [*given.domains, "novel_1"]

    # A stopped worker keeps the tasks that it is given, so they are sure to be lost with it.
    workers[0].send_signal(signal.SIGSTOP)
    options = ("--reference", "healthy.h5", "--scheduler", client.scheduler.address, *QUICK)
    with started("-m", "parcella", "cohort", "sheet.csv", "-o", "killed", *options) as command:
        wait_until(lambda: any((folder / "killed").glob("work/labels/s*")))
        assert command.poll() is None
        workers[0].kill()
        assert command.wait(120) == 0
    assert results(folder / "killed") == results(folder / "given")
    assert not unfinished(folder / "killed")


def test_samples_sent_in_batches_keep_their_own_answers(cli, folder, tmp_path):
    paths = read_table(folder / "sheet.csv")["path"]
    many = [{"sample": f"copy{number}", "path": paths[number % len(paths)]} for number in range(71)]
    many[40]["path"] = tmp_path / "broken.h5ad"
    many[40]["path"].write_text("not HDF5")
    options = (write_sheet(tmp_path, many), "--reference", folder / "healthy.h5", *QUICK)
    for workers in (0, 1):
        out = tmp_path / f"workers{workers}"
        assert cli.attempt("cohort", *options, "-o", out, "--workers", workers).returncode == 1
    status = read_table(out / "status.csv")
    assert list(status.loc[status["status"] != "done", "sample"]) == ["copy40"]
    assert results(out) == results(tmp_path / "workers0")


def test_the_run_ends_when_all_workers_die_but_waits_for_a_first(folder, cluster, tmp_path):
    client, start_worker = cluster
    start_worker()
    client.wait_for_workers(1, timeout=120)

    def die_when_asked_for_an_answer(dask_worker):
        dask_worker.handlers["get_data"] = lambda *_, **__: os._exit(1)

    client.run(die_when_asked_for_an_answer)
    out = tmp_path / "out"
    command = ["-m", "parcella", "cohort", folder / "sheet.csv", "-o", out, "--patience", 0, *QUICK]
    command += ["--reference", folder / "healthy.h5", "--scheduler", client.scheduler.address]
    with started(*command, stderr=subprocess.PIPE, text=True) as first:
        assert "all workers have died" in first.communicate(timeout=120)[1]
    assert first.returncode == 1
    labelled = {file: file.stat().st_mtime_ns for file in out.glob("work/labels/*/extension.h5")}
    assert labelled
    assert not unfinished(out)

    with started(*command, stderr=subprocess.PIPE, text=True) as second:
        assert any("no worker yet" in line for line in second.stderr)
        start_worker()
        assert second.wait(120) == 0
    assert all(file.stat().st_mtime_ns == stamp for file, stamp in labelled.items())
    assert results(out) == results(folder / "given")


def test_the_run_ends_when_the_scheduler_does(folder, cluster, tmp_path):
    client, _ = cluster
    command = ["-m", "parcella", "cohort", folder / "sheet.csv", "-o", tmp_path / "out"]
    command += ["--scheduler", client.scheduler.address]
    scheduler = client.run_on_scheduler(os.getpid)
    with started(*command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(
            lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )
        client.close()
        os.kill(scheduler, signal.SIGKILL)
        assert "the scheduler is gone" in process.communicate(timeout=120)[1]
    assert process.returncode == 1


def test_a_sample_that_kills_its_workers_fails_alone(folder, tmp_path, monkeypatch):
    def run_out_of_memory_on_one(tasks):
        if any(b"s1.h5ad" in task for task in tasks):
            os.kill(os.getpid(), signal.SIGKILL)
        return importlib.import_module("parcella._dask").run_batch(tasks)

    monkeypatch.setattr("parcella._dask.run_batch", run_out_of_memory_on_one)
    settings = {"reference": folder / "healthy.h5", "n_workers": 2, "outputs": ["cells"]}
    with pytest.raises(ValueError, match=r"1 of 6 samples failed.*\n  s1: it killed each worker"):
        pc.cohort(folder / "sheet.csv", tmp_path / "out", **settings)
    assert sorted(stamps(tmp_path / "out")) == ["s0", "s2", "s3", "s4", "s5"]


def test_local_workers_stay_on_loopback_and_give_the_same_labels(folder):
    # As users write scripts: without a guard against being imported.
    (folder / "script.py").write_text(
        "import parcella as pc\n"
        f"pc.cohort({str(folder / 'sheet.csv')!r}, {str(folder / 'local')!r},"
        " n_domains=4, n_workers=2, outputs=['cells'])\n"
    )
    with started(folder / "script.py") as script:
        wait_until(lambda: any((folder / "local").glob("work/pieces/s*")))
        family = [psutil.Process(script.pid), *psutil.Process(script.pid).children(recursive=True)]
        sockets = [socket for process in family for socket in process.net_connections()]
        assert script.wait(120) == 0
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    assert results(folder / "local") == results(folder / "drawn")


def test_ctrl_c_stops_the_command_and_its_workers(folder, tmp_path):
    rows = [{"sample": f"r{at}", "path": folder / "s0.h5ad"} for at in range(500)]
    out = tmp_path / "out"
    command = ("cohort", write_sheet(tmp_path, rows), "-o", out, "--reference", folder / "given")
    settings = {"process_group": 0, "stderr": subprocess.PIPE, "text": True}
    with started("-m", "parcella", *command, "-q", *QUICK, **settings) as process:
        wait_until(lambda: stamps(out))
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=120)[1] == "parcella: error: interrupted\n"
    assert process.returncode == 128 + signal.SIGINT
    assert not unfinished(out)


def test_python_raises_for_a_bad_sample_and_an_unknown_option(folder, tmp_path):
    rows = [{"sample": "good", "path": folder / "s0.h5ad"}, {"sample": "bad", "path": "gone.h5ad"}]
    sheet, settings = write_sheet(tmp_path, rows), {"reference": folder / "given", "n_workers": 0}
    with pytest.raises(TypeError, match="colour"):
        pc.cohort(sheet, tmp_path / "out", colour="red", **settings)
    with pytest.raises(ValueError, match="1 of 2 samples failed"):
        pc.cohort(sheet, tmp_path / "out", **settings)
    assert list(stamps(tmp_path / "out")) == ["good"]
