"""Write a few small, valid inputs for each fuzz target into the given folder."""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import tifffile

HEADERS = [
    ",cell_id,sample,x,y,z,CD3,DAPI,area,type",
    "Image,Object ID,Class,Centroid X µm,Centroid Y µm,Cell: CD3 mean,CD8: Nucleus: Max,Cell: Area",
    "Sample Name,Cell ID,Area (pixels),Cell X Position,Cell Y Position,Entire Cell A Mean (Counts)",
    "Analysis Inputs,Object Id,Label,XMin,XMax,YMin,YMax,Dye 1 Nucleus Intensity",
    "Name,CellID,Label,CD3_cellMask,DNA_1,X_centroid,Y_centroid,MajorAxisLength",
    "Name,cell_id:cell_id,region:region,x:x,y:y,cyc001_ch001:DAPI,cyc001_ch002:Blank",
    "#OffsetX=5\n#BinSize=1\n#Stereo-seqChip=SS2\ngeneID,ExonCount,geneName,x,y,MIDCount,CellID",
    "feature_name,id,cell,x_location,y_location,qv",
]


def tables() -> list[bytes]:
    texts = []
    for header in HEADERS:
        more = header.split("\n")[-1].count(",") - 2
        rows = [f'a{i},{i},"s"' + "".join(f",{20 + i * j}" for j in range(more)) for i in range(4)]
        texts.append("\n".join([header, *rows, ""]))
    european = "Title\r\n\r\n" + texts[0].replace(",", ";").replace(";2", ";0,2")
    plain = [text.encode() for text in [*texts, european, texts[1].replace(",", "\t")]]
    return [*plain, texts[0].encode("utf-16"), gzip.compress(plain[0])]


def regions() -> list[bytes]:
    ring = [[0, 0], [9, 0], [9, 9], [0, 0]]
    polygon = {"type": "Polygon", "coordinates": [ring, ring]}
    parts = [polygon, {"type": "MultiPolygon", "coordinates": [[ring]]}]
    geometry = {"type": "GeometryCollection", "geometries": parts}
    feature = {"type": "Feature", "geometry": geometry, "properties": {"cell_id": 7}}
    collection = {"type": "FeatureCollection", "features": [feature]}
    return [json.dumps(value).encode() for value in (polygon, [feature], collection)]


def write_images(folder: Path) -> None:
    image = (np.arange(2 * 18 * 20) // 7 % 9).reshape(2, 18, 20)
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD3"]}, "PhysicalSizeX": 0.5}
    layouts = [
        (image.astype("u1"), {"ome": True, "metadata": names, "compression": "zlib"}),
        (image.astype("u1"), {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}),
        (image.astype("f4"), {"planarconfig": "separate", "bigtiff": True, "compression": "zlib"}),
        (image.T.astype("i2"), {"planarconfig": "contig", "rowsperstrip": 4}),
        (image[0].astype("u2"), {"tile": (16, 16), "compression": "zlib", "byteorder": ">"}),
    ]
    for number, (pixels, layout) in enumerate(layouts):
        tifffile.imwrite(folder / f"{number}.tif", pixels, **layout)
        # The target reads a file of odd length as its own mask.
        (folder / f"{number}_padded.tif").write_bytes(
            (folder / f"{number}.tif").read_bytes() + b"\0"
        )


if __name__ == "__main__":
    matrix = (
        b"%%MatrixMarket matrix coordinate real general\n%\n5 700 3\n1 699 2\n5 1 1.5\n1 699 1\n"
    )
    seeds = {"table": tables(), "geojson": regions(), "matrix_market": [matrix], "tiff": []}
    seeds["hdf5_chunks"] = [np.random.default_rng(seed).bytes(300) for seed in range(200)]
    for target, files in seeds.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(files):
            (folder / f"seed{number}").write_bytes(content)
    write_images(Path(sys.argv[1]) / "tiff")
