"""Exact numbers: a number means the decimal that was written, or that prints its float."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any, cast

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.errors import require_at_most

MAX_DENSE_CELLS = 100_000_000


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


def rounded_decimal(number: Fraction | int, digits: int, rounding: str | None = None) -> Decimal:
    """Rounded to some significant digits, at sizes that no float can hold too."""
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return context.divide(Decimal(number.numerator), Decimal(number.denominator))


def exact_text(number: Fraction | int) -> str:
    """A decimal if there is one, such as -0.3, and else a fraction. Nothing is rounded."""
    digits = number.numerator.bit_length() + number.denominator.bit_length() + 1
    is_decimal = pow(10, digits, number.denominator) == 0
    return f"{rounded_decimal(number, digits):f}" if is_decimal else fraction_text(number)


def brief_number(number: Fraction | int) -> str:
    """For people to read: a decimal, a short fraction, or else "~" and six digits."""
    if (decimal := rounded_decimal(number, 24)) == number:
        return f"{decimal:f}" if abs(decimal.adjusted()) < 20 else f"{decimal.normalize():e}"
    if max(abs(number.numerator), number.denominator) < 10**6:
        return fraction_text(number)
    return f"~{rounded_decimal(number, 6):g}"


def over_common_denominator(ratios: Iterable[tuple[int, int]]) -> tuple[list[int], int]:
    """The numerators of (numerator, denominator) pairs, over their least common denominator."""
    pairs = list(ratios)
    common = math.lcm(*{denominator for _, denominator in pairs})
    return [numerator * (common // denominator) for numerator, denominator in pairs], common


def smallest_integers(numbers: Iterable[Fraction | float]) -> list[int]:
    """The smallest integers that are a positive multiple of these. Floats count as binary."""
    integers, _ = over_common_denominator(x.as_integer_ratio() for x in numbers)
    divisor = math.gcd(*integers) or 1
    return [x // divisor for x in integers]


@dataclass(frozen=True, eq=False)
class ExactMatrix:
    """A matrix of exact numbers, held as floats so that most work on it is fast.

    `floats` (rows, columns) is float64 or float32, and each entry is the float nearest to its
    exact value. That value is the shortest decimal that prints the float, except in the columns
    listed in `written`, whose cells (text, integers or fractions) hold more digits than a float.

    What `separate` reads may be a SciPy `csr_array` instead. Work that needs every cell of it
    asks for `dense()`.
    """

    floats: Array
    written: Mapping[int, Array] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.floats.shape

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.floats, np.ndarray)

    @property
    def cells_per_row(self) -> int:
        """How many are stored, on average."""
        return self.floats.size // max(self.shape[0], 1)

    def dense(self) -> "ExactMatrix":
        if not self.is_sparse:
            return self
        what, advice = "cells of a sparse matrix to make dense", "Use fewer rows or columns."
        require_at_most(math.prod(self.shape), MAX_DENSE_CELLS, what, advice)
        return ExactMatrix(cast(Any, self.floats).toarray())

    def filled_columns(self) -> Array:
        """The positions of the columns that are not all 0."""
        if self.is_sparse:
            return np.unique(self.floats.nonzero()[1])
        return np.flatnonzero(self.floats.any(axis=0))

    def dense_part(self, rows: Sequence[int] | Array) -> tuple["ExactMatrix", Array]:
        """Some rows, and the columns kept. Those that are empty in sparse rows are left out."""
        part = self.take(np.asarray(rows, dtype=np.intp))
        if not self.is_sparse:
            return part, np.arange(self.shape[1])
        columns = np.union1d(part.filled_columns(), [0])  # The rows may all be empty.
        return part.take_columns(columns).dense(), columns

    def fractions(self, rows: Sequence[int] | Array) -> Array:
        """The exact values of some rows, as an object array (len(rows), columns)."""
        index = np.asarray(rows, dtype=np.intp)
        exact = to_fractions(self._dense_rows(index))
        for column, cells in self.written.items():
            exact[:, column] = to_fractions(cells[index])
        return exact

    def integers(self, rows: Sequence[int] | Array) -> tuple[Array, list[int]]:
        """Some rows as Python integers (len(rows), columns), over one denominator per column.

        This is several times faster than `fractions`, to make and to compute with.
        """
        index = np.asarray(rows, dtype=np.intp)
        floats = self._dense_rows(index)
        is_whole = (floats == np.rint(floats)) & (abs(floats) < 2 / np.finfo(floats.dtype).eps)
        numerators = np.where(is_whole, floats, 0).astype(np.int64).astype(object)
        denominators = [1] * floats.shape[1]
        for j in {*np.flatnonzero(~is_whole.all(axis=0)).tolist(), *self.written}:
            if j in self.written:
                ratios = (to_fraction(x).as_integer_ratio() for x in self.written[j][index])
            else:
                cells = floats[:, j].tolist() if floats.dtype == float else floats[:, j]
                ratios = (Decimal(str(x)).as_integer_ratio() for x in cells)
            numerators[:, j], denominators[j] = over_common_denominator(ratios)
        return numerators, denominators

    def _dense_rows(self, rows: Array) -> Array:
        return ExactMatrix(self.floats[rows]).dense().floats

    def take_columns(self, columns: Array) -> "ExactMatrix":
        places = np.flatnonzero(np.isin(columns, list(self.written))) if self.written else ()
        written = {int(k): self.written[columns[k]] for k in places}
        return ExactMatrix(self.floats[:, columns], written)

    def take(self, rows: Array) -> "ExactMatrix":
        return ExactMatrix(self.floats[rows], {j: cells[rows] for j, cells in self.written.items()})
