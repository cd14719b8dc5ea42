import json
import os
import resource
import shutil

import numpy as np
import pytest
from tissues import make_adata


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (480_000_000, 480_000_000))


@pytest.mark.parametrize(("method", "estimate"), [("partition", 0.5), ("scgp", 0.8), ("sgae", 1.0)])
def test_a_job_beyond_the_memory_is_refused_with_the_estimate(cli, tmp_path, method, estimate):
    rng = np.random.default_rng(0)
    cells = 1_500_000
    adata = make_adata(rng.random((cells, 2), np.float32), rng.random((cells, 2)))
    adata.write_h5ad(tmp_path / "in.h5ad")
    call = [method, "in.h5ad", "-o", "out", "--threads", 1, "--outputs", "cells"]
    message = cli.error(*call, cwd=tmp_path, preexec_fn=limit_memory)
    assert f"would take about {estimate} GB of memory" in message
    assert "parcella cohort" in message
    assert os.listdir(tmp_path) == ["in.h5ad"]


def test_a_job_is_refused_from_the_headers_before_anything_is_read(cli, tmp_path):
    """Each file would fit alone. The first is damaged, which reading it would show."""
    rng = np.random.default_rng(0)
    adata = make_adata(rng.random((400_000, 2), np.float32), rng.random((400_000, 2)))
    adata.obsm["spatial"][0] = np.nan
    names = [f"{number}.h5ad" for number in range(4)]
    adata.write_h5ad(tmp_path / names[0])
    for name in names[1:]:
        shutil.copy(tmp_path / names[0], tmp_path / name)
    call = ["partition", "-o", "out", "--threads", 1]
    assert "coordinate" in cli.error(*call, names[0], cwd=tmp_path, preexec_fn=limit_memory)
    message = cli.error(*call, *names, cwd=tmp_path, preexec_fn=limit_memory)
    assert "1600000 cells would take about" in message


def test_the_default_thread_count_follows_the_affinity(cli, tmp_path):
    def threads_on(processors):
        def pin():
            os.sched_setaffinity(0, processors)

        cli("scgp", "in.h5ad", "-o", "out", "-k", 3, "--force", cwd=tmp_path, preexec_fn=pin)
        return json.loads((tmp_path / "out/run.json").read_text())["choices"]["threads"]

    cli("simulate", "-o", tmp_path / "in.h5ad", "--samples", 1)
    allowed = sorted(os.sched_getaffinity(0))
    assert threads_on(allowed[:1]) == 1
    assert 1 <= threads_on(allowed) <= len(allowed)
