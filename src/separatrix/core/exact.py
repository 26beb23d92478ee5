"""Exact numbers: a number means the decimal that was written, or that prints its float."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from separatrix.core.arrays import Array


def to_fraction(number: Any) -> Fraction:
    """The exact value of an integer, a fraction, text such as "-3/2" or "1e-3", or a float."""
    if isinstance(number, Fraction):
        return number
    if isinstance(number, int | np.integer | np.bool_):
        return Fraction(int(number))
    # Decimal has no limit on digits, where int(text) stops at 4,300.
    numerator, _, denominator = str(number).partition("/")
    value = Fraction(Decimal(numerator))
    return value / Fraction(Decimal(denominator)) if denominator else value


def to_fractions(numbers: Any) -> Array:
    """An object array of Fractions, of the same shape."""
    array = numbers if isinstance(numbers, np.ndarray) else np.array(numbers, dtype=object)
    return np.array([to_fraction(x) for x in array.flat], dtype=object).reshape(array.shape)


def fraction_text(number: Fraction | int) -> str:
    """The JSON spelling of an exact number, such as "-3/2", at any length."""
    numerator = str(Decimal(number.numerator))
    return numerator if number.denominator == 1 else f"{numerator}/{Decimal(number.denominator)}"


@dataclass(frozen=True, eq=False)
class ExactMatrix:
    """A matrix of exact numbers, held as floats so that most work on it is fast.

    `floats` (rows, columns) is float64 or float32, and each entry is the float nearest to its
    exact value. That value is the shortest decimal that prints the float, except in the columns
    listed in `written`, whose cells (text, integers or fractions) hold more digits than a float.
    """

    floats: Array
    written: Mapping[int, Array] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.floats.shape

    def fractions(self, rows: Sequence[int] | Array) -> Array:
        """The exact values of some rows, as an object array (len(rows), columns)."""
        index = np.asarray(rows, dtype=np.intp)
        exact = to_fractions(self.floats[index])
        for column, cells in self.written.items():
            exact[:, column] = to_fractions(cells[index])
        return exact

    def take(self, rows: Array) -> "ExactMatrix":
        return ExactMatrix(self.floats[rows], {j: cells[rows] for j, cells in self.written.items()})
