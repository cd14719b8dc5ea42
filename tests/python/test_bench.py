"""The benchmarks' own measuring and scoring."""

import os
import pkgutil
import subprocess
import sys

import numpy as np
import pytest

import bench
import parcella as pc
from bench.measuring import CommandFailed, measure_process

# These need PyTorch and squidpy, or take ten seconds to compile PyNNDescent.
NOT_IMPORTED = {"bench.sgae.torch_step", "bench.yardsticks.squidpy_bins", "bench.yardsticks.scgp"}


def test_a_process_is_measured_apart_from_its_parent():
    ballast = np.ones(200 << 20, np.uint8)
    work = "import time; held = b'x' * (60 << 20); time.sleep(0.3); print('done')"
    printed, cost = measure_process(sys.executable, "-S", "-c", work)
    assert printed == "done\n"
    assert 60 < cost.peak_mb < ballast.nbytes / 2**20
    assert cost.seconds > cost.cpu_seconds + 0.25
    with pytest.raises(CommandFailed, match="exit 1: the reason"):
        measure_process(sys.executable, "-S", "-c", "raise SystemExit('the reason')")


def test_every_benchmark_can_be_imported():
    names = {module.name for module in pkgutil.walk_packages(bench.__path__, "bench.")}
    assert names > NOT_IMPORTED
    code = "import " + ", ".join(sorted(names - NOT_IMPORTED))
    subprocess.run([sys.executable, "-c", code], cwd=bench.ROOT, check=True)


def test_the_scorer_hides_the_annotation_and_tells_right_from_wrong(tmp_path):
    (tmp_path / "annotated").mkdir()
    adata = pc.simulate(n_samples=1, n_cells=1500, n_domains=3, seed=1)
    adata.write_h5ad(tmp_path / "annotated/planted.h5ad")
    adata.obs["truth"] = np.random.default_rng(0).permutation(adata.obs["truth"])
    adata.write_h5ad(tmp_path / "annotated/shuffled.h5ad")
    spy = tmp_path / "spy"  # Fails on an input in which the annotation is so much as named.
    spy.write_text(f'#!/bin/sh\n! grep -q truth "$2" && exec "{sys.executable}" -m parcella "$@"\n')
    spy.chmod(0o755)
    call = [sys.executable, "-m", "bench.score", "partition", "--parcella", spy]
    printed = subprocess.check_output(
        [*call, "--sets", "planted", "shuffled"],
        cwd=bench.ROOT,
        env=os.environ | {"PARCELLA_BENCHMARK_DATA": str(tmp_path)},
        text=True,
    )
    planted, shuffled = (float(line.split()[1]) for line in printed.splitlines()[1:3])
    assert planted > 0.7
    assert abs(shuffled) < 0.02


@pytest.mark.parametrize(
    ("ci", "data", "outcome"),
    [("true", "data", "1 error"), ("true", "no/data", "1 skipped"), ("", "data", "1 skipped")],
)
def test_missing_data_fails_only_where_ci_should_have_it(tmp_path, ci, data, outcome):
    (tmp_path / "test_it.py").write_text("def test_it(shared_data): ...")
    folders = os.pathsep.join(map(str, [bench.ROOT, bench.ROOT / "tests/python"]))
    settings = {"CI": ci, "PARCELLA_BENCHMARK_DATA": str(tmp_path / data), "PYTHONPATH": folders}
    env = os.environ | settings | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    call = [sys.executable, "-m", "pytest", "-q", "-p", "conftest"]
    done = subprocess.run(call, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert outcome in done.stdout.splitlines()[-1]
