"""The cohort's steps, without Dask."""

import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    QUICK,
    changed,
    read_table,
    results,
    stamps,
    unfinished,
    wait_until,
    write_samples,
    write_sheet,
)
from sklearn.metrics import adjusted_rand_score
from tissues import stripes

import parcella as pc

SERIAL = ("--workers", 0, *QUICK)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="module")
def drawn(cli, rows, tmp_path_factory):
    """With every output, and a reference of its own."""
    folder = tmp_path_factory.mktemp("drawn")
    sheet = write_sheet(folder, rows)
    cli("cohort", sheet, "-o", folder / "out", "-k", 4, "--workers", 0)
    return folder / "out"


@pytest.fixture(scope="module")
def healthy(cli, rows, tmp_path_factory):
    """A reference that lacks one domain."""
    file = tmp_path_factory.mktemp("healthy") / "reference.h5"
    cli("reference", *(row["path"] for row in rows[:3]), "--labels", "truth", "-o", file)
    return file


@pytest.fixture
def run(cli, healthy, tmp_path):
    def attempt(rows, *options, out="out", **settings):
        sheet = write_sheet(tmp_path, rows)
        options = ("-o", tmp_path / out, "--reference", healthy, *SERIAL, *options)
        return cli.attempt("cohort", sheet, *options, **settings)

    return attempt


def all_cells(folder, rows):
    return pd.concat(read_table(folder / "samples" / row["sample"] / "cells.csv") for row in rows)


def truth_of(rows):
    return np.concatenate([ad.read_h5ad(row["path"]).obs["truth"] for row in rows])


def test_domains_mean_the_same_in_all_samples(drawn, rows):
    assert adjusted_rand_score(truth_of(rows), all_cells(drawn, rows)["domain"]) > 0.8
    assert pc.Reference.load(drawn).domains == ["1", "2", "3", "4"]


def test_summaries_are_those_of_the_cells(drawn, rows):
    cells = all_cells(drawn, rows)
    composition = read_table(drawn / "composition.csv").query("n_cells > 0")
    counts = composition.set_index(["sample", "domain"])["n_cells"].to_dict()
    assert counts == cells.groupby(["sample", "domain"]).size().to_dict()
    assert read_table(drawn / "samples.csv")["group"].tolist() == [row["group"] for row in rows]
    last = ad.read_h5ad(drawn / "samples/s5/result.h5ad")
    means = last.to_df().groupby(last.obs["domain"], observed=True).mean().stack()
    merged = read_table(drawn / "pseudobulk.csv").query("sample == 's5'")
    merged = merged.set_index(["domain", "feature"])["mean"]
    np.testing.assert_allclose(merged, [means[key] for key in merged.index], rtol=1e-4)


def test_other_commands_take_the_folder_or_say_what_to_run(cli, drawn, tmp_path):
    folder = shutil.copytree(drawn, tmp_path / "out")
    cli("compare", folder, "--by", "group")
    assert set(read_table(folder / "comparison.csv")["group_a"]) <= {"ill", "well"}
    cli("report", folder, "--title", "Six samples")
    page = (folder / "report.html").read_text()
    data = json.loads(page.partition('id="data">')[2].partition("</script>")[0])
    assert (data["title"], data["cells"], len(data["samples"])) == ("Six samples", 7200, 6)
    assert data["testCount"] > 0
    assert "samples/NAME" in cli.error("describe", folder)
    cli("describe", folder / "samples/s0", "--skip", "trajectory")
    cli("evaluate", folder / "samples/s0", "--truth", "truth")


def test_evaluate_scores_a_cohort_as_it_does_one_result(cli, run, rows, healthy, tmp_path):
    bare = ad.read_h5ad(rows[1]["path"])
    del bare.obs["truth"]
    bare.write_h5ad(tmp_path / "bare.h5ad")
    rows = [rows[0], {**rows[1], "path": tmp_path / "bare.h5ad"}, *rows[2:]]
    out, one = tmp_path / "out", tmp_path / "one"
    run(rows)
    cli("extend", tmp_path / "sheet.csv", "--reference", healthy, "-o", one, *QUICK)
    assert "s1" in cli.attempt("evaluate", out, "--truth", "truth").stderr
    cli("evaluate", one, "--truth", "truth")
    for file in ["evaluation.csv", "evaluation_classes.csv"]:
        pd.testing.assert_frame_equal(pd.read_csv(out / file), pd.read_csv(one / file))
    del rows[1]
    pooled = adjusted_rand_score(truth_of(rows), all_cells(out, rows)["domain"])
    assert pd.read_csv(out / "evaluation.csv")["ari"].iloc[-1] == pytest.approx(pooled)
    assert "truth" in cli.error("evaluate", out, "--truth", "layer")
    run(rows)
    assert not (out / "evaluation.csv").exists()


