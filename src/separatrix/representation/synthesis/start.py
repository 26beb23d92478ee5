"""A first circuit, from what is quick to see in each output."""

from collections.abc import Iterator

import numpy as np

from separatrix.checks.width import as_cube
from separatrix.core.arrays import Array
from separatrix.core.budget import Budget
from separatrix.core.separation import Certificate
from separatrix.core.truth_table import TruthTable
from separatrix.representation.synthesis.circuit import (
    Circuit,
    cared_rows,
    separation_work,
    threshold_unit,
)
from separatrix.representation.synthesis.cubes import Cubes
from separatrix.representation.synthesis.ladders import ladder, parity_weights, symmetric_weights


def single_units(table: TruthTable, budget: Budget) -> list[Array | None]:
    """For each output, one unit that computes it, if there is one.

    Once one output has none, a hidden layer is needed, and the rest are tried while budget lasts.
    """
    units: list[Array | None] = []
    needs_hidden_layer = False
    for output in range(table.outputs.shape[1]):
        if needs_hidden_layer and budget.used > 1 / 4:
            units.append(None)
            continue
        points, positive = cared_rows(table, output)
        budget.spend(separation_work(points))
        unit = threshold_unit(points, positive)
        needs_hidden_layer |= isinstance(unit, Certificate)
        units.append(None if isinstance(unit, Certificate) else unit)
    return units


def first_circuit(
    table: TruthTable, singles: list[Array | None], most: int, budget: Budget
) -> Circuit | None:
    """Single units and ladders where they do, and cubes for the rest; None if over `most` cubes."""
    cubes, cube = Cubes(table, most, budget), as_cube(table)
    positions: dict[tuple[int, ...], int] = {}
    parts = []
    for output, single in enumerate(singles):
        hidden, unit = min(
            _structures(table, cube, output, single), key=lambda part: len(part[0]), default=None
        ) or ([], [cubes.better_default(output) - 1])
        parts.append(([positions.setdefault(tuple(h), len(positions)) for h in hidden], unit))
    outputs = np.zeros((len(parts), len(positions) + 1), object)
    for row, (columns, unit) in zip(outputs, parts, strict=True):
        row[[*columns, -1]] = unit
    shared = np.array(list(positions), object).reshape(-1, table.inputs.shape[1] + 1)
    return cubes.patched(shared, outputs)


def _structures(
    table: TruthTable, cube: Array | None, output: int, single: Array | None
) -> Iterator[tuple[list[list[int]], list[int]]]:
    """Ways to compute one output: hidden units, and the output unit that reads them."""
    if single is not None:
        yield ([single.tolist()], [1, -1]) if single[:-1].any() else ([], [single[-1]])
        return
    points, positive = cared_rows(table, output)
    if not len(points):
        return
    directions = [parity_weights(points, positive), np.ones(points.shape[1], int)]
    if cube is not None:
        directions.append(symmetric_weights(cube[..., output]))
    for weights in directions:
        if found := ladder(points, positive, weights):
            yield found[0].tolist(), found[1].tolist()
