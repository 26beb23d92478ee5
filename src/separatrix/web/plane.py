"""The plotted plane: its axes, the rows that are drawn on it, and the grid behind them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column
from separatrix.core.encoding import NumberInput
from separatrix.web import limits
from separatrix.web.problem import Problem
from separatrix.web.settings import DRAWING_EDGE

# The output's map has GRID points a side, and each unit's map takes every STRIDE-th of them.
GRID, STRIDE = 109, 3
_MARGIN = 0.12


@dataclass(frozen=True)
class Axis:
    """Categories stand at 0, 1, 2, ..."""

    name: str
    low: float
    high: float
    categories: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column) -> "Axis":
        if column.categories:
            names = tuple(map(str, column.categories))
            return cls(column.name, -0.5, len(names) - 0.5, names)
        values = _filled(column)
        low, high = float(values.min()), float(values.max())
        # Corners of a truth table need more room around them than a cloud does.
        share = 0.4 if len(np.unique(values)) <= 2 else _MARGIN
        margin = share * high - share * low or max(abs(low) / 2, 1)
        largest = np.finfo(float).max / 4
        return cls(column.name, max(low - margin, -largest), min(high + margin, largest))

    def shares(self, values: Array) -> list[float]:
        """From 0 at the low end to 1 at the high end."""
        shares: list[float] = ((values - self.low) / (self.high - self.low)).round(4).tolist()
        return shares

    def values_at(self, shares: Array) -> Array:
        values = self.low + shares * (self.high - self.low)
        if self.categories:
            return np.asarray(values.round().clip(0, len(self.categories) - 1), int)
        return values


def _typical(column: Column) -> float:
    """The commonest category, or the mean."""
    if column.categories:
        return int(np.bincount(column.values[~column.gaps], minlength=1).argmax())
    return NumberInput.fit(column.name, column.values, scale=False).fill or 0.0


def _filled(column: Column) -> Array:
    return np.where(column.gaps, _typical(column), column.values)


class Plane:
    """With one input column, the upright axis is the target. Other columns stay typical."""

    def __init__(self, problem: Problem, drawn: bool = False) -> None:
        source = self._source = problem.source
        plotted = problem.plotted(source.inputs)
        self._columns = plotted["x"], plotted.get("y", source.target)
        self.x, self.y = (
            Axis(column.name, -DRAWING_EDGE, DRAWING_EDGE) if drawn else Axis.of(column)
            for column in self._columns
        )
        self.shows_curve = "y" not in plotted and not source.labels
        shuffled = np.random.default_rng(0).permutation(source.rows)
        self.rows = np.sort(shuffled[: limits.MOST_POINTS_SHOWN])
        self.held_out = np.isin(self.rows, problem.split.test)
        self.grid = self._grid(problem.axes)

    def _grid(self, axes: tuple[int, ...]) -> list[Column]:
        """Each of the source's columns on the grid, row by row from the top left."""
        across, up = np.meshgrid(np.linspace(0, 1, GRID), np.linspace(1, 0, GRID))
        swept = self.x.values_at(across.ravel()), self.y.values_at(up.ravel())
        values = dict(zip(axes, swept, strict=False))
        return [
            Column(
                c.name, values[j] if j in values else np.full(GRID**2, _typical(c)), c.categories
            )
            for j, c in enumerate(self._source.inputs)
        ]

    def shades(self, numbers: Array) -> Array:
        """Values of a numeric target, from -1 at its least to 1 at its greatest."""
        low, high = self._source.target.values.min() / 2, self._source.target.values.max() / 2
        return np.asarray((numbers - (low + high)) / (high - low))

    def points(self) -> dict[str, Any]:
        """`value` is a class code or a shade."""
        x, y = (_filled(column)[self.rows] for column in self._columns)
        target = self._source.target.values[self.rows]
        return {
            "x": self.x.shares(x),
            "y": self.y.shares(y),
            "value": (target if self._source.labels else self.shades(target).round(3)).tolist(),
            "heldOut": self.held_out.tolist(),
            "row": self._source.row_numbers[self.rows].tolist(),
        }
