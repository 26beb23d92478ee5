"""Tables on which floats go wrong, and a check of any answer in plain fractions."""

from fractions import Fraction

import numpy as np

from separatrix.core.exact import ExactMatrix
from separatrix.core.separation import Separator


def exact_matrix(cells):
    """From fractions. As in a file, a column is `written` only if floats lose some of it."""
    cells = np.array(cells, dtype=object)
    floats = cells.astype(float)
    lossy = [
        j
        for j in range(cells.shape[1])
        if any(
            Fraction(repr(x)) != c for x, c in zip(floats[:, j].tolist(), cells[:, j], strict=True)
        )
    ]
    return ExactMatrix(floats, {j: cells[:, j] for j in lossy})


def decimals(floats):
    return np.array([[Fraction(str(x)) for x in row] for row in floats], dtype=object)


def holds(cells, positive, answer, bias=True):
    if isinstance(answer, Separator):
        sums = cells @ np.array(answer.weights, dtype=object) + answer.bias
        return (bias or answer.bias == 0) and ((sums >= 0) == positive).all()
    shares = answer.coefficients
    ups, downs = ([row for row in shares if positive[row] == side] for side in (True, False))
    return (
        min(shares.values()) > 0
        and len(shares) <= cells.shape[1] + 1 + bias
        and sum(shares[row] for row in downs) == 1
        and (not bias or sum(shares[row] for row in ups) == 1)
        and not np.any(sum(shares[i] * cells[i] * (1 if positive[i] else -1) for i in shares))
    )


def _integers(rng, size, *shape):
    return rng.integers(-size, size + 1, shape).astype(object) * Fraction(1)


def _powers_of_ten(rng, most, *shape):
    return np.frompyfunc(lambda k: Fraction(10) ** int(k), 1, 1)(rng.integers(-most, most, shape))


def _labels(rng, cells):
    """By a plane, with a few flipped now and then."""
    sums = cells @ _integers(rng, 9, cells.shape[1])
    positive = sums >= np.sort(sums)[len(sums) // 2] * int(rng.integers(2))
    positive[rng.integers(len(cells), size=rng.choice([0, 0, 1, len(cells)]))] ^= True
    return positive


def thin_margin(rng, rows, columns):
    """Rows a hair above or below one plane."""
    cells = _integers(rng, 999, rows, columns) / 1000
    positive = rng.random(rows) < 0.5
    hair = Fraction(1, 10 ** int(rng.integers(5, 45)))
    heights = np.where(positive, hair, -hair) * rng.integers(1, 9, rows).astype(object)
    heights[: rng.integers(3)] *= -int(rng.integers(2))
    cells[:, -1] = cells[:, :-1] @ (_integers(rng, 9, columns - 1) / 10) + heights
    return cells, positive


def rounded_sums(rng, rows, columns):
    """Columns that are sums of others but for rounding, which the labels may follow."""
    floats = rng.normal(size=(rows, columns + 2))
    floats[:, -2] = floats[:, :columns].sum(axis=1)
    floats[:, -1] = np.round(1 - floats[:, 0] / 3, rng.integers(5, 18))
    cells = decimals(floats)
    if rng.random() < 0.3:
        return cells, cells[:, -2] > cells[:, :columns].sum(axis=1)
    return cells, _labels(rng, cells[:, :columns])


def grid_points(rng, rows, columns):
    """Many ties, with repeated rows and repeated, constant and dependent columns."""
    cells = _integers(rng, int(rng.integers(1, 3)), rows, columns)
    positive = _labels(rng, cells)
    extra = [cells[:, 0], cells[:, 0] * 0 + int(rng.integers(2)), cells.sum(axis=1) / 10]
    return np.column_stack([cells, *extra[: rng.integers(4)]]), positive


def outliers(rng, rows, columns):
    """Cells of very different sizes within each column."""
    cells = _integers(rng, 99, rows, columns) * _powers_of_ten(rng, 25, rows, columns)
    return cells, _labels(rng, cells)


def rescaled(rng, cells, shift=True):
    """The same problem in other units, from other origins."""
    most = rng.choice([3, 20, 280])
    scales = _powers_of_ten(rng, most, cells.shape[1])
    if np.abs(cells).max() > 1000:
        scales = scales * 0 + 7
    offsets = _integers(rng, 2, cells.shape[1]) * 10 ** int(rng.integers(24)) * shift
    return (cells + offsets) * scales * rng.choice([-1, 1], cells.shape[1]).astype(object)


FAMILIES = (thin_margin, rounded_sums, grid_points, outliers)
