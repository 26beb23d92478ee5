"""Outputs that depend on one weighted sum alone. Each change of value along it takes one unit."""

from collections.abc import Iterator

import numpy as np

from separatrix.checks.width import changes_along
from separatrix.core.arrays import Array
from separatrix.representation.synthesis.cubes import as_bits

_SPARE_EQUATIONS = 64


def ladder(points: Array, positive: Array, weights: Array) -> tuple[Array, Array] | None:
    """Hidden units with these weights, and their output unit; None if the sum does not decide."""
    levels = points @ weights
    on, off = np.unique(levels[positive]), np.unique(levels[~positive])
    if np.isin(on, off).any():
        return None
    levels = np.union1d(on, off)
    values = np.isin(levels, on).astype(int)
    steps = np.diff(values)
    thresholds = levels[1:][steps != 0]
    hidden = np.column_stack([np.tile(weights, (len(thresholds), 1)), -thresholds])
    return hidden, np.append(steps[steps != 0], values[0] - 1)


def symmetric_weights(cube: Array) -> Array:
    """Signs under which one output's inputs may be interchangeable, and 0 for those it ignores."""
    weights = np.array([changes_along(cube, i).any() for i in range(cube.ndim)], int)
    used = np.flatnonzero(weights)
    for other in used[1:]:
        if (cube + cube.swapaxes(used[0], other) == 1).any():
            weights[other] = -1
    return weights


def parity_weights(points: Array, positive: Array) -> Array:
    """1 for the inputs whose parity the output may be: Gaussian elimination over GF(2)."""
    inputs = points.shape[1]
    pivots: dict[int, int] = {}
    for equation in _equations(points, positive):
        while equation.bit_length() in pivots:
            equation ^= pivots[equation.bit_length()]
        if equation:
            pivots[equation.bit_length()] = equation
    # Bit 0 is the right-hand side, and bit 1 the constant term.
    solution = 1
    for length in sorted(pivots.keys() - {1}):
        solution |= ((pivots[length] & solution).bit_count() & 1) << (length - 1)
    return np.array([solution >> (2 + i) & 1 for i in range(inputs)])


def _equations(points: Array, positive: Array) -> Iterator[int]:
    """Enough random rows to have full rank, as integers."""
    rows = np.random.default_rng(0).permutation(len(points))[: points.shape[1] + _SPARE_EQUATIONS]
    return map(as_bits, np.column_stack([positive[rows], np.ones(len(rows), bool), points[rows]]))
