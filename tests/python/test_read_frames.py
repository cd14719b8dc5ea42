"""Coordinates go out as they came in, and outlines and regions fit the images."""

import json

import numpy as np
import pandas as pd
import pytest
from tables import two_domains, write_10x

import parcella as pc

TISSUE = two_domains(400)
XY = TISSUE.obsm["spatial"]
COUNTS = TISSUE.X.round().astype(int)
GENES = list(TISSUE.var_names)


def xenium(folder):
    write_10x(folder / "cell_feature_matrix.h5", COUNTS, TISSUE.obs_names, GENES)
    places = {"cell_id": TISSUE.obs_names, "x_centroid": XY[:, 0], "y_centroid": XY[:, 1]}
    pd.DataFrame(places).to_csv(folder / "cells.csv.gz", index=False)
    (folder / "experiment.xenium").write_text('{"pixel_size": 0.2125}')
    return lambda xy: np.asarray(xy) / 0.2125


def merscope(folder):
    pd.DataFrame(COUNTS, TISSUE.obs_names, GENES).to_csv(folder / "cell_by_gene.csv")
    pd.DataFrame(XY, TISSUE.obs_names, ["center_x", "center_y"]).to_csv(
        folder / "cell_metadata.csv"
    )
    (folder / "images").mkdir()
    matrix = [[9.25, 0, 400], [0, 9.26, 900], [0, 0, 1]]
    np.savetxt(folder / "images/micron_to_mosaic_pixel_transform.csv", matrix)
    return lambda xy: np.asarray(xy) * [9.25, 9.26] + [400, 900]


def shells(file):
    features = json.loads(file.read_text())["features"]
    return np.vstack([feature["geometry"]["coordinates"][0] for feature in features])


def square(path, corners, **properties):
    (left, top), (right, bottom) = np.asarray(corners).tolist()
    ring = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    path.write_text(json.dumps({"type": "Feature", "geometry": geometry, "properties": properties}))
    return path


@pytest.mark.parametrize(("write", "outputs"), [(xenium, "h5ad"), (merscope, "cells")])
def test_outlines_land_on_the_image(cli, tmp_path, write, outputs):
    (folder := tmp_path / "run").mkdir()
    to_pixels = write(folder)
    cli("partition", folder, "-k", 2, "-o", out := tmp_path / "out", "--outputs", outputs)
    cli("describe", out, "--outline-scale", 1)
    micrometres = shells(out / "outlines/run.geojson")
    assert micrometres.max() == pytest.approx(100, abs=5)
    cli("describe", out)
    np.testing.assert_allclose(
        shells(out / "outlines/run.geojson"), to_pixels(micrometres), atol=0.01
    )


@pytest.mark.parametrize("write", [xenium, merscope])
def test_qupaths_regions_are_in_pixels(tmp_path, write):
    to_pixels = write(tmp_path)
    corners = [[10, 20], [40, 50]]
    outside = list(TISSUE.obs_names[~((corners[0] < XY) & (corners[1] > XY)).all(1)])
    drawn = square(tmp_path / "a.geojson", to_pixels(corners), objectType="annotation")
    for regions in (drawn, square(tmp_path / "b.geojson", corners)):
        assert list(pc.read(tmp_path, exclude_regions=regions).obs_names) == outside
    for pattern in ("experiment.xenium", "images/*"):
        for file in tmp_path.glob(pattern):
            file.unlink()
    with pytest.raises(ValueError, match="QuPath exports regions in pixels"):
        pc.read(tmp_path, exclude_regions=drawn)
