"""Each analysis gives the same from both front ends, on a run whose settings are unusual."""

import inspect
import json
import re

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import parcella as pc
from parcella import _core, _options

FLAGS = [
    *("--features", "layers/counts", "--max-edge", 12, "--components", 4, "--seed", 3),
    *("--variable-genes", 30, "--exclude", "gene_1,gene_2", "--min-counts", 20),
]
KEYWORDS = {
    "layer": "counts",
    "max_edge": 12,
    "n_components": 4,
    "seed": 3,
    "n_top_genes": 30,
    "exclude": ["gene_1", "gene_2"],
    "min_counts": 20,
}
SETS = {"early": ["gene_3", "gene_4"], "late": ["gene_50", "gene_51", "other"]}
TEXTS = ["sample", "domain", "neighbor", "domain_a", "domain_b", "best_domain", "group"]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The counts are in a layer, and X is scaled as scanpy leaves it."""
    cells = pc.simulate(n_cells=700, n_domains=3, values="counts", n_features=60)
    cells.layers["counts"] = cells.X
    logged = np.log1p(cells.X.toarray())
    cells.X = (logged - logged.mean(0)) / (logged.std(0) + 1e-6)
    path = tmp_path_factory.mktemp("parity") / "cells.h5ad"
    cells.write_h5ad(path)
    return path


@pytest.fixture(scope="module")
def folder(cli, source):
    out = source.parent / "out"
    cli("scgp", source, "-o", out, "-k", 3, *FLAGS)
    sets = source.parent / "sets.gmt"
    sets.write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items()))
    axes = ["--margin", "1", "--depth", "2,3"]
    cli("describe", out, "--root", "1", "--gene-sets", sets, *axes)
    cli("compare", out, "--by", "condition", *axes)
    cli("evaluate", out, "--truth", "truth")
    return out


@pytest.fixture(scope="module", params=["run in Python", "result.h5ad"])
def cells(request, source, folder):
    if request.param == "result.h5ad":
        return ad.read_h5ad(folder / "result.h5ad")
    cells = ad.read_h5ad(source)
    pc.tl.scgp(cells, n_domains=3, **KEYWORDS)
    return cells


def assert_same(frame, file):
    written = pd.read_csv(file, dtype=dict.fromkeys(TEXTS, str))
    assert list(frame) == list(written)
    assert len(frame) == len(written) > 0
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            np.testing.assert_allclose(column, written[name], rtol=1e-6, err_msg=name)
        else:
            assert column.astype(object).fillna("").tolist() == written[name].fillna("").tolist()


@pytest.mark.parametrize(
    ("file", "analyse"),
    [
        ("markers", pc.tl.markers),
        ("domains", pc.tl.overview),
        ("pseudobulk", pc.tl.pseudobulk),
        ("borders", pc.tl.borders),
        ("autocorrelation", pc.tl.autocorrelation),
        ("cell_types", pc.tl.cell_types),
        ("gene_sets", lambda cells: pc.tl.gene_sets(cells, SETS)),
        ("composition", pc.tl.composition),
        ("instances", pc.tl.instances),
        ("instance_expression", pc.tl.instance_expression),
        ("paga", lambda cells: pc.tl.trajectory(cells, root=1).paga),
        ("pseudotime_groups", lambda cells: pc.tl.trajectory(cells, root=1).groups),
        ("comparison", lambda cells: pc.tl.compare(cells, by="condition", margin=1, depth=[2, 3])),
        ("evaluation", lambda cells: pc.tl.evaluate(cells, truth="truth")),
    ],
)
def test_an_analysis_is_the_same(cells, folder, file, analyse):
    assert_same(analyse(cells), folder / f"{file}.csv")


def test_margins_depth_and_distances_are_the_same(cells, folder):
    for axis, found in {
        "margin": pc.tl.margins(cells, 1),
        "depth": pc.tl.depth(cells, 2, 3),
    }.items():
        for name, table in found._asdict().items():
            assert_same(table, folder / f"{axis}_{name}.csv")
    pc.tl.instances(cells)
    for file, columns in {
        "margins": ["distance_to_1", "1_band"],
        "depths": ["relative_depth", "depth_band"],
        "instances": ["border_distance", "edge_distance"],
    }.items():
        written = pd.read_csv(folder / f"cell_{file}.csv")[columns]
        ours = cells.obs[columns].reset_index(drop=True).astype(written.dtypes)
        pd.testing.assert_frame_equal(ours, written)


def test_the_runs_settings_matter_here_and_can_be_overridden(cli, cells, folder):
    assert pc.tl.markers(cells)["log2_fold_change"].notna().all()
    assert pc.tl.markers(cells, use_rep="X")["log2_fold_change"].isna().all()
    assert len(pc.tl.instances(cells, max_edge=50)) != len(pc.tl.instances(cells))
    usual = pc.tl.trajectory(cells, n_components=50).paga
    assert not usual.equals(pc.tl.trajectory(cells).paga)


def test_the_outlines_and_the_methods_paragraph_are_the_same(cells, folder, tmp_path):
    written = json.loads((folder / "outlines/sample_1.geojson").read_text())
    assert pc.tl.outlines(cells)["sample_1"] == written
    pages = [pc.report(cells, tmp_path / "page.html"), folder / "report.html"]
    ours, theirs = (re.search(r'"methods":"(.*?)"', page.read_text())[1] for page in pages)
    assert ours == theirs
    assert "(seed 3)" in ours


def test_a_reference_follows_the_run_unless_an_option_is_given_even_at_its_default(
    cli, cells, folder, tmp_path
):
    assert pc.tl.reference(cells) == pc.Reference.load(folder)
    cli("reference", folder, "-o", tmp_path / "zero.h5", "--seed", 0, "--variable-genes", 2000)
    given = pc.Reference.load(tmp_path / "zero.h5")
    assert given == pc.tl.reference(cells, seed=0, n_top_genes=2000)
    assert len(given.features) == 58 > len(pc.Reference.load(folder).features)


@pytest.mark.parametrize(
    ("method", "flags", "keywords"),
    [
        ("partition", ["-k", "3,2", "--levels", 2], {"n_domains": [3, 2], "levels": 2}),
        ("scgp", ["--resolution", 1e-3, "--neighbors", 3], {"resolution": 1e-3, "n_neighbors": 3}),
        ("sgae", ["-k", 3, "--steps", 5], {"n_domains": 3, "model": {"steps": 5}}),
    ],
)
def test_a_method_is_the_same(cli, source, tmp_path, method, flags, keywords):
    cli(method, source, "-o", tmp_path / "out", "--outputs", "h5ad", *flags, *FLAGS)
    written = ad.read_h5ad(tmp_path / "out/result.h5ad")
    cells = ad.read_h5ad(source)
    getattr(pc.tl, method)(cells, **keywords, **KEYWORDS)
    pd.testing.assert_frame_equal(cells.obs, written.obs, check_like=True, check_dtype=False)
    ours, theirs = (each.uns["parcella"]["domain"]["settings"] for each in (cells, written))
    assert ours == {name: np.asarray(value).tolist() for name, value in theirs.items()}


def test_a_cohort_takes_pythons_names(cli, source, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"sample,path\nsample_1,{source}\nsample_2,{source}\n")
    cli("cohort", sheet, "-o", tmp_path / "a", "-k", 3, "--workers", 0, *FLAGS)
    found = pc.cohort(sheet, tmp_path / "b", n_domains=3, n_workers=0, **KEYWORDS)
    assert found == pc.Reference.load(tmp_path / "a")
    a, b = (tmp_path / name / "samples/sample_2/cells.csv" for name in "ab")
    assert a.read_bytes() == b.read_bytes()


def test_each_front_end_spells_options_in_its_own_way(cli, source, tmp_path):
    missing = tmp_path / "missing.h5ad"  # The options are checked before any input.
    message = cli.error("scgp", missing, "-o", tmp_path / "out", "--variable-genes", 0)
    assert message.startswith("--variable-genes is 0")
    cells = ad.read_h5ad(source)
    with pytest.raises(ValueError, match=r"^`n_top_genes` is 0"):
        pc.tl.scgp(cells, n_top_genes=0)
    with pytest.raises(ValueError, match="`n_neighbors=0` with `spatial_edges=False`"):
        pc.tl.scgp(cells, n_neighbors=0, spatial_edges=False)
    with pytest.raises(ValueError, match=r"^`n_features` is 0"):
        pc.simulate(n_features=0)
    with pytest.raises(FileNotFoundError):
        pc.read(missing)
    with pytest.raises(FileNotFoundError):
        pc.Reference.load(missing)
    with pytest.raises(TypeError, match="unexpected keyword argument 'n_top_genes'"):
        pc.tl.borders(cells, n_top_genes=5)


@pytest.mark.parametrize("key", ["values", "um_per_unit", "sample_key", "read"])
def test_no_key_clashes_with_the_notes_on_the_input(key):
    cells = pc.simulate(n_samples=1, n_cells=300, n_domains=2)
    for _ in range(2):
        pc.tl.scgp(cells, n_domains=2, max_edge=12, key_added=key)
    pc.tl.scgp(cells, n_domains=2, max_edge=12)
    pd.testing.assert_frame_equal(pc.tl.instances(cells, key=key), pc.tl.instances(cells))
    assert cells.uns["parcella"]["um_per_unit"] == 1


@pytest.mark.parametrize("name", ["partition", "scgp", "sgae", "extend"])
def test_python_has_every_option_of_a_method_and_documents_it(name):
    function = getattr(pc.tl, name)
    taken = {*inspect.signature(function).parameters, *_options.TissueOptions.__annotations__}
    taken |= pc.tl._sgae.ModelOptions.__annotations__.keys()
    assert _core.option_help(name).keys() | _core.option_help("tissue").keys() <= taken
    assert "n_top_genes\n    How many variable genes" in function.__doc__
