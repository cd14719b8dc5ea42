"""Reading the pictures of a report that is open in a browser."""

import base64
import io

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.image import imread


def settle(page):
    """Waits until the map is sharp and the gallery is painted."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 200)))")
    page.wait_for_selector("#gallery:not([aria-busy=true])", state="attached")


def pixels(page, selector="#map"):
    """A canvas as rows by columns of 0xRRGGBB."""
    address = page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")
    return packed(imread(io.BytesIO(base64.b64decode(address.partition(",")[2]))))


def packed(colors):
    if isinstance(colors, str):
        colors = to_rgb(colors)
    return np.rint(255 * np.asarray(colors)[..., :3]).astype(int) @ [65536, 256, 1]


def place_of(image, color):
    """The mean column and row of the pixels of that colour."""
    rows, columns = np.nonzero(image == packed(color))
    return np.array([columns.mean(), rows.mean()])
