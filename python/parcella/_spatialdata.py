"""The positions of a SpatialData table's rows, from the shapes or labels that they annotate."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely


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
        centres = _shape_centres(shapes)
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


def _shape_centres(file: Path) -> pd.DataFrame:
    """Of a GeoParquet file, in well-known binary or GeoArrow's nested lists."""
    table = pq.read_pandas(file, columns=["geometry"])
    column = table["geometry"].combine_chunks()
    column = getattr(column, "storage", column)
    if pa.types.is_nested(column.type):
        offsets: list[Any] = []
        while not pa.types.is_struct(column.type):
            offsets.insert(0, column.offsets.to_numpy())
            column = column.values
        kind = json.loads(table.schema.metadata[b"geo"])["columns"]["geometry"]["encoding"]
        corners = np.column_stack([column.field(axis) for axis in "xy"])
        shapes = shapely.from_ragged_array(shapely.GeometryType[kind.upper()], corners, offsets)
    else:
        shapes = shapely.from_wkb(column.to_numpy(zero_copy_only=False))
    centres = shapely.centroid(shapes)
    index = table.drop_columns("geometry").to_pandas().index
    return pd.DataFrame({"x": shapely.get_x(centres), "y": shapely.get_y(centres)}, index)


def _transform(points: pd.DataFrame, transform: dict[str, Any]) -> pd.DataFrame:
    kind = transform["type"]
    if kind == "sequence":
        for step in transform["transformations"]:
            points = _transform(points, step)
    if kind in ("identity", "sequence"):
        return points
    if kind == "mapAxis":
        return pd.DataFrame(
            {new: points.get(old, 0.0) for new, old in transform["mapAxis"].items()}
        )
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
