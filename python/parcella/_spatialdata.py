"""The positions of a SpatialData table's rows, from the shapes or labels that they annotate."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_POINT, _POLYGON, _MULTIPOLYGON = 1, 3, 6


def linked_positions(root: Any, path: Path, regions: Any, instances: Any) -> Any:
    positions = np.empty((len(regions), 2))
    for region, rows in regions.groupby(regions, observed=True).indices.items():
        centres = _element_centres(root, path, str(region))
        centres.index = centres.index.astype(str)
        wanted = instances.iloc[rows].astype(str)
        if not (is_found := wanted.isin(centres.index)).all():
            raise ValueError(
                f"{(~is_found).sum()} rows have no coordinates, as '{region}' lacks instances such "
                f"as {wanted[~is_found].iloc[0]}; remove them, or fill obsm['spatial']"
            )
        positions[rows] = centres.loc[wanted.to_numpy(), ["x", "y"]]
    return positions


def _element_centres(root: Any, path: Path, region: str) -> pd.DataFrame:
    shapes = path / "shapes" / Path(region).name / "shapes.parquet"
    if shapes.is_file():
        geometry = pd.read_parquet(shapes, columns=["geometry"])["geometry"]
        points = [_centroid(shape) for shape in geometry]
        centres = pd.DataFrame(points, geometry.index, ["x", "y"])
        transforms = root["shapes"][region].attrs["coordinateTransformations"]
    elif f"labels/{region}" in root:
        group = root["labels"][region]
        scales = group.attrs.get("ome", group.attrs)["multiscales"][0]
        centres = _label_centres(group[scales["datasets"][0]["path"]])
        transforms = scales["coordinateTransformations"]
    else:
        raise ValueError(
            f"the table has no coordinates, and '{region}' is neither labels nor shapes in "
            "Parquet; fill obsm['spatial']"
        )
    to_global = [each for each in transforms if each["output"]["name"] == "global"]
    return _transform(centres, (to_global or transforms)[0])


def _label_centres(labels: Any) -> pd.DataFrame:
    if labels.ndim != 2:
        raise ValueError("the table's labels are not a 2D image; fill obsm['spatial']")
    sums = []
    height, width = labels.chunks
    for top in range(0, labels.shape[0], height):
        for left in range(0, labels.shape[1], width):
            block = labels[top : top + height, left : left + width]
            y, x = np.nonzero(block)
            # In SpatialData, a pixel's centre lies at its index plus one half.
            pixels = pd.DataFrame({"x": left + x + 0.5, "y": top + y + 0.5, "area": 1})
            sums.append(pixels.groupby(block[y, x]).sum())
    total = pd.concat(sums).groupby(level=0).sum()
    return total[["x", "y"]].div(total["area"], axis=0)


def _centroid(shape: bytes) -> tuple[float, float]:
    """Of a point or polygons in two-dimensional well-known binary."""
    order = "<" if shape[0] else ">"

    def integer(at: int) -> int:
        return int(struct.unpack_from(order + "I", shape, at)[0])

    if integer(1) == _POINT:
        return struct.unpack_from(order + "2d", shape, 5)
    if integer(1) not in (_POLYGON, _MULTIPOLYGON):
        raise ValueError("its shapes are not 2D circles or polygons; fill obsm['spatial']")
    polygons, at = (1, 0) if integer(1) == _POLYGON else (integer(5), 9)
    moment, area = np.zeros(2), 0.0
    for _ in range(polygons):
        rings, at = integer(at + 5), at + 9
        for ring in range(rings):
            corners = np.frombuffer(shape, order + "f8", 2 * integer(at), at + 4).reshape(-1, 2)
            at += 4 + corners.nbytes
            a, b = corners[:-1] - corners[0], corners[1:] - corners[0]
            triangles = a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
            triangles *= np.sign(triangles.sum()) * (-1 if ring else 1)
            moment += triangles @ (corners[0] + (a + b) / 3)
            area += triangles.sum()
    x, y = moment / area if area else corners.mean(0)
    return x, y


def _transform(points: pd.DataFrame, transform: dict[str, Any]) -> pd.DataFrame:
    kind = transform["type"]
    if kind == "sequence":
        for step in transform["transformations"]:
            points = _transform(points, step)
    if kind in ("identity", "sequence"):
        return points
    inputs, outputs = ([a["name"] for a in transform[end]["axes"]] for end in ("input", "output"))
    values = points.reindex(columns=inputs, fill_value=0.0).to_numpy()
    if kind == "scale":
        values = values * transform["scale"]
    elif kind == "translation":
        values = values + transform["translation"]
    elif kind == "affine":
        matrix = np.array(transform["affine"])
        values = values @ matrix[:, :-1].T + matrix[:, -1]
    else:
        raise ValueError(f"its element has a transform of the kind '{kind}'; fill obsm['spatial']")
    return pd.DataFrame(values, points.index, outputs)
