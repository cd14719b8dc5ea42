"""The order of the includes, as docs/architecture.md gives it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["core", "graph", "cluster", "features", "analysis", "methods", "simulate"]
LAYERS += ["io", "readers", "store", "report", "workflow", "cohort", "cli"]
INCLUDE = re.compile(r'#include "([^"]+/[^"]+)"')


def includes(folder):
    return [
        (file.relative_to(folder), name)
        for file in folder.rglob("*.?pp")
        for name in INCLUDE.findall(file.read_text())
    ]


def rank(name):
    return LAYERS.index(str(name).removeprefix("parcella/").partition("/")[0])


def test_a_layer_includes_only_those_below_it():
    found = includes(ROOT / "src") + includes(ROOT / "include")
    assert len(found) > 500
    upwards = [(str(file), name) for file, name in found if rank(name) > rank(file)]
    assert upwards == []


def test_the_public_headers_and_the_command_line_need_no_private_header():
    found = includes(ROOT / "include") + includes(ROOT / "src/cli")
    assert [pair for pair in found if not pair[1].startswith(("parcella/", "cli/"))] == []
