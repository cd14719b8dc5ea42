"""Edits change what they name and nothing else, and what they set lasts."""

import json
import shutil

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import shapely

import parcella as pc

pytestmark = pytest.mark.filterwarnings("ignore")


def read_cells(folder):
    return pd.read_csv(folder / "cells.csv", dtype=str, keep_default_na=False)


def feature(geometry, domain, **properties):
    return {
        "type": "Feature",
        "geometry": shapely.geometry.mapping(geometry),
        "properties": {"classification": {"name": domain}, **properties},
    }


def collection(*features):
    return {"type": "FeatureCollection", "features": list(features)}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("edit") / "cells.h5ad"
    pc.simulate(n_samples=2, n_cells=700, n_domains=4).write_h5ad(path)
    return path


@pytest.fixture(scope="module")
def run(cli, source):
    cli("partition", source, "-o", source.parent / "run", "-k", "4,6")
    return source.parent / "run"


@pytest.fixture(scope="module")
def named(cli, run):
    edits = ["--rename", "1=stroma,3=tumour,4=tumour", "--color", "tumour=#CC3311"]
    cli("edit", run, "-o", run.parent / "named", *edits)
    return run.parent / "named"


@pytest.fixture
def cells(run):
    return ad.read_h5ad(run / "result.h5ad")


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run, tmp_path / "copy")


NAMES = {"1": "stroma", "3": "tumour", "4": "tumour"}


def test_both_front_ends_rename_merge_and_recolour_exactly(run, named, cells):
    before = pc.pl.palette(cells)
    expected = read_cells(run)["domain"].replace(NAMES).tolist()
    pc.tl.edit(cells, rename=NAMES, colors={"tumour": "#cc3311"})
    stored = ad.read_h5ad(named / "result.h5ad")
    assert read_cells(named)["domain"].tolist() == expected
    assert read_cells(named)["confidence"].equals(read_cells(run)["confidence"])
    for edited in (cells, stored):
        assert edited.obs["domain"].tolist() == expected
        colors = {"stroma": before["1"], "2": before["2"], "tumour": "#cc3311"}
        assert pc.pl.palette(edited) == colors
        assert "input_domain" not in edited.obs
        assert "partition_probabilities" not in edited.obsm
    assert stored.uns["parcella"]["domain"]["settings"].keys() == (
        cells.uns["parcella"]["domain"]["settings"].keys()
    )
    assert "1 to stroma, 3 to tumour, 4 to tumour" in (named / "report.html").read_text()


def test_names_and_colours_last_through_later_steps(cli, source, named, tmp_path):
    colors = pc.pl.palette(ad.read_h5ad(named / "result.h5ad"))
    cli("reference", named, "-o", tmp_path / "again.h5", "--pseudo-node-count", 20)
    cli("extend", source, "--reference", tmp_path / "again.h5", "-o", tmp_path / "extended")
    assert colors.items() <= pc.pl.palette(ad.read_h5ad(tmp_path / "extended/result.h5ad")).items()

    cli("describe", tmp_path / "extended", "--skip", "markers,trajectory")
    outlines = json.loads(next((tmp_path / "extended/outlines").iterdir()).read_text())
    classes = [shape["properties"]["classification"] for shape in outlines["features"]]
    assert {c["name"]: "#" + bytes(c["color"]).hex() for c in classes} == colors

    (sheet := tmp_path / "sheet.csv").write_text(f"sample,path\nboth,{source}\n")
    cli("cohort", sheet, "--reference", named, "-o", tmp_path / "cohort", "--workers", 1)
    assert dict(pd.read_csv(tmp_path / "cohort/colors.csv").to_numpy()) == colors
    assert "#cc3311" in (tmp_path / "cohort/report.html").read_text()

    query = ad.read_h5ad(source)
    pc.tl.extend(query, pc.Reference.load(named).rename({"tumour": "carcinoma"}))
    assert pc.pl.palette(query)["carcinoma"] == "#cc3311"
    pc.tl.edit(query, rename={"2": "fat"})
    assert pc.tl.reference(query).domains == ["stroma", "fat", "carcinoma"]


@pytest.mark.parametrize("level", ["coarse", "fine", 6, 5, 1])
def test_a_level_is_a_cut_of_the_tree(cells, level):
    column = {"coarse": "domain_coarse", "fine": "domain_fine", 6: "domain_k6"}.get(level)
    expected = cells.obs[column or "domain_fine"].astype(str)
    tree = cells.uns["parcella"]["domain"]["tree"]
    for join in [] if column else tree[tree["level"] >= level].itertuples():
        expected = expected.replace([join.first, join.second], join.joined)
    pc.tl.edit(cells, level=level)
    assert cells.obs["domain"].tolist() == expected.tolist()


@pytest.mark.parametrize("level", [5, 6])
def test_a_domain_that_persists_at_another_level_keeps_its_name_and_colour(cells, level):
    parts = cells.obs.groupby("domain", observed=True)["domain_k6"].nunique()
    whole = parts.index[parts == 1][-1]
    pc.tl.edit(cells, rename={whole: "vessel"}, colors={"vessel": "black"})
    vessel = cells.obs["domain"] == "vessel"
    assert pc.pl.palette(cells, key="domain_k6")["vessel"] == "#000000"
    pc.tl.edit(cells, level=level)
    assert cells.obs["domain"].nunique() == level
    assert (cells.obs["domain"] == "vessel").equals(vessel)
    assert pc.pl.palette(cells)["vessel"] == "#000000"


