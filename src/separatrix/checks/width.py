"""Lower bounds on the hidden step units of a Boolean function, by counting."""

import math

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.truth_table import DONT_CARE, MAX_TABLE_CELLS, TruthTable, row_keys

# A table that lists a smaller share of its cube than this has hardly any neighbouring rows.
_MIN_DENSITY = 1 / 64


def as_cube(table: TruthTable) -> Array | None:
    """The outputs with an axis for each input, (2, ..., 2, outputs); None for a thin sample."""
    (rows, inputs), outputs = table.inputs.shape, table.outputs.shape[1]
    if 2**inputs > min(rows / _MIN_DENSITY, MAX_TABLE_CELLS / outputs):
        return None
    # Each output lies in one piece of memory, which makes all work along the inputs quick.
    cube = np.full((outputs, 2**inputs), DONT_CARE, np.int8)
    cube[:, row_keys(table.inputs)] = table.outputs.T
    return np.moveaxis(cube.reshape(outputs, *(2,) * inputs), 0, -1)


def changes_along(cube: Array, axis: int) -> Array:
    """For each edge along one input, and each output: is it 0 at one end and 1 at the other?"""
    low, high = np.moveaxis(cube, axis, 0)
    changes: Array = low + high == 1
    return changes


def edge_bound(cube: Array) -> int:
    """Some unit must cut each edge of the cube along which an output changes.

    No plane cuts more edges than the majority function's does (O'Neil, 1971).
    """
    inputs = cube.ndim - 1
    edges = sum(np.count_nonzero(changes_along(cube, i).any(axis=-1)) for i in range(inputs))
    most_by_one = (inputs - inputs // 2) * math.comb(inputs, inputs // 2)
    return -(-int(edges) // most_by_one)


def pattern_bound(table: TruthTable) -> int:
    """Rows whose outputs differ need different hidden patterns, and planes make only so many."""
    specified = table.outputs[(table.outputs != DONT_CARE).all(axis=1)]
    patterns = len(np.unique(row_keys(specified)))
    inputs, planes = table.inputs.shape[1], 0
    while sum(math.comb(planes, d) for d in range(inputs + 1)) < patterns:
        planes += 1
    return planes
