"""The viewer, from Python."""

import atexit
import html
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, Unpack

from anndata import AnnData

from parcella import _core, _keys
from parcella._options import ValueOptions, keywords
from parcella._report import Image, opening
from parcella.tl._edit import correct


class Viewer:
    """A page that is served at `url` until it is closed, or Python ends."""

    def __init__(self, core: _core.Viewer, marks: Path) -> None:
        self._core = core
        self.url: str = core.url()
        self.marks = marks
        atexit.register(self.close)  # Which also keeps it alive.

    def close(self) -> None:
        """Stop serving. Marks that were not saved are back at the next `pc.view`."""
        self._core.close()
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Open {self.url} in a browser"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return f'Open <a href="{url}" target="_blank" rel="noopener">{url}</a>'


@keywords("view")
def view(
    adata: AnnData,
    *,
    key: str = _keys.DOMAIN,
    key_added: str = "corrected",
    marks: str | os.PathLike[str] | None = None,
    title: str | None = None,
    features: str | Sequence[str] = (),
    max_cells: int | None = None,
    image: Image = None,
    image_scale: float | None = None,
    image_channels: Sequence[str] | None = None,
    port: int = 0,
    force: bool = False,
    **options: Unpack[ValueOptions],
) -> Viewer:
    """Serve the report of `obs[key]` with tools to name, merge and mark domains. Returns at once.

    The map refits as you mark. The page's Save button writes `obs[key_added]` and a file of the
    marks, which `pc.tl.guide(adata, start=key, marks=file)` replays.

    Parameters
    ----------
    marks
        The file that Save writes; by default "KEY_ADDED_marks.geojson", with a number if that is
        taken.
    force
        Let Save replace the file that `marks` names.
    """
    if key_added == key:
        raise ValueError("marks apply to the domains as they were; give another `key_added`")
    if not 0 <= port <= 65535:
        raise ValueError(f"`port` is {port}; give 1 to 65535, or 0 for any free one")
    file = Path(marks or _free_name(f"{key_added}_marks")).absolute()
    if file.exists() and not force:
        raise FileExistsError(f"{file} exists; give other `marks`, or `force=True`")

    def save(geojson: str, refit: bool) -> str:
        nonlocal force
        _core.write_text(file, geojson, force)
        force = True  # It is this viewer's own from now on.
        drawn = _core.Marks.parse(geojson, None)
        correct(adata, drawn, key, key_added, False, options, refit=refit)
        return f"Saved to adata.obs[{key_added!r}], and the marks to {file}"

    shown: dict[str, Any] = {"title": title, "features": features, "max_cells": max_cells}
    shown |= {"image": image, "image_scale": image_scale, "image_channels": image_channels}
    core = _core.Viewer()
    with opening(adata, key, shown, options, "run-features") as (study, content):
        core.open(study, content, save, file.with_name("parcella"), port)
        return Viewer(core, file)


def _free_name(stem: str) -> str:
    names = (f"{stem}{f'_{number}' * (number > 1)}.geojson" for number in itertools.count(1))
    return next(name for name in names if not Path(name).exists())
