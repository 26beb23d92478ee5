"""Rows as points, by class or by value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.views.palette import CLASS_COLOURS, INK, class_colour
from separatrix.views.plots.canvas import Entry, figure_of, plain

MAX_POINTS = 3_000
VALUE_COLOURS = "viridis"

_MARKERS = "o^sDvPX*<>"
# So that all shapes look equally large.
_AREAS = dict.fromkeys("^v<>PX", 1.4) | {"*": 2.2, "s": 0.85, "D": 0.8}
# More points than this become one image in SVG and PDF, which keeps files small.
_MAX_VECTOR_POINTS = 250


def shown_rows(target: Column) -> Array:
    """All rows, or an even sample in which no rare class is lost."""
    count = len(target.values)
    if count <= MAX_POINTS:
        return np.arange(count)
    order = np.random.default_rng(0).permutation(count)
    if not target.categories:
        return np.sort(order[:MAX_POINTS])
    order = order[np.argsort(target.values[order], kind="stable")]
    sizes = np.bincount(target.values)
    least = min(30, MAX_POINTS // len(sizes) or 1)
    quotas = np.maximum(sizes * MAX_POINTS // count, least)
    ranks = np.arange(count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[ranks < np.repeat(quotas, sizes)])


def sample_note(shown: int, rows: int) -> str:
    return f"{shown:,} of {rows:,} rows are drawn. " if shown < rows else ""


def draw_dots(ax: Axes, points: Array, among: int, size: float = 1, **style: Any) -> PathCollection:
    """Some of `among` points. The more there are, the smaller they get."""
    usual: dict[str, Any] = {
        "s": size * np.clip(420 / among**0.5, 8, 110),
        "edgecolors": "white",
        "linewidths": 0.6 if among < 1_000 else 0.25,
        "rasterized": among > _MAX_VECTOR_POINTS,
        "zorder": 3,
    }
    return ax.scatter(points[:, 0], points[:, 1], **usual | style)


def draw_classes(ax: Axes, points: Array, target: Column, alpha: float = 1) -> list[Entry]:
    """Each class has a colour and a shape. Rare classes are drawn last, so they stay in sight."""
    sizes = np.bincount(target.values, minlength=len(target.categories or ()))
    for code in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        own = points[target.values == code]
        marker, colour = class_marker(code), class_colour(code)
        draw_dots(
            ax, own, len(points), _AREAS.get(marker, 1), color=colour, marker=marker, alpha=alpha
        )
    return [
        (
            Line2D([], [], ls="", marker=class_marker(code), color=class_colour(code)),
            plain(label, 28),
        )
        for code, label in enumerate(target.categories or ())
        if sizes[code]
    ]


def draw_values(ax: Axes, points: Array, target: Column) -> Normalize:
    """Points coloured by a numeric target. Returns the scale, for whatever lies behind them."""
    scale = Normalize(target.values.min(), target.values.max())
    colours = {"c": target.values, "cmap": VALUE_COLOURS, "norm": scale}
    drawn = draw_dots(ax, points, len(points), 1.4, linewidths=0.5, **colours)
    figure_of(ax).colorbar(drawn, ax=ax, label=plain(target.name), aspect=30)
    return scale


def draw_rows(ax: Axes, points: Array, target: Column) -> list[Entry]:
    if target.categories:
        return draw_classes(ax, points, target)
    draw_values(ax, points, target)
    return []


def ring(ax: Axes, points: Array, among: int, label: str) -> list[Entry]:
    """Circle some of the points."""
    if not len(points):
        return []
    width = 1 if len(points) < 50 else 0.4
    draw_dots(ax, points, among, 3, facecolors="none", edgecolors=INK, linewidths=width, zorder=4)
    return [ring_entry(label)]


def ring_entry(label: str) -> Entry:
    return Line2D([], [], ls="", marker="o", mfc="none", mec=INK, ms=9), label


def frame(points: Array, margin: float = 0.08) -> Array:
    """(axes, 2): the limits of a view that holds the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, high - low, np.maximum(abs(low), 1))
    room = room * (3 * margin if len(points) <= 16 else margin)
    return np.column_stack([low - room, high + room])


def class_marker(code: int) -> str:
    """Shapes shift by one whenever the colours start again."""
    return _MARKERS[(code + code // len(CLASS_COLOURS)) % len(_MARKERS)]
