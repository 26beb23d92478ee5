"""The least sum of |w| over real weights in a box, and a lower bound on it that is exact.

Weak duality holds for any multipliers at all, so those of a float solver give a safe bound when it
is evaluated in fractions (Neumaier and Shcherbina, Mathematical Programming 99, 2004).
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from scipy.optimize import linprog

from separatrix.checks.extremes import uniform_integers
from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix, over_common_denominator
from separatrix.representation.linear.exact_search import signed_integers

# The least and the greatest value of each weight, and then of the bias.
Box: TypeAlias = tuple[tuple[int, int], ...]

# Rows may be broken at this price, so that an empty box has multipliers too.
_PRICE_OF_A_BREACH = 1e7
_SECONDS_PER_SOLVE = 1.0


@dataclass(frozen=True, eq=False)
class Relaxation:
    """Integer `rows` @ (weights, bias) >= `needs`, as every integer separator must have."""

    rows: Array
    needs: Array

    @classmethod
    def of(cls, inputs: ExactMatrix, positive: Array, chosen: Array, bias: bool) -> "Relaxation":
        cells, denominator = uniform_integers(inputs, chosen)
        rows = signed_integers(cells, positive[chosen], bias)
        rows[:, -1] *= denominator
        rows //= np.array([[math.gcd(*row) or 1] for row in rows], dtype=object)
        return cls(rows, (~positive[chosen]).astype(int).astype(object))

    def solve(self, box: Box) -> tuple[Fraction, list[Fraction]]:
        """The bound, and a point of the box that is near the best, if floats find one."""
        row_sizes = np.maximum(abs(self.rows).max(axis=1), 1)
        floats = (self.rows / row_sizes[:, None]).astype(float)
        sizes = np.maximum(abs(floats).max(axis=0), 1e-15)
        costs = np.append(sizes[:-1].min() / sizes[:-1], 0)
        limits = np.array([[max(-(10**19), min(end, 10**19)) for end in ends] for ends in box])
        low, high = limits.astype(float).T * sizes
        parts = np.maximum(np.column_stack([np.append(low, -high), np.append(high, -low)]), 0)
        result = linprog(
            [*costs, *costs, _PRICE_OF_A_BREACH],
            -np.column_stack([floats / sizes, -floats / sizes, np.ones(len(floats))]),
            -(self.needs / row_sizes).astype(float),
            bounds=[*parts, (0, None)],
            options={"time_limit": _SECONDS_PER_SOLVE},
        )
        point, multipliers = np.zeros(len(box)), np.zeros(len(floats))
        if result.success:
            point = np.subtract(*np.split(result.x[:-1], 2)) / sizes
            multipliers = np.maximum(-result.ineqlin.marginals, 0) / sizes[:-1].min()
        used = np.flatnonzero(multipliers)
        shares = {i: Fraction(multipliers[i]) / row_sizes[i] for i in used}
        inside = [
            Fraction(min(max(x, a), b)) for x, (a, b) in zip(point.tolist(), box, strict=True)
        ]
        return self._bound(shares, box), inside

    def _bound(self, multipliers: dict[int, Fraction], box: Box) -> Fraction:
        numerators, one = over_common_denominator(
            y.as_integer_ratio() for y in multipliers.values()
        )
        shares, rows = np.array(numerators, dtype=object), list(multipliers)
        total = sum(shares * self.needs[rows])
        costs = [one] * (len(box) - 1) + [0]
        for cost, pull, (low, high) in zip(costs, shares @ self.rows[rows], box, strict=True):
            total += min(cost * abs(w) - pull * w for w in (low, high, min(max(0, low), high)))
        return Fraction(total, one)
