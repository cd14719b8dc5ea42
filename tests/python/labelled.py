"""Small tissues whose domains are given, for the tests of the analyses."""

import sys

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse


def tissue(points, domains, values=None, **obs):
    frame = pd.DataFrame({"domain": pd.Categorical(domains), **obs})
    frame.index = frame.index.astype(str)
    return AnnData(values, obs=frame, obsm={"spatial": np.asarray(points, dtype=float)})


def lattice(*sides):
    """Points one unit apart that fill a box from the origin."""
    return np.indices(sides).reshape(len(sides), -1).T + 0.5


def scatter(layout, *sides, seed=0):
    """About one cell per unit of a box from the origin."""
    random = np.random.default_rng(seed)
    points = lattice(*sides)
    if layout == "random":
        return random.uniform(0, sides, points.shape)
    if layout == "cells":
        return points + random.uniform(-0.4, 0.4, points.shape)
    if layout == "hexagonal":
        pitch = np.sqrt(2 / np.sqrt(3))
        steps = pitch * np.exp(1j * np.radians([10, 70]))  # Askew, so no row lies along a border.
        spots = (lattice(4 * max(sides), 4 * max(sides)) - 2 * max(sides)) @ steps
        points = np.c_[spots.real, spots.imag]
        return points[((points > 0) & (points < sides)).all(axis=1)]
    return points


def grid_graph(points):
    """The four neighbours on a lattice."""
    distances = np.abs(points[:, None] - points).sum(axis=2)
    return sparse.csr_matrix((distances == 1).astype(float))


def interpret(monkeypatch, module):
    """Run a scanpy module's loops as plain Python. Compiling them would take far longer."""
    module = sys.modules[module]
    for name, function in list(vars(module).items()):
        if name.startswith(("_morans_i_", "_tiecorrect", "rankdata")):
            monkeypatch.setattr(module, name, function.__wrapped__)
