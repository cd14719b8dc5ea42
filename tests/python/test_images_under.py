"""The tissue's image in `uns["spatial"]` and under the plots, against Pillow and tifffile."""

import gzip
import io
import shutil

import matplotlib.pyplot as plt
import numpy as np
import pytest
import tifffile
from labelled import lattice, tissue
from PIL import Image

import parcella as pc

ROWS, COLUMNS = np.indices((96, 128))
PHOTO = np.dstack([2 * COLUMNS, 2 * ROWS, 255 - COLUMNS - ROWS]).astype("u1")


@pytest.fixture(autouse=True)
def no_open_figures():
    yield
    plt.close("all")


def cells(scale=1):
    """They cover all of PHOTO, at `scale` pixels per unit."""
    points = 4 * lattice(32, 24)
    return tissue(points / scale, np.where(points[:, 0] < 64, "left", "right"))


def shown(adata, **options):
    """The image under the domains, and its extent."""
    [ax] = pc.pl.domains(adata, **options)
    return np.asarray(ax.images[0].get_array()).astype(int), list(ax.images[0].get_extent())


def write_encoded(path, pixels, compression, **encoding):
    """A TIFF file whose tiles Pillow encoded."""

    def tiles():
        for top in range(0, pixels.shape[0], 32):
            for left in range(0, pixels.shape[1], 32):
                stream = io.BytesIO()
                Image.fromarray(pixels[top : top + 32, left : left + 32]).save(stream, **encoding)
                yield stream.getvalue()

    layout = {"shape": pixels.shape, "dtype": pixels.dtype, "tile": (32, 32)}
    tifffile.imwrite(path, tiles(), compression="zlib", **layout)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(compression)


