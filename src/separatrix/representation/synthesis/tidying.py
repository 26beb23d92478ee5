"""The same function and width, with smaller weights."""

from collections.abc import Iterator

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.budget import Budget
from separatrix.core.network import fires
from separatrix.core.separation import Certificate
from separatrix.core.truth_table import DONT_CARE, TruthTable
from separatrix.representation.synthesis.circuit import (
    Circuit,
    firing,
    output_sums,
    separation_work,
    shortened,
    threshold_unit,
)

_MOST_CELLS = 2**25
_SMALL_WEIGHT = 2


def tidied(circuit: Circuit, table: TruthTable, budget: Budget) -> Iterator[Circuit]:
    """Right circuits, each with one more unit tidied than the last."""
    if not circuit.width or len(table.inputs) * circuit.width > _MOST_CELLS:
        return
    hidden, outputs = circuit.hidden.astype(object), circuit.outputs.astype(object)
    points, cared = table.inputs.astype(float), table.outputs != DONT_CARE
    scores, fired = output_sums(points, hidden, outputs), firing(points, hidden)
    for j in np.flatnonzero(abs(hidden[:, :-1]).max(axis=1) > _SMALL_WEIGHT):
        weights = outputs[:, j].astype(float)
        scores -= np.outer(fired[:, j], weights)
        matters = (cared & (fires(scores) != fires(scores + weights))).any(axis=1)
        hidden[j] = _smaller(hidden[j], points[matters], fired[matters, j], budget)
        fired[:, j] = firing(points, hidden[j])
        scores += np.outer(fired[:, j], weights)
        yield Circuit(hidden.copy(), outputs.copy())
    for o in np.flatnonzero(abs(outputs[:, :-1]).max(axis=1) > _SMALL_WEIGHT):
        rows = np.flatnonzero(cared[:, o])
        rows = rows[_distinct(fired[rows])]
        outputs[o] = _smaller(outputs[o], fired[rows], table.outputs[rows, o] == 1, budget)
        yield Circuit(hidden.copy(), outputs.copy())


def _smaller(unit: Array, points: Array, positive: Array, budget: Budget) -> Array:
    """Rounding keeps a unit's zeros, and solving afresh gives it the widest margin."""
    points = points.astype(float, copy=False)
    unit = shortened(unit, points, positive)
    if abs(unit[:-1]).max() <= _SMALL_WEIGHT:
        return unit
    budget.spend(separation_work(points))
    fresh = threshold_unit(points, positive)
    assert not isinstance(fresh, Certificate)
    return min(unit, fresh, key=lambda weights: int(abs(weights).sum()))


def _distinct(patterns: Array) -> Array:
    """The position of one row of each kind."""
    packed = np.ascontiguousarray(np.packbits(patterns, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]
