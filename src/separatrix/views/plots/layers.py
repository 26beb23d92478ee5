"""The rows as each hidden layer sees them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from separatrix.api.learned_features import LearnedFeatures, layer_values
from separatrix.api.model_rows import ModelRows
from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.representation.features import Readout
from separatrix.views.plots.canvas import (
    Entry,
    Place,
    describe,
    figure_of,
    legend,
    panels,
    require_result,
    styled,
)
from separatrix.views.plots.fields import draw_separator
from separatrix.views.plots.plane import choose_plane, float_unit
from separatrix.views.plots.points import draw_rows, frame, sample_note, shown_rows
from separatrix.views.terminal.learned_features import finding, layer_name

MAX_PANELS = 9


@styled
def layers(result: LearnedFeatures, *, ax: Place = None) -> Figure:
    """A panel for the inputs and for each hidden layer, from the result of `learned_features`."""
    require_result(result, LearnedFeatures, "learned_features")
    rows = result.rows.take(shown_rows(result.rows.target))
    depths = np.unique(np.linspace(0, len(result.layers) - 1, MAX_PANELS).round().astype(int))
    axes = dict(zip(depths, panels(ax, len(depths), (4.3, 4)), strict=True))
    entries: list[Entry] = []
    for depth, values in enumerate(layer_values(rows)):
        if depth in axes:
            names = (
                [f"unit {i + 1}" for i in range(values.shape[1])] if depth else _input_names(rows)
            )
            sample = sample_note(rows.count, result.rows.count)
            entries = _draw_layer(
                axes[depth], depth, values, names, rows.target, result.layers[depth], sample
            )
    legend(list(axes.values()), entries)
    return figure_of(axes[0])


def _input_names(rows: ModelRows) -> list[str]:
    pairs = zip(rows.names, rows.encoding.centers_and_scales[1], strict=True)
    return [name if scale == 1 else f"{name}, scaled" for name, scale in pairs]


def _draw_layer(
    ax: Axes,
    depth: int,
    values: Array,
    names: list[str],
    target: Column,
    layer: Readout,
    sample: str,
) -> list[Entry]:
    unit = float_unit(layer.plane) if layer.plane else None
    noun = "units" if depth else "inputs"
    plane = choose_plane(values, names, None, unit[0] if unit else None, noun)
    points, (across, up) = plane.place(ax, values, target)
    limits = frame(points)
    entries = draw_rows(ax, points, target)
    if unit:
        entries += draw_separator(ax, *plane.line(*unit), limits, "the best plane found")
    ax.set(xlim=limits[0], ylim=limits[1])
    words = finding(layer)
    describe(
        ax, layer_name(depth), across, up, f"{words[0].upper()}{words[1:]}. {plane.note}{sample}"
    )
    return entries
