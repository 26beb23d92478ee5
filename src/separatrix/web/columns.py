"""A table's columns on the page: which two to plot, where the others stand, and their cells."""

from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column, Dataset
from separatrix.core.encoding import NumberInput
from separatrix.core.exact import exact_text, to_fraction

_ROWS_TO_JUDGE_BY = 2_000
# Categories make a poor axis, as their points hide each other.
_CATEGORY_HANDICAP = 0.1


def cells(column: Column) -> list[Any]:
    """Its labels or numbers, with None for a gap. Numbers that a float would round are text."""
    values = column.values.tolist()
    if column.categories:
        values = [column.categories[code] for code in values]
    elif column.written is not None:
        known = np.where(column.gaps, 0, column.written.astype(object))
        values = [exact_text(to_fraction(number)) for number in known]
    return [None if gap else value for value, gap in zip(values, column.gaps, strict=True)]


def filled(column: Column) -> Array:
    """Numbers or codes, with the mean or the commonest category in each gap."""
    if column.categories:
        return np.where(column.gaps, _commonest(column), column.values)
    return NumberInput.fit(column.name, column.values, scale=False).encode(column)[:, 0]


def _commonest(column: Column) -> int:
    return int(np.bincount(column.values[~column.gaps], minlength=1).argmax())


def _standardized(column: Column) -> Array:
    numbers = Column(column.name, filled(column).astype(float))
    return NumberInput.fit(column.name, numbers.values, scale=True).encode(numbers)


def telling_pair(data: Dataset, rows: Array) -> tuple[int, int]:
    """The column that best predicts the target linearly, and the one that adds most to it."""
    data = data.take(rows[:: -(-len(rows) // _ROWS_TO_JUDGE_BY)])
    inputs = np.hstack([_standardized(column) for column in data.inputs])
    target = data.target
    targets = np.eye(len(data.labels))[target.values] if data.labels else _standardized(target)
    favour = np.array([_CATEGORY_HANDICAP if c.categories else 1.0 for c in data.inputs])

    def merits(inputs: Array) -> Array:
        explained = ((inputs.T @ targets) ** 2).sum(axis=1) / ((inputs**2).sum(axis=0) + 1e-9)
        return np.asarray(favour * explained)

    first = int(merits(inputs).argmax())
    added = merits(inputs - np.outer(inputs[:, first], inputs[:, first] @ inputs / data.rows))
    added[first] = -1
    return first, int(added.argmax())


def following(column: Column, at_rows: Array, at_grid: Array) -> Array:
    """An unplotted column on the grid: its least-squares plane, or its commonest category.

    `at_rows` and `at_grid` hold (x, y, 1) for each of the column's rows and each grid point.
    """
    if column.categories:
        return np.full(len(at_grid), _commonest(column))
    values = filled(column)
    return np.asarray(at_grid @ np.linalg.lstsq(at_rows, values)[0])
