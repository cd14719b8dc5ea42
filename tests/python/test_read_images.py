"""TIFF images written by tifffile, against scipy's measurements."""

import struct

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from tables import cap_memory

import parcella as pc

NAMES = ["DAPI", "CD3", "CD20"]
OME = {"axes": "CYX", "Channel": {"Name": NAMES}, "PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}
RNG = np.random.default_rng(0)
IMAGE = RNG.integers(50, 120, (3, 150, 170))
MASK = np.kron(
    RNG.choice([0, 3, 17, 70_000, 2**31 + 5, 8], (15, 17)), np.ones((10, 10), "u4")
).astype("u4")
GREY = {"photometric": "minisblack"}

LAYOUTS = {
    "strips": ("u2", {"rowsperstrip": 7}),
    "tiles": ("f4", {"tile": (48, 32), "compression": "zlib"}),
    "big-endian BigTIFF": ("i4", {"bigtiff": True, "byteorder": ">"}),
    "predictor": ("u1", {"compression": "zlib", "predictor": True}),
    "planes in one page": ("f8", {"planarconfig": "separate", "tile": (16, 16)}),
    "interleaved": ("i2", {"planarconfig": "contig"}),
}


def assert_means(adata):
    labels = np.unique(MASK)[1:]
    numbered = np.searchsorted(np.unique(MASK), MASK)
    index = np.arange(1, len(labels) + 1)
    assert list(adata.obs_names) == list(map(str, labels))
    means = [ndimage.mean(channel, numbered, index) for channel in IMAGE]
    np.testing.assert_allclose(adata.X, np.transpose(means), rtol=1e-6)
    centres = ndimage.center_of_mass(MASK > 0, numbered, index)
    np.testing.assert_allclose(adata.obsm["spatial"], np.array(centres)[:, ::-1])


@pytest.fixture
def mask(tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", MASK, tile=(32, 64))
    return tmp_path / "mask.tif"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_means_per_cell(tmp_path, mask, layout):
    dtype, settings = LAYOUTS[layout]
    image = np.moveaxis(IMAGE, 0, -1) if layout == "interleaved" else IMAGE
    tifffile.imwrite(tmp_path / "image.tif", image.astype(dtype), **GREY, **settings)
    assert_means(pc.read(tmp_path / "image.tif", mask=mask))


@pytest.mark.parametrize("subifds", [0, 1])
def test_a_pyramid_is_no_channel(tmp_path, mask, subifds):
    with tifffile.TiffWriter(tmp_path / "image.ome.tif") as file:
        file.write(IMAGE.astype("u2"), tile=(64, 64), subifds=subifds, metadata=OME, **GREY)
        file.write(IMAGE[:, ::2, ::2].astype("u2"), tile=(64, 64), subfiletype=1, **GREY)
    adata = pc.read(tmp_path / "image.ome.tif", mask=mask)
    assert_means(adata)
    assert list(adata.var_names) == NAMES
    assert adata.uns["parcella"]["um_per_unit"] == 0.5
    assert adata.uns["parcella"]["passive_features"] == ["DAPI"]


@pytest.mark.parametrize(
    "text", ["DAPI\nCD3\nCD20\n", "channel,name,keep\na,DAPI,1\nb,Xe,0\nc,CD3,1\nd,CD20,1\n"]
)
def test_a_file_names_the_channels(tmp_path, mask, text):
    tifffile.imwrite(tmp_path / "image.tif", IMAGE.astype("u1"), **GREY)
    (tmp_path / "names.csv").write_text(text)
    adata = pc.read(tmp_path / "image.tif", mask=mask, channels=tmp_path / "names.csv")
    assert list(adata.var_names) == NAMES


def test_patch_means(tmp_path):
    tifffile.imwrite(
        tmp_path / "image.ome.tif", IMAGE.astype("u2"), tile=(16, 16), metadata=OME, **GREY
    )
    adata = pc.read(tmp_path / "image.ome.tif", bin_size=11)
    means = IMAGE[:, :132, :154].reshape(3, 6, 22, 7, 22).mean((2, 4))
    np.testing.assert_allclose(adata.X, means.reshape(3, -1).T, rtol=1e-6)
    np.testing.assert_array_equal(adata.obsm["spatial"][8], [32.5, 32.5])


@pytest.mark.parametrize("offset", [0, 100])
def test_patches_lie_inside_the_tissue_be_it_bright_or_dim(tmp_path, offset):
    y, x = np.mgrid[:480, :480]
    inside = np.hypot(x - 240, y - 240) < 200
    image = RNG.poisson(offset + 0.5 + inside * np.where(x < 240, 400, 120), (2, 480, 480))
    tifffile.imwrite(tmp_path / "image.tif", image.astype("u2"), **GREY)
    adata = pc.read(tmp_path / "image.tif", um_per_unit=1)
    share = inside.reshape(40, 12, 40, 12).mean((1, 3))
    is_kept = np.zeros((40, 40), bool)
    column, row = (adata.obsm["spatial"] // 12).astype(int).T
    is_kept[row, column] = True
    assert share[is_kept].min() > 0.6
    assert share[~is_kept].max() < 1
    assert (is_kept != (share > 0.85)).sum() < 0.03 * is_kept.sum()


def test_faults_are_named(tmp_path, mask):
    path = tmp_path / "image.ome.tif"
    tifffile.imwrite(path, IMAGE[:, :99].astype("u2"), **GREY)
    with pytest.raises(ValueError, match=r"mask\.tif: the mask has 170 x 150 pixels"):
        pc.read(path, mask=mask)
    for ome in (True, False):
        stack = np.stack([IMAGE, IMAGE]).astype("u2")
        tifffile.imwrite(path, stack, ome=ome, metadata={"axes": "ZCYX"}, **GREY)
        with pytest.raises(ValueError, match="several planes in z"):
            pc.read(path, mask=mask)
    tifffile.imwrite(path, IMAGE.astype("u2"), ome=False, compression="zlib", **GREY)
    whole = path.read_bytes()
    for length in (20, len(whole) // 3, len(whole) // 2, len(whole) - 50):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            pc.read(path, mask=mask)


@pytest.mark.parametrize("second", [(150, 170), (75, 85), (170, 150)])
def test_no_scene_is_dropped(tmp_path, mask, second):
    with tifffile.TiffWriter(tmp_path / "image.ome.tif") as file:
        file.write(IMAGE.astype("u2"), metadata=OME, **GREY)
        file.write(np.ones((3, *second), "u2"), metadata=OME, **GREY)
    with pytest.raises(ValueError, match="it holds 2 scenes"):
        pc.read(tmp_path / "image.ome.tif", mask=mask)


def test_a_slides_label_is_no_scene(tmp_path, mask):
    with tifffile.TiffWriter(tmp_path / "image.ome.tif") as file:
        file.write(IMAGE.astype("u2"), metadata=OME, **GREY)
        file.write(np.ones((40, 90, 3), "u1"), photometric="rgb")
        file.write(np.ones((40, 20), "u1"), metadata={"Name": "macro image"})
    assert_means(pc.read(tmp_path / "image.ome.tif", mask=mask))


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("axes", ["CYX", "ZYX"])
def test_imagej_labels_name_the_channels(tmp_path, mask, byteorder, axes):
    notes = {"axes": axes, "Info": "notes", "Labels": ["DAPI.tif", "CD3\nmore", "IFN-β"]}
    path = tmp_path / "image.tif"
    tifffile.imwrite(path, IMAGE.astype("u2"), imagej=True, byteorder=byteorder, metadata=notes)
    assert list(pc.read(path, mask=mask).var_names) == ["DAPI", "CD3", "IFN-β"]


@pytest.mark.parametrize(
    "settings",
    [
        {"imagej": True, "metadata": {"axes": "ZYX"}},
        {"imagej": True, "metadata": {"axes": "TYX", "Labels": ["t1", "t2", "t3"]}},
        {"ome": True, "metadata": {"axes": "ZYX"}},
        {"metadata": {"axes": "ZYX"}},
    ],
)
def test_planes_are_channels_only_if_they_are_named(tmp_path, mask, settings):
    tifffile.imwrite(path := tmp_path / "image.tif", IMAGE.astype("u2"), **settings, **GREY)
    with pytest.raises(ValueError, match="may be z or time"):
        pc.read(path, mask=mask)
    (tmp_path / "names.txt").write_text("\n".join(NAMES))
    assert_means(pc.read(path, mask=mask, channels=tmp_path / "names.txt"))


def test_a_mask_is_not_taken_for_an_image(mask):
    with pytest.raises(ValueError, match="one channel; if it is a mask"):
        pc.read(mask)


@pytest.mark.parametrize(
    ("image_name", "mask_name"), [("a", "a"), ("a_1", "a_1_mask"), ("a_imc", "a_mask")]
)
def test_a_folder_of_masks_gives_the_images_own(tmp_path, image_name, mask_name):
    path, masks = tmp_path / f"{image_name}.tif", tmp_path / "masks"
    tifffile.imwrite(path, IMAGE.astype("u2"), **GREY)
    masks.mkdir()
    tifffile.imwrite(masks / "b_mask.tiff", MASK[::-1])
    with pytest.raises(ValueError, match="has no mask of this image"):
        pc.read(path, mask=masks)
    tifffile.imwrite(masks / f"{mask_name}.tiff", MASK)
    assert_means(pc.read(path, mask=masks))


def claim_size(path, side):
    tifffile.imwrite(path, IMAGE[0].astype("u2"), compression="zlib")
    content = bytearray(path.read_bytes())
    with tifffile.TiffFile(path) as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            struct.pack_into("<I", content, file.pages[0].tags[tag].valueoffset, side)
    path.write_bytes(content)


@pytest.mark.parametrize("side", [900_000, 2**31 - 1])
def test_an_absurd_size_is_refused_under_a_memory_cap(cli, tmp_path, side):
    claim_size(tmp_path / "image.tif", side)
    message = cli.error("inspect", tmp_path / "image.tif", preexec_fn=cap_memory)
    assert f"claims {side} x {side} pixels" in message
