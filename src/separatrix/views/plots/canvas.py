"""What all plots share: a figure, its style, titles and legends, and text that stays text."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from separatrix.core.errors import InputError
from separatrix.views.palette import FAINT, INK, MUTED, SIGNED_SCALE
from separatrix.views.terminal.parts import text

# One Axes, whose room a plot of several panels divides, or an Axes for each panel.
Place: TypeAlias = Axes | Sequence[Axes] | None
Entry: TypeAlias = tuple[Artist, str]

SIZE = (5.4, 4.4)
SIGNED = LinearSegmentedColormap.from_list("signed", SIGNED_SCALE)

_MAX_LEGEND_ENTRIES = 32
_CHARACTERS_AN_INCH = 14.5
# Matplotlib's own font has no Chinese, Japanese or Korean.
_FALLBACK_FONTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"}
_STYLE: dict[Any, Any] = {
    "font.family": [
        "DejaVu Sans",
        *_FALLBACK_FONTS & {*font_manager.get_font_names()},
        "sans-serif",
    ],
    "font.size": 10,
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.limits": (-4, 6),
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


def plain(content: object, most: int = 40) -> str:
    """A user's text on one line, cut to a length, in which no $ starts a formula."""
    line = " ".join(text(content).plain.split())
    if len(line) > most:
        line = f"{line[: most - 1 - most // 3]}…{line[-(most // 3) :]}"
    return line.replace("$", r"\$")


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
    lines = textwrap.wrap(note, room)
    heading = textwrap.fill(title, int(0.72 * room))
    ax.set_title(heading, loc="left", fontsize=11, fontweight="bold", pad=7 + 11.5 * len(lines))
    ax.set(xlabel=x, ylabel=y)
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


def legend(place: Axes | list[Axes], entries: Sequence[Entry], title: str = "") -> None:
    """Below the plot, where it covers nothing."""
    if not entries:
        return
    axes = place if isinstance(place, list) else [place]
    figure, ax = figure_of(axes[0]), axes[-1]
    if len(entries) > _MAX_LEGEND_ENTRIES:
        more = f"and {len(entries) - _MAX_LEGEND_ENTRIES + 1:,} more"
        entries = [*entries[: _MAX_LEGEND_ENTRIES - 1], (Line2D([], [], linestyle=""), more)]
    handles, labels = map(list, zip(*entries, strict=True))
    is_ours = isinstance(figure, Picture)
    room = int(_CHARACTERS_AN_INCH * figure.get_figwidth()) if is_ours else _room(ax)
    columns = _legend_columns(labels, room)
    style = _LEGEND | {"ncols": columns, "title": textwrap.fill(title, room) or None}
    if is_ours:
        figure.legend(handles, labels, loc="outside lower center", **style)
        figure.set_figheight(figure.get_figheight() + 0.19 * ((len(labels) - 1) // columns))
    else:
        below = ax.transAxes + ScaledTranslation(0, -0.5, figure.dpi_scale_trans)
        ax.legend(
            handles,
            labels,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            **style,
        )


def _legend_columns(labels: list[str], room: int) -> int:
    """As many as fit, each as wide as its longest label."""
    lengths = np.array([len(label) + 5 for label in labels])
    counts = range(len(labels), 1, -1)
    return next((n for n in counts if sum(map(max, np.array_split(lengths, n))) <= room), 1)


def _room(ax: Axes) -> int:
    """About how many characters of small print fit across the plot."""
    place = ax.get_subplotspec()
    if place and isinstance(ax.figure, Picture):
        inches = ax.figure.get_figwidth() / place.get_gridspec().ncols - 0.75
    else:
        inches = ax.bbox.width / figure_of(ax).dpi
    return max(int(_CHARACTERS_AN_INCH * inches), 16)
