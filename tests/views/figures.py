"""Reading a figure back, for tests."""

import re
from xml.etree import ElementTree

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from separatrix.views.palette import CLASS_COLOURS
from separatrix.views.plots.fields import REGION_ALPHA
from separatrix.views.plots.saving import picture_bytes

AWKWARD_NAMES = ["<i>size</i>", "cost $^{ in $"]
AWKWARD_LABELS = ["_low", "$a$ & <b>"]


def awkward_table(folder):
    """A file of 60 rows whose names would be markup or mathematics."""
    points = np.random.default_rng(0).normal(size=(60, 2)).round(2)
    lines = [f"{a},{b},{AWKWARD_LABELS[int(a * b > 0)]}" for a, b in points]
    path = folder / "awkward.csv"
    path.write_text("\n".join([",".join([*AWKWARD_NAMES, "<script>y</script>"]), *lines]))
    return path


def words(figure):
    """All text that an SVG of the figure shows."""
    root = ElementTree.fromstring(picture_bytes(figure, "svg"))
    texts = ("".join(element.itertext()) for element in root.iterfind(".//{*}text"))
    return re.sub(r"\s+", " ", " ".join(texts))


def painted_classes(figure, points):
    """The class whose region colour is nearest to the pixel at each point."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = figure.axes[0].transData.transform(points).astype(int).T
    tints = 1 - REGION_ALPHA * (1 - np.array([to_rgb(colour) for colour in CLASS_COLOURS[:3]]))
    return np.linalg.norm(pixels[y, x][:, None] - tints, axis=2).argmin(axis=1)


def is_whole(figure):
    """Whether nothing sticks out of the figure."""
    figure.draw_without_rendering()
    used = figure.get_tightbbox()
    return min(used.min) > -0.02 and all(used.max < figure.get_size_inches() + 0.02)
