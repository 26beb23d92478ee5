"""Axes that show accuracy or R2."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, PercentFormatter

from separatrix.core.dataset import Dataset
from separatrix.diagnosis.trial import FLOOR

_MIN_SPAN = 0.1


def fit_score_axis(axis: Axis, data: Dataset, scores: Iterable[float]) -> str:
    """Set limits within which a trifle does not look large. Returns a note, if one is due."""
    values = np.fromiter(scores, float)
    high = np.nanmax(values)
    low = min(np.nanmin(values), high - _MIN_SPAN)
    margin = 0.06 * (high - low)
    set_limits = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
    set_limits(low - margin, high + margin)
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if data.labels:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return floor_note(np.nanmin(values))


def floor_note(lowest: float) -> str:
    return f"An R2 below {FLOOR:g} is drawn at {FLOOR:g}. " if lowest <= FLOOR else ""
