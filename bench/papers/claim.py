"""One claim of a paper as a part of docs/papers.md: its text, its table and its picture."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import parcella as pc
from bench import ROOT

PICTURES = ROOT / "docs/papers"
COLUMNS = ("", "The paper", "Ours as published", "Ours by default")


@dataclass
class Claim:
    title: str
    text: str  # What the paper says, and how it is tested here.
    rows: Sequence[Sequence[object]]  # Floats are printed with two decimals.
    verdict: str
    picture: Figure | None = None
    columns: Sequence[str] = COLUMNS

    def markdown(self, name: str) -> str:
        """Also saves the picture, as `name`."""
        parts = [f"### {self.title}", self.text]
        if self.rows:
            rule = "|---" + "|--:" * (len(self.columns) - 1) + "|"
            parts.append("\n".join([row_text(self.columns), rule, *map(row_text, self.rows)]))
        if self.picture:
            save_small(self.picture, name)
            parts.append(f"![{self.title}](papers/{name}.png)")
        return "\n\n".join(part for part in [*parts, self.verdict] if part)


def row_text(cells: Sequence[object]) -> str:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"| {' | '.join(texts)} |"


def save_small(figure: Figure, name: str) -> None:
    """With a palette of 64 colours, a picture takes some 40 kB."""
    PICTURES.mkdir(exist_ok=True)
    content = io.BytesIO()
    figure.savefig(content, dpi=80)
    plt.close(figure)
    small = Image.open(content).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
    small.save(PICTURES / f"{name}.png", optimize=True)


def panels(count: int) -> tuple[Figure, Any]:
    return plt.subplots(1, count, figsize=(min(3.6 * count, 12), 3.2), layout="constrained")


def maps(section: ad.AnnData, labellings: dict[str, Any]) -> Figure:
    """One section under each labelling, side by side. The keys are the titles."""
    figure, axes = panels(len(labellings))
    cells = ad.AnnData(obs=section.obs[[]], obsm={"spatial": section.obsm["spatial"]})
    for ax, (title, labels) in zip(np.atleast_1d(axes), labellings.items(), strict=True):
        cells.obs[title] = np.asarray(labels, dtype=object)
        cells.obs[title] = cells.obs[title].astype("category")
        # Names that the first labelling has too keep their place, and so their colour.
        own, first = (cells.obs[key].cat.categories for key in (title, next(iter(labellings))))
        if own.isin(first).any():
            cells.obs[title] = cells.obs[title].cat.set_categories(first.union(own, sort=False))
        pc.pl.domains(cells, key=title, ax=ax)
        ax.set_title(title, fontsize=10)
    return figure
