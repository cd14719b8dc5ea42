import numpy as np
import pandas as pd
import pytest
from labelled import scatter, tissue

import parcella as pc


def enclosed_volume(vertices, faces):
    """Fails unless each edge is walked once in each direction, which makes a surface closed."""
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, 1, axis=1).ravel()
    forward = np.sort(starts << 32 | ends)
    assert np.diff(forward).all()
    assert np.array_equal(forward, np.sort(ends.astype(np.int64) << 32 | starts))
    return np.linalg.det(vertices[faces]).sum() / 6


@pytest.mark.parametrize("layout", ["cells", "random", "square"])
def test_volumes_of_known_size(layout):
    points = scatter(layout, 26, 26, 30)
    radius = np.linalg.norm(points - [13, 13, 12], axis=1)
    domains = np.select([radius < 9, points[:, 2] > 23], ["ball", "lid"], "rest")
    adata = tissue(points, domains)
    ball, lid = 4 / 3 * np.pi * 9**3, 26 * 26 * 7
    expected = 8 * np.array([ball, lid, 26 * 26 * 30 - ball - lid])
    meshes = pc.tl.meshes(adata, um_per_unit=2)
    assert meshes["volume"].to_list() == pytest.approx(expected, rel=0.05)
    for mesh in meshes.itertuples():
        assert 8 * enclosed_volume(mesh.vertices, mesh.faces) == pytest.approx(mesh.volume)
    instances = pc.tl.instances(adata, um_per_unit=2).drop_duplicates("domain")
    assert instances["volume"].to_list() == pytest.approx(expected, rel=0.05)
    depth = adata.obs["border_distance"][radius < 9] / 2
    assert np.abs(depth - (9 - radius[radius < 9])).mean() < 0.6


def test_a_stray_cell_does_not_blur_a_volume():
    points = np.r_[scatter("cells", 10, 10, 10), [[1e5, 1e5, 1e5]]]
    assert pc.tl.meshes(tissue(points, [0] * 1001))["volume"][0] == pytest.approx(1000, rel=0.05)
    points[500:] += 1e5
    with pytest.raises(ValueError, match="too far apart"):
        pc.tl.meshes(tissue(points, [0] * 1001))


def turned(points, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ [[cos, sin], [-sin, cos]]


def sections(angles, flipped=(), torn=False):
    """Different cells of one round pattern in each section, moved. Also their true positions."""
    originals, moved, names = [], [], []
    for level, angle in enumerate(angles):
        points = scatter("cells", 60, 60, seed=level) - 30
        points = points[np.hypot(*points.T) < 30]
        if torn and level:
            points = points[points[:, 0] < 15]
        originals.append(points)
        mirror = [-1, 1] if level in flipped else [1, 1]
        moved.append(turned(points, -angle) * mirror + 100 * level)
        names += [f"s{level + 8}"] * len(points)
    x, y = np.vstack(originals).T
    domains = np.select([np.hypot(x - 5, y - 12) < 8, np.hypot(x + 14, y) < 6, y < -12], [1, 2, 3])
    random = np.random.default_rng(0)
    domains = np.where(random.random(len(x)) < 0.1, random.integers(0, 4, len(x)), domains)
    return tissue(np.vstack(moved), domains, sample=names), np.c_[x, y]


@pytest.mark.parametrize(("flipped", "torn"), [((), False), ((2,), False), ((), True)])
def test_known_rotations_are_recovered(flipped, torn):
    angles = [0, 37, -160, 95]
    adata, originals = sections(angles, flipped, torn)
    found = pc.tl.register_sections(adata, spacing=10, flips=bool(flipped))
    assert found["sample"].to_list() == ["s8", "s9", "s10", "s11"]
    assert found["angle"].to_list() == pytest.approx(angles, abs=2)
    assert np.flatnonzero(found["flipped"]).tolist() == list(flipped)
    registered = adata.obsm["spatial_registered"]
    assert np.abs(registered[:, :2] - originals).max() < 1.5
    assert np.unique(registered[:, 2]).tolist() == [0, 10, 20, 30]

    motion, cells = found.iloc[2], adata.obs["sample"] == "s10"
    points = adata.obsm["spatial"][cells] * [-1 if motion["flipped"] else 1, 1]
    shift = motion[["shift_x", "shift_y"]].to_numpy(float)
    np.testing.assert_allclose(turned(points, motion["angle"]) + shift, registered[cells, :2])


@pytest.mark.parametrize("gap", [0.2, 15])
def test_a_section_reaches_halfway_to_the_next(gap):
    adata, _ = sections([0, 50, 120])
    level = pd.factorize(adata.obs["sample"])[0]
    adata.obsm["spatial"] = np.c_[adata.obsm["spatial"], gap * level]
    meshes = pc.tl.meshes(adata)
    assert meshes["volume"].sum() == pytest.approx(np.pi * 30**2 * 3 * gap, rel=0.05)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "distance between the sections"),
        ({"spacing": -1}, "positive"),
        ({"spacing": 1, "sections": ["s8", "s7"]}, "no section 's7'"),
        ({"spacing": 1, "sections": ["s8", "s8"]}, "twice"),
        ({"spacing": 1, "sections": ["s8"]}, "two or more"),
    ],
)
def test_bad_stacks_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        pc.tl.register_sections(sections([0, 0])[0], **settings)
