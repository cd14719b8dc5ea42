"""The examples in the docs, run page by page, and the demo."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mirror import mirror_of

from bench import DATA

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run:[^\n]*-->\n+)?```(sh|python)\n(.*?)```", re.DOTALL)


def examples(page):
    return [(kind, code) for skipped, kind, code in BLOCK.findall(page.read_text()) if not skipped]


@pytest.fixture
def example_host(tmp_path, monkeypatch):
    with mirror_of(DATA / "kidney_download", tmp_path / "cache", monkeypatch):
        yield


@pytest.mark.usefixtures("example_host")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(cli, page, tmp_path, monkeypatch, request):
    if any(re.search(r"\bdata/|(parcella |pc\.)example", code) for _, code in examples(page)):
        request.getfixturevalue("shared_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    os.symlink(DATA, "data")
    cli("simulate", "-o", "cohort.h5ad")
    names = {"__name__": "example"}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        script = f'set -e\nparcella() {{ "{sys.executable}" -m parcella "$@"; }}\n{code}'
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_finds_its_planted_domains_and_says_that_they_are_simulated(cli, tmp_path):
    printed = cli("demo", cwd=tmp_path).stdout
    assert "Found 6 domains in the simulated cohort" in printed
    assert float(re.search(r"ARI ([\d.]+)", printed)[1]) > 0.85
    assert "simulated" in (tmp_path / "demo/report.html").read_text()


def test_the_command_starts_without_the_scientific_stack():
    call = [sys.executable, "-X", "importtime", "-m", "parcella", "--version"]
    imported = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    assert "parcella._core" in imported
    assert not re.search("numpy|pandas|anndata", imported)