def test_labels_and_novel_domains_are_those_of_extend(cli, run, rows, healthy, tmp_path):
    assert run(rows).returncode == 0
    cli("extend", tmp_path / "sheet.csv", "--reference", healthy, "-o", tmp_path / "one", *QUICK)
    cells = all_cells(tmp_path / "out", rows)
    assert cells["domain"].tolist() == read_table(tmp_path / "one/cells.csv")["domain"].tolist()
    novel = read_table(tmp_path / "out/novel_domains.csv")
    pd.testing.assert_frame_equal(novel, read_table(tmp_path / "one/novel_domains.csv"))
    assert novel[["domain", "samples"]].values.tolist() == [["novel_1", 3]]


def test_the_reference_takes_only_the_largest_of_many_novel_domains(cli, tmp_path):
    healthy = stripes(n_regions=2, n_side=16, n_genes=120)
    pc.tl.reference(healthy, "truth").save(reference := tmp_path / "reference.h5")
    rows = []
    for number in range(55):
        tumour = stripes(n_regions=2, n_side=16, n_genes=120, seed=number + 1)
        rng, own = np.random.default_rng(number), tumour.obsm["spatial"][:, 1] < 300
        tumour.X[own] = rng.poisson(
            tumour.X[own].mean(0) * rng.lognormal(0, 1.2, 120), (own.sum(), 120)
        )
        tumour.write_h5ad(path := tmp_path / f"s{number}.h5ad")
        rows.append({"sample": path.stem, "path": path})
    out = tmp_path / "out"
    done = cli.attempt(
        "cohort", write_sheet(tmp_path, rows), "-o", out, "--reference", reference, *SERIAL
    )
    assert done.returncode == 0
    assert "only the 50 largest" in done.stderr
    novel = read_table(out / "novel_domains.csv")["domain"].tolist()
    assert len(novel) > 50
    assert set(all_cells(out, rows)["domain"]) >= set(novel)
    assert pc.Reference.load(out).domains == ["r0", "r1", *novel[:50]]


def test_a_rerun_redoes_only_what_changed(cli, run, rows, tmp_path):
    out = tmp_path / "out"
    rows = [{**rows[0], "path": shutil.copy(rows[0]["path"], tmp_path)}, *rows[1:]]
    run(rows[:5])
    cli("compare", out, "--by", "group")

    def redone(*arguments):
        before = stamps(out)
        assert (done := run(*arguments)).returncode == 0, done.stderr
        return changed(before, out)

    Path(rows[0]["path"]).touch()
    assert redone(rows[:5]) == []
    assert (out / "comparison.csv").exists()
    assert redone(rows) == ["s5"]
    assert not (out / "comparison.csv").exists()
    ad.read_h5ad(rows[0]["path"])[:1000].write_h5ad(rows[0]["path"])
    (out / "samples/s4/cells.csv").unlink()
    assert redone(rows) == ["s0", "s4"]
    run(rows, out="fresh")
    assert results(out) == results(tmp_path / "fresh")
    assert len(redone(rows, "--no-novel")) == 6
    assert redone(rows[1:], "--no-novel") == []
    assert "s0" in stamps(out)
    assert "s0" not in set(read_table(out / "composition.csv")["sample"])
    assert len(redone(rows[:2], "--no-novel", "--force")) == 2


def test_a_drawn_reference_is_kept_until_its_settings_change(cli, rows, tmp_path):
    out = tmp_path / "out"
    options = ("-o", out, "--no-novel", "--draw-size", 2000, *SERIAL)
    cli("cohort", write_sheet(tmp_path, rows[3:5]), *options, "-k", 4)
    before, reference = stamps(out), pc.Reference.load(out)
    assert json.loads((out / "run.json").read_text())["choices"]["drawn_cells"] == 2000
    cli("cohort", write_sheet(tmp_path, rows[3:]), *options, "-k", 4)
    assert changed(before, out) == ["s5"]
    assert pc.Reference.load(out) == reference
    cli("cohort", tmp_path / "sheet.csv", *options, "-k", 3)
    assert changed(before, out) == ["s3", "s4", "s5"]
    assert set(all_cells(out, rows[3:])["domain"]) == {"1", "2", "3"}


