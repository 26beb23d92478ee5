"""Columns derived from the two that are plotted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column


@dataclass(frozen=True)
class Feature:
    """`name` is a template, and `code` is Python, over the plotted columns x and y."""

    name: str
    code: str
    compute: Callable[..., Array]
    uses: str

    def applies_to(self, plotted: dict[str, Column]) -> bool:
        return all(axis in plotted and not plotted[axis].categories for axis in self.uses)

    def name_for(self, plotted: dict[str, Column]) -> str:
        return self.name.format(**{axis: column.name for axis, column in plotted.items()})

    def column(self, plotted: dict[str, Column]) -> Column:
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.compute(*(plotted[axis].values.astype(float) for axis in self.uses))
        return Column(self.name_for(plotted), values)


def _wave(values: Array) -> Array:
    return np.asarray(np.sin(np.pi * values))


FEATURES = {
    "xx": Feature("{x}^2", "x**2", np.square, "x"),
    "yy": Feature("{y}^2", "y**2", np.square, "y"),
    "xy": Feature("{x}*{y}", "x * y", np.multiply, "xy"),
    "sinx": Feature("sin(pi*{x})", "np.sin(np.pi * x)", _wave, "x"),
    "siny": Feature("sin(pi*{y})", "np.sin(np.pi * y)", _wave, "y"),
}
