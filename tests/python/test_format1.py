"""What the first release stored opens whole. See format1/make.sh."""

import json
import tarfile
from pathlib import Path

import anndata as ad
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import parcella as pc

METHODS = ["partition", "scgp", "sgae", "extend"]


@pytest.fixture
def stored(tmp_path):
    """The files, with the inputs' paths in run.json as if they had been made here."""
    with tarfile.open(Path(__file__).parent / "format1/format1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for file in [*tmp_path.rglob("run.json"), *tmp_path.rglob("*.sheet.csv")]:
        file.write_text(file.read_text().replace("/study/", f"{tmp_path}/"))
    return tmp_path


def labels_of(folder):
    if (folder / "cells.csv").exists():
        return pd.read_csv(folder / "cells.csv", dtype=str)["domain"]
    return ad.read_h5ad(folder / "result.h5ad").obs["domain"].astype(str)


@pytest.mark.parametrize("method", [*METHODS, "cohort"])
def test_a_reference_loads_and_labels(stored, method):
    reference = pc.Reference.load(stored / method)
    assert reference.domains == ["1", "2", "3"]
    assert len(reference.features) == (7 if method == "partition" else 8)
    cells = pc.read(stored / "cells.h5ad")
    pc.tl.extend(cells, reference, novel=False)
    own = labels_of(stored / ("partition" if method == "cohort" else method))
    assert adjusted_rand_score(own, cells.obs["domain"]) > 0.6
    assert ("X_sgae" in cells.obsm) == (method in ("sgae", "extend"))


@pytest.mark.parametrize("method", METHODS)
def test_a_result_folder_opens_with_its_labels(cli, stored, method):
    folder = stored / method
    cli("describe", folder)
    described = pd.read_csv(folder / "cell_instances.csv", dtype=str)
    assert described["domain"].tolist() == labels_of(folder).tolist()
    cli("evaluate", folder, "--truth", "truth")
    cli("compare", folder, "--by", "condition")
    cli("report", folder)
    assert f'"method":"{method}"' in (folder / "report.html").read_text()


def test_a_result_folder_keeps_its_settings_and_further_columns(cli, stored):
    folder = stored / "partition"
    borders = pd.read_csv(folder / "borders.csv")
    cli("describe", folder)
    # The edges are those of the run's --max-edge.
    pd.testing.assert_frame_equal(pd.read_csv(folder / "borders.csv"), borders)
    cli("describe", folder, "--domains", "domain_k2")
    assert len(pd.read_csv(folder / "labels_domain_k2/domains.csv")) == 2
    cli("reference", folder, "--labels", "domain_k2", "-o", stored / "two.h5")
    assert "marker_8" not in pc.Reference.load(stored / "two.h5").features


def test_a_result_file_opens_in_python(stored):
    cells = pc.read(stored / "partition/result.h5ad")
    assert set(pc.tl.markers(cells)["domain"]) == {"1", "2", "3"}
    assert pc.tl.instances(cells)["length_unit"].eq("um").all()


def test_a_cohort_opens_and_resumes_with_its_reference(cli, stored):
    folder = stored / "cohort"
    before = {sample.name: labels_of(sample) for sample in (folder / "samples").iterdir()}
    cli("compare", folder, "--by", "condition")
    cli("evaluate", folder, "--truth", "truth")
    cli("report", folder)
    cli("describe", folder / "samples/sample_1")
    reference = pc.Reference.load(folder / "work/reference")

    arguments = json.loads((folder / "run.json").read_text())["arguments"]
    cli(*arguments, "--workers", 0, cwd=stored)
    assert pc.Reference.load(folder / "work/reference") == reference
    for name, labels in before.items():
        assert (labels_of(folder / "samples" / name) == labels).mean() > 0.9