def test_bad_samples_spoil_neither_the_draw_nor_the_others(cli, rows, tmp_path):
    (tmp_path / "cut.h5ad").write_bytes(rows[0]["path"].read_bytes()[:5000])
    other = ad.read_h5ad(rows[0]["path"])
    other.var_names = "other_" + other.var_names
    other.write_h5ad(tmp_path / "panel.h5ad")
    bad = [{"sample": name, "path": f"{name}.h5ad"} for name in ["cut", "gone", "panel"]]
    out = tmp_path / "out"
    message = cli.error(
        "cohort", write_sheet(tmp_path, bad + rows[:2]), "-o", out, *SERIAL, "-k", 3
    )
    assert "3 of 5 samples failed" in message
    status = read_table(out / "status.csv")
    assert status["status"].tolist() == ["failed"] * 3 + ["done"] * 2
    assert "features" in status["message"][2]
    assert sorted(stamps(out)) == read_table(out / "samples.csv")["sample"].tolist() == ["s0", "s1"]


def test_names_neither_escape_nor_collide(run, rows, tmp_path):
    names = ["../../up", "a/b", "a_b", "A_B", "..", 'say "é"', "=1+1", "x" * 300, "Patient 7"]
    assert run([{"sample": name, "path": rows[0]["path"]} for name in names]).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "sheet.csv"]
    folders = read_table(tmp_path / "out/status.csv")["folder"]
    assert folders.str.lower().is_unique
    assert folders.iloc[-1] == "samples/Patient 7"
    for name, folder in zip(names, folders, strict=True):
        assert (tmp_path / "out" / folder).resolve().parent == tmp_path.resolve() / "out/samples"
        written = read_table(tmp_path / "out" / folder / "cells.csv")["sample"][0]
        assert written.removeprefix("'") == name


def test_a_killed_run_resumes(cli, run, rows, healthy, tmp_path):
    rows = [{**row, "sample": f"r{at}"} for at, row in enumerate(rows * 3)]
    out = tmp_path / "out"
    command = ["cohort", write_sheet(tmp_path, rows), "-o", out, "--reference", healthy, *SERIAL]
    with subprocess.Popen([*cli.program, *map(str, command)]) as process:
        wait_until(lambda: stamps(out))
        process.send_signal(signal.SIGSTOP)
        assert "another run" in run(rows).stderr
        process.kill()
    finished = stamps(out)
    assert len(finished) < len(rows)
    assert "unfinished" in cli.error("compare", out, "--by", "group")
    (out / "samples/.parcella-killed/r9").mkdir(parents=True)
    assert run(rows).returncode == run(rows, out="fresh").returncode == 0
    assert finished.items() <= stamps(out).items()
    assert results(out) == results(tmp_path / "fresh")
    assert not unfinished(out)


@pytest.mark.parametrize("limit", [200, 20_000, 150_000])
def test_a_full_disk_loses_nothing(run, rows, tmp_path, limit):
    out = tmp_path / "out"
    run(rows[:2])
    finished, before = stamps(out), results(out)
    fill = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
    done = run(rows[:4], preexec_fn=fill)
    assert done.returncode == 1
    assert "free space" in done.stderr
    assert finished.items() <= stamps(out).items()
    assert not unfinished(out)
    left = results(out)
    assert run(rows[:4]).returncode == 0
    after = results(out)
    assert all(content in (before.get(file), after[file]) for file, content in left.items())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-k", 3], "leave out -k or --reference"),
        (["--scheduler", "tcp://127.0.0.1:0"], "leave out --workers or --scheduler"),
        (["--outputs", "pdf"], "--outputs"),
        (["--ratio", 7], "--ratio is 7"),
    ],
)
def test_bad_settings_leave_nothing(run, rows, tmp_path, options, cause):
    done = run(rows, *options)
    assert done.returncode == 1
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_other_files_are_never_replaced(cli, run, rows, drawn, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "not a Parcella result" in run(rows, "--force").stderr
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["notes.txt"]
    message = cli.error("cohort", tmp_path / "sheet.csv", "-o", drawn, "--reference", drawn)
    assert "its own --reference" in message