WRITERS = {
    "a.png": lambda path: Image.fromarray(PHOTO).save(path),
    "alpha.png": lambda path: Image.fromarray(PHOTO).convert("RGBA").save(path),
    "a.jpg": lambda path: Image.fromarray(PHOTO).save(path, quality=98, subsampling=0),
    "strips.tif": lambda path: tifffile.imwrite(path, PHOTO, rowsperstrip=7),
    "tiles.tif": lambda path: tifffile.imwrite(path, PHOTO, tile=(48, 48), compression="zlib"),
    "jpeg.tif": lambda path: (
        Image.fromarray(PHOTO).convert("YCbCr").save(path, compression="jpeg", quality=98)
    ),
    "aperio.svs": lambda path: write_encoded(path, PHOTO, 33005, format="JPEG2000", no_jp2=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_photograph_lies_under_its_cells(tmp_path, name):
    WRITERS[name](tmp_path / name)
    pixels, extent = shown(cells(scale=2), image=tmp_path / name, image_scale=2)
    assert np.abs(pixels - PHOTO).max() <= (5 if "jp" in name else 0)
    assert extent == [0, 64, 48, 0]


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=f"{name}.*(truncated|damaged)"):
        shown(cells(), image=path)


def test_a_wrong_image_is_refused(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    (tmp_path / "notes.png").write_text("no image")
    with pytest.raises(ValueError, match=r"128 x 96 pixels.*image_scale"):
        shown(cells(), image=tmp_path / "a.png", image_scale=3)
    with pytest.raises(ValueError, match="no PNG, JPEG or TIFF"):
        shown(cells(), image=tmp_path / "notes.png")
    with pytest.raises(FileNotFoundError):
        shown(cells(), image=tmp_path / "absent.png")
    with pytest.raises(ValueError, match="has no image"):
        shown(cells(), image=True)
    two = cells()
    two.obs["sample"] = two.obs["domain"]
    with pytest.raises(ValueError, match="SAMPLE=FILE"):
        shown(two, image=tmp_path / "a.png")
    assert shown(two, image=f"right={tmp_path / 'a.png'}", samples="right")[1][1] == 128


def test_a_composite_has_the_named_channels_at_the_stated_pixel_size(tmp_path):
    path = tmp_path / "stains.ome.tif"
    stains = np.array([COLUMNS < 32, COLUMNS >= 96, (COLUMNS // 32 == 1)], "u2") * 900
    notes = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD3", "CD20"]}, "PhysicalSizeX": 0.5}
    tifffile.imwrite(path, stains, metadata=notes, photometric="minisblack")
    options = {"image": path, "um_per_unit": 1}
    pixels, extent = shown(cells(scale=2), image_channels=["CD3", "DAPI"], **options)
    assert extent == [0, 64, 48, 0]
    assert [pixels[50, x].argmax() for x in (120, 10)] == [2, 1]  # Blue, and then green.
    assert not pixels[:, 32:96].any()
    with pytest.raises(ValueError, match=r"no channel 'CD8'.*CD20"):
        shown(cells(scale=2), image_channels=["CD8"], **options)


def test_a_large_image_is_read_from_its_pyramid(tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.tif") as file:
        tiles = {"tile": (256, 256), "compression": "zlib"}
        file.write(np.zeros((300, 4000, 3), "u1"), subifds=1, **tiles)
        file.write(np.full((150, 2000, 3), 77, "u1"), subfiletype=1, **tiles)
    adata = tissue(lattice(40, 3) * 100, ["a"] * 120)
    pixels, extent = shown(adata, image=tmp_path / "slide.tif")
    assert (pixels.shape, extent) == ((150, 2000, 3), [0, 4000, 300, 0])
    assert (pixels == 77).all()


def test_outlines_and_opacity(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    [filled] = pc.pl.domains(cells(), image=tmp_path / "a.png", alpha=0.2)
    [outlined] = pc.pl.domains(cells(), image=tmp_path / "a.png", outlines=True)
    assert filled.images[1].get_alpha() == 0.2
    covered = [np.asarray(ax.images[1].get_array())[..., 3] > 0 for ax in (filled, outlined)]
    assert covered[0].mean() > 0.8 > 0.1 > covered[1].mean()
    middle = covered[1][len(covered[1]) // 2]
    assert middle[len(middle) // 2]


def test_xenium_has_its_morphology_image(tmp_path):
    genes = "a\tA\tGene Expression\nb\tB\tGene Expression\n"
    (tmp_path / "cell_feature_matrix").mkdir()
    for name, text in {
        "cell_feature_matrix/features.tsv": genes,
        "cell_feature_matrix/barcodes.tsv": "c1\nc2\n",
        "cell_feature_matrix/matrix.mtx": "%%MatrixMarket matrix coordinate integer general\n"
        "2 2 2\n1 1 5\n2 2 7\n",
        "cells.csv": "cell_id,x_centroid,y_centroid\nc1,1,1\nc2,31,23\n",
        "experiment.xenium": '{"pixel_size": 0.25}',
    }.items():
        (tmp_path / name).write_text(text)
    nuclei = np.where(COLUMNS + ROWS < 100, 3000, 20).astype("u2")
    write_encoded(tmp_path / "morphology_focus.ome.tif", nuclei, 34712, format="JPEG2000")
    [library] = pc.read(tmp_path).uns["spatial"].values()
    assert library["scalefactors"]["tissue_hires_scalef"] == 4
    np.testing.assert_array_equal(library["images"]["hires"][..., 0], (nuclei > 20) * 255)


def test_images_of_different_pixel_sizes_each_lie_under_their_cells(tmp_path):
    stains = np.array([(COLUMNS >= 64) & (ROWS < 48), COLUMNS >= 64], "u2") * 900
    for name, size in (("fine", 0.5), ("coarse", 2)):
        notes = {"axes": "CYX", "PhysicalSizeX": size}
        tifffile.imwrite(tmp_path / f"{name}.ome.tif", stains, metadata=notes)
    adata = pc.read(sorted(tmp_path.iterdir()), bin_size=16)
    for name, library in adata.uns["spatial"].items():
        points = adata.obsm["spatial"][adata.obs["sample"] == name]
        x, y = (points * library["scalefactors"]["tissue_hires_scalef"]).astype(int).T
        assert library["images"]["hires"][y, x].any(axis=1).all()
    assert len(adata.uns["spatial"]) == 2


def test_visium_is_read_as_scanpy_plots_it(shared_data, tmp_path):
    import scanpy as sc

    folder = shared_data / "images" / "visium_151673"
    expected = np.asarray(Image.open(folder / "spatial/tissue_lowres_image.png").convert("RGB"))
    # As GEO has it: flat, gzipped, and with the sample's name in front.
    shutil.copy(
        folder / "filtered_feature_bc_matrix.h5", tmp_path / "S1_filtered_feature_bc_matrix.h5"
    )
    for file in (folder / "spatial").iterdir():
        (tmp_path / f"S1_{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
    for source, name in ((folder, "visium_151673"), (tmp_path, "S1")):
        adata = pc.read(source)
        np.testing.assert_array_equal(adata.uns["spatial"][name]["images"]["lowres"], expected)
    with pytest.warns(FutureWarning, match="squidpy"):
        [ax] = sc.pl.spatial(adata, color="sample", show=False)
    assert ax.images[0].get_array().shape == expected.shape

    # The spots lie on the tissue, which is darker than the glass.
    adata.obs["domain"] = "tissue"
    pixels, (left, right, bottom, top) = shown(adata, image=True)
    x, y = ((adata.obsm["spatial"] - [left, top]) / [right - left, bottom - top]).T
    grey = pixels.mean(axis=2)
    under = grey[(y * grey.shape[0]).astype(int), (x * grey.shape[1]).astype(int)]
    assert np.quantile(under, 0.95) < np.quantile(grey, 0.85)