def test_shapes_take_the_cells_that_shapely_finds(cells):
    random = np.random.default_rng(0)
    positions, sample = cells.obsm["spatial"], cells.obs["sample"].iloc[0]
    points, is_in_sample = shapely.points(positions), (cells.obs["sample"] == sample).to_numpy()
    size = np.ptp(positions[is_in_sample])
    for number in range(10):
        line = shapely.LineString(random.choice(positions[is_in_sample], 3) + 0.01)
        ring = line.buffer(size / 8) - line.centroid.buffer(size / 10)
        shapes = [
            feature(ring, f"ring {number}", sample=sample),
            feature(line, f"line {number}", sample=sample, radius=size / 20),
        ]
        expected = cells.obs["domain"].to_numpy(object).copy()
        expected[is_in_sample & ring.contains(points)] = f"ring {number}"
        expected[is_in_sample & (line.distance(points) <= size / 20)] = f"line {number}"
        pc.tl.edit(cells, regions=collection(*shapes))
        assert cells.obs["domain"].tolist() == expected.tolist()
        assert set(cells.obs["domain"].cat.categories) == set(expected)


def test_qupath_files_are_in_pixels_and_named_after_their_sample(cli, source, tmp_path):
    cells = ad.read_h5ad(source)
    pixels = cells.obsm["spatial_pixels"] = 4 * cells.obsm["spatial"][:, ::-1] + 100
    cells.write_h5ad(tmp_path / "cells.h5ad")
    cli("partition", tmp_path / "cells.h5ad", "-o", tmp_path / "run", "--outputs", "cells")
    sample, disc = cells.obs["sample"].iloc[-1], shapely.Point(pixels[-1]).buffer(200.5)
    shape = feature(disc, "=fold", objectType="annotation")
    shape["properties"]["classification"]["color"] = [1, 2, 3]
    (file := tmp_path / f"{sample}.ome.tif.geojson").write_text(json.dumps([shape]))
    cli("edit", tmp_path / "run", "-o", tmp_path / "drawn", "--regions", file)
    drawn = ad.read_h5ad(tmp_path / "drawn/result.h5ad")
    inside = (cells.obs["sample"] == sample) & disc.contains(shapely.points(pixels))
    assert inside.sum() > 3
    assert (drawn.obs["domain"] == "=fold").tolist() == inside.tolist()
    assert pc.pl.palette(drawn)["=fold"] == "#010203"

    saved = tmp_path / "drawn/marks.geojson"
    cli("edit", tmp_path / "run", "-o", tmp_path / "again", "--regions", saved)
    assert read_cells(tmp_path / "again").equals(read_cells(tmp_path / "drawn"))


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"rename": {"9": "x"}}, "no domain '9'"),
        ({"rename": {"1": " "}}, "is empty"),
        ({"colors": {"x": "red"}}, "names 'x'"),
        ({"level": 99}, "no level of 99"),
        ({"level": "finest"}, "coarse, fine"),
        ({"regions": {"features": 3}}, "not GeoJSON"),
        ({"regions": feature(shapely.Point(0, 0), "")}, "no class"),
        ({"regions": feature(shapely.Point(0, 0), "x")}, "names no sample"),
        ({"regions": feature(shapely.Point(0, 0), "x", sample="?")}, "the samples are"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(cells, edits, message):
    before = cells.obs.copy()
    with pytest.raises(ValueError, match=message):
        pc.tl.edit(cells, **edits)
    assert cells.obs.equals(before)


def test_an_edit_never_replaces_its_source(cli, copy):
    assert "destroy the input" in cli.error("edit", copy, "-o", copy, "--force")


@pytest.mark.parametrize("file", ["cells.csv", "result.h5ad"])
def test_labels_that_were_changed_in_a_file_are_followed(cli, source, copy, cells, file):
    cells.obs["domain"] = cells.obs["domain"].astype(str).replace("2", "mine")
    if file == "cells.csv":
        changed = read_cells(copy).assign(domain=cells.obs["domain"].to_numpy())
        changed.sort_values("x").to_csv(copy / file, index=False)
    else:
        cells.write_h5ad(copy / file)
    cli("edit", copy, "-o", new := copy.parent / "new")
    assert read_cells(new)["domain"].tolist() == cells.obs["domain"].tolist()
    assert set(pc.Reference.load(new).domains) == {"1", "mine", "3", "4"}
    assert "changed outside Parcella" in (new / "report.html").read_text()

    with pytest.raises(ValueError, match="relabelled"):
        pc.Reference.load(copy)
    cli("reference", copy, "-o", copy.parent / "new.h5")
    assert "mine" in pc.Reference.load(copy.parent / "new.h5").domains


def test_files_that_disagree_are_refused(cli, copy, named, cells):
    shutil.copy(named / "result.h5ad", copy)
    assert "of another run" in cli.error("describe", copy)

    cells.obs["domain"] = cells.obs["domain_coarse"]
    cells.write_h5ad(copy / "result.h5ad")
    read_cells(copy).replace({"domain": {"1": "x"}}).to_csv(copy / "cells.csv", index=False)
    assert "different domains" in cli.error("describe", copy)


def test_a_table_without_ids_that_was_sorted_since_is_refused(cli, cells, tmp_path):
    cells = cells[cells.obs["sample"] == cells.obs["sample"].iloc[0]].copy()
    table = cells.to_df().assign(x=cells.obsm["spatial"][:, 0], y=cells.obsm["spatial"][:, 1])
    table.to_csv(path := tmp_path / "table.csv", index=False)
    cli("partition", path, "-o", tmp_path / "run", "-k", 4, "--outputs", "cells")
    table.sort_values("marker_1").to_csv(path, index=False)
    assert "no longer those of the inputs" in cli.error("describe", tmp_path / "run")
