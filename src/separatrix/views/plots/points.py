"""Rows as points, by class or by value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.core.wording import counted
from separatrix.views.palette import CLASS_COLOURS, INK, class_colour
from separatrix.views.plots.canvas import Entry, figure_of
from separatrix.views.plots.lettering import plain, plain_names

MAX_POINTS = 3_000
VALUE_COLOURS = "viridis"

_MAX_NAMED_CLASSES = 30
_MARKERS = "o^sDvPX*<>"
# So that all shapes look equally large.
_AREAS = dict.fromkeys("^v<>PX", 1.4) | {"*": 2.2, "s": 0.85, "D": 0.8}
# More points than this become one image in SVG and PDF, which keeps files small.
_MAX_VECTOR_POINTS = 250
# A few rows that lie this many times the others' range away would squeeze those into a line.
_FAR = 5
_FEW_ROWS = 0.02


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


def draw_dots(ax: Axes, points: Array, among: int, size: Any = 1, **style: Any) -> PathCollection:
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
    """Each class has a colour and a shape. Rare classes are drawn last, so they stay in sight.

    Where rows of several classes lie at one spot, each mark is larger than the one on top of it.
    """
    sizes = np.bincount(target.values, minlength=len(target.categories or ()))
    spots = _spots(points)
    spot_count = spots.max() + 1
    pairs = np.column_stack([spots, target.values])
    marks = np.sort(np.unique(pairs, axis=0, return_index=True)[1])
    marks_to_come = np.bincount(spots[marks])
    for code in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        own, marker = marks[target.values[marks] == code], class_marker(code)
        marks_to_come[spots[own]] -= 1
        areas = _AREAS.get(marker, 1) * (1 + 1.8 * np.minimum(marks_to_come[spots[own]], 3))
        style = {"color": class_colour(code), "marker": marker, "alpha": alpha}
        draw_dots(ax, points[own], spot_count, areas, **style)
    return _class_entries(target, np.flatnonzero(sizes))


def _spots(points: Array) -> Array:
    """A number for each point, which is the same for points that coincide."""
    sides = np.ptp(points, axis=0)
    places = ((points - points[0]) / np.where(sides > 0, sides, 1)).round(12)
    return np.unique(places, axis=0, return_inverse=True)[1].ravel()


def _class_entries(target: Column, codes: Array) -> list[Entry]:
    labels = target.categories or ()
    named = codes if len(codes) <= _MAX_NAMED_CLASSES else codes[: _MAX_NAMED_CLASSES - 1]
    entries: list[Entry] = [
        (Line2D([], [], ls="", marker=class_marker(code), color=class_colour(code)), name)
        for code, name in zip(named, plain_names((labels[i] for i in named), 28), strict=True)
    ]
    if more := len(codes) - len(named):
        entries.append((Line2D([], [], ls=""), f"and {more:,} more"))
    return entries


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


def ring(ax: Axes, points: Array, among: Array, label: str) -> list[Entry]:
    """Circle some of the points `among`."""
    if not len(points):
        return []
    points = np.unique(points, axis=0)
    style = {"facecolors": "none", "edgecolors": INK, "linewidths": 1 if len(points) < 50 else 0.4}
    draw_dots(ax, points, _spots(among).max() + 1, 4, zorder=4, **style)
    return [ring_entry(label)]


def ring_entry(label: str) -> Entry:
    return Line2D([], [], ls="", marker="o", mfc="none", mec=INK, ms=9), label


def frame(points: Array, margin: float = 0.08) -> Array:
    """(axes, 2): the limits of a view that holds the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, high - low, np.maximum(abs(low), 1))
    room = room * (3 * margin if len(points) <= 16 else margin)
    return np.column_stack([low - room, high + room])


def close_frame(points: Array) -> tuple[Array, str]:
    """The same without a few far points, and a note that says so."""
    low, high = np.quantile(points, [_FEW_ROWS / 2, 1 - _FEW_ROWS / 2], axis=0, method="nearest")
    reach = np.where(high > low, _FAR * (high - low), np.inf)
    is_near = ((points >= low - reach) & (points <= high + reach)).all(axis=1)
    far = int(np.count_nonzero(~is_near))
    return frame(points[is_near]), f"Out of view: {counted(far, 'far row')}. " if far else ""


def class_marker(code: int) -> str:
    """Shapes shift by one whenever the colours start again."""
    return _MARKERS[(code + code // len(CLASS_COLOURS)) % len(_MARKERS)]
