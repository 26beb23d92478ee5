"""The exact extremes of a table. Floats only rule out the rows that cannot be among them."""

from fractions import Fraction

import numpy as np

from separatrix.checks.separation import exact_sums, largest_weight, rounded_sums
from separatrix.core.arrays import Array
from separatrix.core.blockwise import row_blocks
from separatrix.core.exact import ExactMatrix, over_common_denominator
from separatrix.core.separation import Separator


def tightest_rows(
    inputs: ExactMatrix, separator: Separator, sides: list[tuple[Array, int]], count: int
) -> list[tuple[Fraction, Array]]:
    """For each (rows, sign): the least sign * z, and `count` rows near it, that row first."""
    sums, errors = rounded_sums(inputs, separator, largest_weight(separator))
    extremes = []
    for rows, sign in sides:
        values, slack = np.nan_to_num(sign * sums[rows]), errors[rows]
        candidates = rows[~(values - slack > (values + slack).min())]
        lows = []
        for block in row_blocks(len(candidates), inputs.shape[1]):
            exact, denominator = exact_sums(inputs, separator, candidates[block])
            i = (sign * exact).argmin()
            lows.append((Fraction(sign * exact[i], denominator), candidates[block][i]))
        least, row = min(lows)
        near = np.argpartition(values, min(count, len(rows) - 1))[:count]
        extremes.append((least, np.append(row, rows[near[np.argsort(values[near])]])))
    return extremes


def squared_radius(inputs: ExactMatrix) -> Fraction:
    """The largest squared length of a row."""
    floats = inputs.floats
    size = float(max(floats.max(initial=0), -floats.min(initial=0))) or 1.0
    scaled = (floats[block].astype(float) / size for block in row_blocks(*floats.shape))
    lengths = np.concatenate([np.einsum("ij,ij->i", block, block) for block in scaled])
    candidates = np.flatnonzero(lengths >= 0.999 * lengths.max())
    largest = Fraction(0)
    for block in row_blocks(len(candidates), inputs.shape[1]):
        cells, common = uniform_integers(inputs, candidates[block])
        largest = max(largest, Fraction((cells * cells).sum(axis=1).max(), common**2))
    return largest


def uniform_integers(inputs: ExactMatrix, rows: Array) -> tuple[Array, int]:
    """Some rows as integers over one denominator, which keeps lengths and angles."""
    cells, denominators = inputs.integers(rows)
    factors, common = over_common_denominator((1, denominator) for denominator in denominators)
    return cells * np.array(factors, dtype=object), common
