"""A small cohort on disk, and ways to look at what `parcella cohort` made of it."""

import time
from pathlib import Path

import pandas as pd

import parcella as pc

QUICK = ("--outputs", "cells", "--threads", 1)
SHARED_TABLES = ["samples", "composition", "instances", "pseudobulk", "novel_domains"]


def write_samples(folder):
    """Six files, and a row for each. The three controls lack one of the four domains."""
    cohort = pc.simulate(n_samples=6, n_cells=1200, n_domains=4, absent=True, seed=1)
    rows = []
    for number, cells in enumerate(cohort.obs.groupby("sample", observed=True).indices.values()):
        sample = cohort[cells].copy()
        sample.obs = sample.obs[["truth"]].copy()
        sample.write_h5ad(path := folder / f"s{number}.h5ad")
        rows.append({"sample": path.stem, "path": path, "group": "ill" if number > 2 else "well"})
    return rows


def write_sheet(folder, rows):
    pd.DataFrame(rows).to_csv(folder / "sheet.csv", index=False)
    return folder / "sheet.csv"


def read_table(path):
    return pd.read_csv(path, dtype={"sample": str, "domain": str}, keep_default_na=False)


def results(folder):
    """The bytes of each file that must not depend on how the run went."""
    files = [*folder.glob("samples/[!.]*/cells.csv"), *(folder / f"{t}.csv" for t in SHARED_TABLES)]
    return {file.relative_to(folder): file.read_bytes() for file in files if file.exists()}


def stamps(folder):
    """Changes for each sample that is written again."""
    files = folder.glob("samples/[!.]*/cells.csv")
    return {file.parent.name: file.stat().st_mtime_ns for file in files}


def changed(before, folder):
    return sorted(name for name, stamp in stamps(folder).items() if before.get(name) != stamp)


def unfinished(folder):
    return list(Path(folder).rglob(".parcella-*"))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
