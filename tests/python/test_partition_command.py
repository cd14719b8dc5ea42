import anndata as ad
import numpy as np
import pandas as pd
import pytest

import parcella as pc


def cells_of(folder):
    return pd.read_csv(folder / "cells.csv", dtype={"domain": str})


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    adata = pc.simulate(n_samples=1, n_cells=600, n_domains=3)
    adata.obsm["X_he"] = np.random.default_rng(0).normal(size=(adata.n_obs, 5)).astype("f4")
    path = tmp_path_factory.mktemp("partition") / "tissue.h5ad"
    adata.write_h5ad(path)
    return path


def test_the_command_agrees_with_python(cli, source, tmp_path):
    options = ["--levels", 2, "--modality", "obsm/X_he=0.5", "--outputs", "cells"]
    cli("partition", source, "-o", tmp_path / "out", *options)
    adata = ad.read_h5ad(source)
    pc.tl.partition(adata, levels=2, modalities={"X_he": 0.5})
    cells = cells_of(tmp_path / "out")
    for column in ("domain", "domain_level2"):
        assert cells[column].astype(str).tolist() == adata.obs[column].tolist()
    evidence = pd.read_csv(tmp_path / "out/k_evidence.csv")
    assert evidence["k"][evidence["chosen"] == 1].item() == 3
    assert pd.read_csv(tmp_path / "out/hierarchy.csv")["level"].tolist() == [2, 1]


def test_within_reads_an_earlier_result(cli, source, tmp_path):
    cli("partition", source, "-o", tmp_path / "first", "-k", 2, "--outputs", "cells,h5ad")
    options = ["--within", 1, "-k", 2, "--outputs", "cells"]
    cli("partition", tmp_path / "first/result.h5ad", "-o", tmp_path / "second", *options)
    first, second = cells_of(tmp_path / "first"), cells_of(tmp_path / "second")
    assert set(second["domain"]) == {"1.1", "1.2", "2"}
    assert second["domain"].str[0].equals(first["domain"])
    outside = first["domain"] == "2"
    assert second["confidence"][outside].equals(first["confidence"][outside])
    assert "result.h5ad" in cli.error("partition", source, "-o", tmp_path / "third", *options)


@pytest.mark.parametrize(
    "layout",
    [
        "name,marker\nrim,{0}\nRIM,{1}\n",
        '\ufeffName,Markers\r\n\r\nrim,"{0}, {1}"\r\n',
        "My markers\ngene\tdomain\n{0}\trim\n{1}\trim\n",
    ],
)
def test_marker_lists_are_read_as_users_save_them(cli, source, tmp_path, layout):
    adata = ad.read_h5ad(source)
    markers = adata.var_names[:2].tolist()
    lists = tmp_path / "lists.csv"
    lists.write_text(layout.format(*markers))
    options = ["-k", 3, "--marker-lists", lists, "--outputs", "cells"]
    cli("partition", source, "-o", tmp_path / "out", *options)
    pc.tl.partition(adata, n_domains=3, marker_lists={"rim": markers})
    scores = pd.read_csv(tmp_path / "out/marker_scores.csv")["score"]
    expected = adata.uns["parcella"]["domain"]["marker_scores"]["score"]
    assert np.allclose(scores, expected, atol=1e-4)
    assert cells_of(tmp_path / "out")["domain"].str.startswith("rim").any()


def test_bad_options_name_the_remedy(cli, source, tmp_path):
    call = ["partition", source, "-o", tmp_path / "out"]
    assert "obsm/X_he=0.5" in cli.error(*call, "--modality", "X_he=half")
    lists = tmp_path / "lists.csv"
    lists.write_text("a,b\nrim,CD3\n")
    assert "'name' and 'marker'" in cli.error(*call, "--marker-lists", lists)
    assert not (tmp_path / "out").exists()
