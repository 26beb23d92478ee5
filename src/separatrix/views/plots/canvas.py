"""What all plots share: a figure, its style, titles and legends."""

import io
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import ScaledTranslation

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError
from separatrix.views.palette import FAINT, INK, MUTED, SIGNED_SCALE
from separatrix.views.plots.lettering import FONTS, LETTERS_AN_INCH, width, wrapped

# One Axes, whose room a plot of several panels divides, or an Axes for each panel.
Place: TypeAlias = Axes | Sequence[Axes] | None
Entry: TypeAlias = tuple[Artist, str]

SIZE = (5.4, 4.4)
SIGNED = LinearSegmentedColormap.from_list("signed", SIGNED_SCALE)

_PLAIN_EXPONENTS = (-4, 6)
_SMALL_TO_TITLE = 0.72
_SMALL_TO_LEGEND = 0.94
_LEGEND_LINE_IN_INCHES = 0.19
_STYLE: dict[Any, Any] = {
    "font.family": FONTS,
    "font.size": 10,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.limits": _PLAIN_EXPONENTS,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}
_LEGEND: dict[str, Any] = {
    "frameon": False,
    "fontsize": 9,
    "title_fontsize": 9,
    "handlelength": 1.4,
    "handletextpad": 0.4,
    "columnspacing": 1.1,
}
styled = rc_context(_STYLE)


class Picture(Figure):
    """A Figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def evenly_spaced(count: int, most: int) -> Array:
    """At most `most` of the positions below `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def require_result(found: object, kinds: type | tuple[type, ...], verb: str) -> None:
    if not isinstance(found, kinds):
        raise InputError(f"expected the result of {verb}, found {type(found).__name__}")


def one_panel(ax: Place, size: tuple[float, float] = SIZE) -> Axes:
    return panels(ax, 1, size)[0]


def panels(ax: Place, count: int, size: tuple[float, float], across: int = 3) -> list[Axes]:
    """`size` is that of one panel, in inches."""
    columns = -(-count // (rows := -(-count // across)))
    if ax is None:
        layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.07)
        figure = Picture((size[0] * columns, size[1] * rows), layout=layout)
        grid = figure.add_gridspec(rows, columns)
        return [figure.add_subplot(grid[i]) for i in range(count)]
    given = list(np.ravel(np.array(ax, dtype=object)))
    if all(isinstance(each, Axes) for each in given):
        if len(given) == count:
            return given
        if len(given) == 1 and (room := given[0].get_subplotspec()):
            parent, parts = given[0].figure, room.subgridspec(rows, columns)
            given[0].remove()
            return [parent.add_subplot(parts[i]) for i in range(count)]
    expected = "a Matplotlib Axes" + f", or {count} of them" * (count > 1)
    raise InputError.at("ax", expected=expected, found=f"{ax!r:.60}")


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def describe(ax: Axes, title: str, x: str = "", y: str = "", note: str = "") -> None:
    """Title and axis labels, and a note in small print. Users' text in them must be `plain`."""
    room = _room(ax)
    lines = wrapped(note, room)
    heading = "\n".join(wrapped(title, _SMALL_TO_TITLE * room))
    ax.set_title(heading, loc="left", fontsize=11, fontweight="bold", pad=7 + 11.5 * len(lines))
    ax.set(xlabel=x, ylabel=y)
    _write_out_heights(ax)
    if lines:
        ax.annotate(
            "\n".join(lines),
            (0, 1),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            va="bottom",
            fontsize=8.5,
            color=MUTED,
        )


def _write_out_heights(ax: Axes) -> None:
    """Matplotlib would put their shared offset or power of ten where the title is."""
    if type(ax.yaxis.get_major_formatter()) is not ScalarFormatter:
        return
    ax.ticklabel_format(axis="y", useOffset=False)
    low, high = _PLAIN_EXPONENTS
    if not 10 ** (low + 2) < max(map(abs, ax.get_ylim())) < 10**high / 2:
        ax.yaxis.set_major_formatter(lambda value, _: with_minus(f"{value:,.10g}"))


def with_minus(number: str) -> str:
    return number.replace("-", "\N{MINUS SIGN}")


def legend(place: Axes | list[Axes], entries: Sequence[Entry], title: str = "") -> None:
    """Below the plot; but inside it on a user's figure that would make no room there."""
    if not entries:
        return
    axes = place if isinstance(place, list) else [place]
    figure, ax = figure_of(axes[0]), axes[-1]
    handles, labels = map(list, zip(*entries, strict=True))
    is_ours = isinstance(figure, Picture)
    room = _SMALL_TO_LEGEND * (LETTERS_AN_INCH * figure.get_figwidth() if is_ours else _room(ax))
    columns, heading = _legend_columns(labels, room), wrapped(title, room)
    style: dict[str, Any] = _LEGEND | {"ncols": columns, "title": "\n".join(heading) or None}
    if is_ours:
        figure.legend(handles, labels, loc="outside lower center", **style)
        further_lines = len(heading) + (len(labels) - 1) // columns
        figure.set_figheight(figure.get_figheight() + _LEGEND_LINE_IN_INCHES * further_lines)
    elif figure.get_layout_engine() is None:
        style |= {"ncols": 1, "frameon": True, "loc": "best"}
        ax.legend(handles, labels, **style)
    else:
        below = ax.transAxes + ScaledTranslation(0, -0.5, figure.dpi_scale_trans)
        style |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        ax.legend(handles, labels, **style)


def _legend_columns(labels: list[str], room: float) -> int:
    """As many as fit, each as wide as its longest label."""
    lengths = np.array([width(label) + 5 for label in labels])
    counts = range(len(labels), 1, -1)
    return next((n for n in counts if sum(map(max, np.array_split(lengths, n))) <= room), 1)


def _room(ax: Axes) -> int:
    """About how many letters of small print fit across the plot."""
    place = ax.get_subplotspec()
    if place and isinstance(ax.figure, Picture):
        inches = ax.figure.get_figwidth() / place.get_gridspec().ncols - 0.75
    else:
        inches = ax.bbox.width / figure_of(ax).dpi
    return max(int(LETTERS_AN_INCH * inches), 16)
