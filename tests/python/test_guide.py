"""A few marks give the planted domains, and a stroke changes only what it should."""

import json

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import parcella as pc

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def planted():
    cells = pc.simulate(n_samples=2, n_cells=1500, n_domains=4)
    cells.obs["truth"] = "d" + cells.obs["truth"].astype(str)
    return cells


@pytest.fixture
def cells(planted):
    return planted.copy()


def in_first_sample(cells):
    return cells.obs["sample"] == cells.obs["sample"].iloc[0]


def some_marks(cells, each=5, seed=0):
    truth = cells.obs["truth"].astype(object)
    drawn = truth[in_first_sample(cells)].groupby(truth).sample(each, random_state=seed)
    return drawn.reindex(truth.index)


def stroke(cells, domain, name, size=12):
    """Marks on the cells around the one that lies deepest in the domain."""
    positions, first = cells.obsm["spatial"], in_first_sample(cells).to_numpy()
    inside = (cells.obs["truth"] == domain).to_numpy()
    distances = np.linalg.norm(positions[first & inside][:, None] - positions, axis=2)
    deepest = distances[distances[:, first & ~inside].min(axis=1).argmax()]
    marks = pd.Series(None, cells.obs_names, dtype=object)
    marks.iloc[np.argsort(np.where(first, deepest, np.inf))[:size]] = name
    return marks


def agreement(cells):
    """Of the sample that has no marks."""
    other = cells.obs[~in_first_sample(cells)]
    return (other["domain"].astype(str) == other["truth"].astype(str)).mean()


def test_marks_on_one_sample_label_all_and_keep_their_cells(cells):
    cells.obs["marks"] = marks = some_marks(cells)
    pc.tl.guide(cells, labels="marks")
    assert agreement(cells) > 0.9
    marked = cells.obs[marks.notna()]
    assert marked["domain"].tolist() == marked["domain_marked"].tolist() == marks.dropna().tolist()
    assert (marked["confidence"] == 1).all()
    assert cells.obs["domain_marked"].count() == 20

    suggested = cells.obs.loc[cells.uns["parcella"]["domain"]["suggestions"]["cell_id"]]
    assert len(suggested) == 10
    assert suggested["marks"].isna().all()
    assert (suggested["domain"].astype(str) != suggested["truth"]).mean() >= 0.2


@pytest.mark.parametrize("seed", range(3))
def test_one_wrong_mark_in_ten_is_tolerated(cells, seed):
    marks = some_marks(cells, seed=seed)
    names = sorted(marks.dropna().unique())
    for cell, name in marks.dropna().sample(2, random_state=seed).items():
        marks[cell] = names[names.index(name) - 1]
    cells.obs["marks"] = marks
    pc.tl.guide(cells, labels="marks")
    assert agreement(cells) > 0.85
    assert cells.obs["domain"][marks.notna()].tolist() == marks.dropna().tolist()


def test_every_form_of_marks_and_any_thread_count_give_one_result(cli, cells, tmp_path):
    cells.obs["marks"] = some_marks(cells)
    cells.write_h5ad(source := tmp_path / "cells.h5ad")
    x, y = cells.obsm["spatial"].T
    table = cells.obs.assign(cell_id=cells.obs_names, domain=cells.obs["marks"], x=x, y=y)
    table = table.dropna(subset="domain").sort_values("domain")
    table[["sample", "domain", "x", "y"]].to_csv(tmp_path / "points.csv", index=False)
    table[["sample", "domain", "cell_id"]].to_csv(tmp_path / "ids.csv", index=False)
    cli("guide", source, "-o", tmp_path / "out", "--marks", tmp_path / "points.csv", "--threads", 1)
    expected = ad.read_h5ad(tmp_path / "out/result.h5ad").obs[["domain", "confidence"]]
    assert "Marks set the domain of 20 cells" in (tmp_path / "out/report.html").read_text()
    assert set(pc.Reference.load(tmp_path / "out").domains) == set(cells.obs["truth"])
    for marks in ({"labels": "marks"}, {"marks": tmp_path / "ids.csv"}):
        found = pc.tl.guide(cells, **marks, n_threads=3, copy=True)
        assert found.obs[["domain", "confidence"]].equals(expected)


def test_a_stroke_splits_a_domain_in_all_samples_and_leaves_the_others(cli, cells, tmp_path):
    first, second = sorted(set(cells.obs["truth"]))[:2]
    cells.obs["marks"] = some_marks(cells)
    cells.obs["stroke"] = stroke(cells, second, second)
    pc.tl.guide(cells, labels="marks")
    pc.tl.edit(cells, rename={second: first})
    before = cells.obs["domain"].astype(str)
    pc.tl.guide(cells, labels="stroke", start="domain")
    assert agreement(cells) > 0.88
    assert cells.obs["domain"].astype(str)[before != first].equals(before[before != first])


def test_a_result_folder_is_corrected_and_its_marks_can_be_replayed(cli, cells, tmp_path):
    cells.obs["stroke"] = stroke(cells, cells.obs["truth"].iloc[0], "new")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    cli("partition", tmp_path / "cells.h5ad", "-o", run := tmp_path / "run", "-k", 1)
    (tmp_path / "cells.h5ad").unlink()
    cli("guide", run, "-o", tmp_path / "one", "--labels", "stroke")
    cli("guide", run, "-o", tmp_path / "two", "--marks", tmp_path / "one/marks.geojson")
    assert (tmp_path / "one/cells.csv").read_bytes() == (tmp_path / "two/cells.csv").read_bytes()
    found = ad.read_h5ad(tmp_path / "two/result.h5ad").obs
    assert ((found["domain"] == "new") == (found["truth"] == found["truth"].iloc[0])).mean() > 0.85
    assert json.loads((tmp_path / "two/run.json").read_text())["choices"]["corrected_from"] == "run"
    refused = cli.error("guide", run, "-o", tmp_path / "x", "--labels", "stroke", "--seed", 5)
    assert "keeps the --seed of its run" in refused


@pytest.mark.parametrize("name", ["new", "another domain"])
def test_a_stroke_that_the_features_do_not_bear_out_stays_local(cells, name):
    first, second = sorted(set(cells.obs["truth"]))[:2]
    cells.obs["stroke"] = stroke(cells, first, "new" if name == "new" else second)
    pc.tl.guide(cells, labels="stroke", start="truth", key_added="domain")
    changed = cells.obs["domain"].astype(str) != cells.obs["truth"]
    assert 12 <= changed.sum() < 60
    assert agreement(cells) == 1


def test_a_reference_from_a_few_marks_is_guided(cells):
    cells.obs["marks"] = some_marks(cells, each=3)
    pc.tl.extend(cells, pc.tl.reference(cells, "marks"))
    assert adjusted_rand_score(cells.obs["truth"], cells.obs["domain"].astype(str)) > 0.8


def test_marks_that_cannot_guide_are_refused(cells):
    cells.obs["marks"] = stroke(cells, cells.obs["truth"].iloc[0], "only")
    with pytest.raises(ValueError, match="at least two"):
        pc.tl.guide(cells, labels="marks")
    with pytest.raises(ValueError, match="one of `labels` and `marks`"):
        pc.tl.guide(cells)
    assert "domain" not in cells.obs
