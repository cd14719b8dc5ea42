"""Ordinary slips on the command line and in Python, and what a call must not lose."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from tissues import stripes

import parcella as pc


def small():
    return stripes(n_regions=2, n_side=16, n_genes=20)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("partiton a.h5ad -o out", "'partiton' is no command; start with one of partition, scgp"),
        ("partition a.h5ad", "partition needs -o,--output (The folder to write)"),
        ("partition a.h5ad -O out", "partition does not take '-O'"),
        ("extend a.h5ad -o out", "extend needs --reference"),
        ("scgp -o out", "scgp needs inputs"),
        ("scgp a.h5ad -o out --sample_key s", "scgp does not take '--sample_key'"),
        ("scgp a.h5ad -o out -k five", "five; see `parcella scgp --help`"),
    ],
)
def test_a_wrong_command_line_gets_one_message(cli, line, message):
    done = cli.attempt(*line.split())
    assert done.returncode == 2
    assert done.stderr.startswith("parcella: error: ")
    assert done.stderr.count("\n") == 1
    assert message in done.stderr


def test_the_help_starts_with_the_commands_own_options(cli):
    text = cli("scgp", "--help").stdout
    assert text.index("--n-domains") < text.index("--sample-key")
    assert "cells,h5ad,reference,report" in text
    assert "{false}" not in text


def test_wrong_arguments_name_the_right_ones():
    adata = small()
    with pytest.raises(TypeError, match="is a str, not an AnnData"):
        pc.tl.partition("a.h5ad")
    with pytest.raises(TypeError, match="here it is called 'n_domains'"):
        pc.tl.partition(adata, k=2)
    with pytest.raises(TypeError, match="n_domains cannot be '2'"):
        pc.tl.partition(adata, n_domains="2")
    with pytest.raises(TypeError, match="give the query first"):
        pc.tl.extend(pc.tl.reference(adata, "truth"), adata)


def test_one_feature_can_be_excluded_by_its_name():
    found = pc.tl.partition(small(), n_domains=2, exclude="g11", copy=True)
    assert found.uns["parcella"]["domain"]["choices"]["features_used"] == 19


def test_a_part_of_a_backed_file_is_refused_before_the_work(tmp_path):
    small().write_h5ad(tmp_path / "a.h5ad")
    with pytest.raises(ValueError, match="cannot take results"):
        pc.tl.partition(ad.read_h5ad(tmp_path / "a.h5ad", backed="r")[:100])


def test_the_users_own_columns_are_kept_and_earlier_results_replaced():
    adata = small()
    adata.obs["domain"], adata.obs["confidence"] = adata.obs["truth"], 7
    adata.uns["domain_colors"] = ["red", "blue"]
    with pytest.warns(UserWarning, match="is kept as") as caught:
        pc.tl.scgp(adata, n_domains=2)
    assert {warning.filename for warning in caught} == {__file__}
    pc.tl.partition(adata, n_domains=3)
    written = {"domain", "domain_coarse", "domain_fine", "confidence"}
    assert set(adata.obs) == {"truth", "input_domain", "input_confidence", *written}
    assert adata.obs["input_domain"].equals(adata.obs["truth"])
    assert (adata.obs["input_confidence"] == 7).all()
    assert adata.uns["input_domain_colors"] == ["red", "blue"]
    assert adata.obs["domain"].nunique() == 3


def test_later_calls_know_the_samples_coordinates_and_unit():
    adata = ad.concat({"a": small(), "b": small()}, label="slide", index_unique="-")
    adata.obsm["xy"] = adata.obsm.pop("spatial")
    told = {"library_key": "slide", "spatial_key": "xy", "um_per_unit": 0.5}
    pc.tl.partition(adata, n_domains=2, **told)
    untold = pc.tl.instances(adata)
    assert set(untold["sample"]) == {"a", "b"}
    pd.testing.assert_frame_equal(untold, pc.tl.instances(adata, **told))


@pytest.mark.parametrize("key", ["spatial_fov", "global"])
def test_python_takes_the_coordinates_that_the_command_takes(cli, tmp_path, key):
    adata = small()
    adata.obs["fov"] = 1
    adata.obsm[key] = adata.obsm["spatial"]
    adata.obsm["spatial"] = np.random.default_rng(0).permutation(adata.obsm[key])
    adata.write_h5ad(tmp_path / "a.h5ad")
    cli("partition", "a.h5ad", "-o", "out", "-k", 2, "--outputs", "cells", cwd=tmp_path)
    pc.tl.partition(adata, n_domains=2)
    cells = pd.read_csv(tmp_path / "out/cells.csv", dtype=str)
    assert list(cells["domain"]) == list(adata.obs["domain"])
