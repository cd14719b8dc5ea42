"""Ctrl-C. The work runs in a child process, which is killed if it does not stop."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from tissues import make_adata, scattered

PATIENCE_SECONDS = 60
SLOW_COUNTS = list(range(2, 200))  # A quarter of an hour's work.


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(90_000, 50)).astype(np.float32)
    make_adata(noise, scattered(300, rng)).write_h5ad(tmp_path / "in.h5ad")
    return tmp_path


def test_ctrl_c_stops_python_which_runs_other_threads_meanwhile(folder):
    script = f"""
import os, signal, threading
import anndata, parcella.tl
adata = anndata.read_h5ad("in.h5ad")
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    parcella.tl.scgp(adata, n_domains={SLOW_COUNTS})
except KeyboardInterrupt:
    print("stopped, with a result:", "domain" in adata.obs)
"""
    call = [sys.executable, "-c", script]
    printed = subprocess.check_output(call, cwd=folder, text=True, timeout=PATIENCE_SECONDS)
    assert printed == "stopped, with a result: False\n"


def test_ctrl_c_stops_the_command_and_leaves_nothing(cli, folder):
    call = [*cli.program, "scgp", "in.h5ad", "-o", "out", "-k", ",".join(map(str, SLOW_COUNTS))]
    with subprocess.Popen(call, cwd=folder, stderr=subprocess.PIPE) as process:
        try:
            process.stderr.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_SECONDS) == 128 + signal.SIGINT
        finally:
            process.kill()
    assert os.listdir(folder) == ["in.h5ad"]
