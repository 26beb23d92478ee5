"""Which hidden unit fires on which row."""

from typing import Any, Unpack

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from separatrix.api.model_rows import ModelRows, model_rows
from separatrix.core.errors import InputError
from separatrix.core.network import Network
from separatrix.readers.options import DataOptions
from separatrix.views.palette import POSITIVE, ZERO
from separatrix.views.plots.canvas import (
    Place,
    describe,
    figure_of,
    legend,
    one_panel,
    plain,
    styled,
)

MAX_CELLS_A_SIDE = 256

_MAX_NAMED = 32
_MAX_BITS_NAMED = 12
_FIRING = LinearSegmentedColormap.from_list("firing", [ZERO, POSITIVE])


@styled
def firing(
    model: Any, data: Any = None, y: Any = None, *, ax: Place = None, **options: Unpack[DataOptions]
) -> Figure:
    """A cell for each row and each unit of the first hidden layer, filled where the unit fires.

    The lookup network shows as a diagonal. `model` is as for `regions`.
    """
    whole = model_rows(model, data, y, **options)
    first, *others = whole.network.layers
    if not others:
        raise InputError("this network has no hidden layer, so no hidden unit fires")
    rows = whole.take(np.arange(min(whole.count, MAX_CELLS_A_SIDE)))
    values = Network((first,), whole.network.leak)(rows.inputs)[:, :MAX_CELLS_A_SIDE]
    height, width = values.shape
    ax = one_panel(ax, (5.4, 2.6 + 0.14 * min(height, _MAX_NAMED)))
    is_small = max(height, width) <= _MAX_NAMED
    ax.pcolormesh(
        np.arange(width + 1) + 0.5,
        np.arange(height + 1) + 0.5,
        values,
        cmap=_FIRING,
        vmin=min(values.min(), 0),
        vmax=values.max() if values.max() > 0 else 1,
        edgecolors="white" if is_small else "none",
        rasterized=not is_small,
    )
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(16 if width <= 16 else 8, integer=True, min_n_ticks=1))
    if height <= _MAX_NAMED:
        ax.set_yticks(np.arange(height) + 1, _row_names(rows), size=8.5)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    is_cut = height < whole.count or width < len(first.biases)
    note = f"The first {height} of {whole.count:,} rows and {width} of {len(first.biases):,} units."
    side = f"row → {plain(rows.target.name, 20)}" if height <= _MAX_NAMED else "row"
    describe(ax, "Which unit fires on which row", "hidden unit", side, note if is_cut else "")
    on, off = ("fires", "silent") if first.activation == "step" else ("highest", "lowest")
    legend(ax, [(Patch(color=POSITIVE), on), (Patch(color=ZERO), off)])
    return figure_of(ax)


def _row_names(rows: ModelRows) -> list[str]:
    """Bits where the inputs are bits, or else the row's place; then its target."""
    cells = rows.unscaled.round(9)
    are_bits = cells.shape[1] <= _MAX_BITS_NAMED and np.isin(cells, (0, 1)).all()
    labels = rows.target.categories
    return [
        f"{''.join(map(str, row.astype(int))) if are_bits else place} → "
        + plain(labels[value] if labels else f"{value:g}", 12)
        for place, (row, value) in enumerate(zip(cells, rows.target.values, strict=True), 1)
    ]
