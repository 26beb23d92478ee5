"""Right any network's wrong rows with AND units. From a constant network, that gives AND-OR.

A set of rows is one Python integer, so that each operation on sets is a single short loop in C.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from operator import and_, or_

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.budget import Budget
from separatrix.core.network import fires
from separatrix.core.truth_table import TruthTable
from separatrix.representation.synthesis.circuit import Circuit, output_sums

MAX_CUBES = 2**14
MAX_ROWS_TIMES_CUBES = 2**30


def most_cubes(table: TruthTable) -> int:
    return min(MAX_CUBES, MAX_ROWS_TIMES_CUBES // max(len(table.inputs), 1))


def as_bits(flags: Array) -> int:
    """A set as one integer, whose bit i is flags[i]."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@dataclass(frozen=True, eq=False)
class _Cube:
    rows: int
    unit: list[int]


class Cubes:
    """Finds AND units for one table, never more than `most` at a time."""

    def __init__(self, table: TruthTable, most: int, budget: Budget) -> None:
        self.table, self.most, self.budget = table, most, budget
        self._every_row = (1 << len(table.inputs)) - 1
        self._literals = [(as_bits(x == 0), as_bits(x == 1)) for x in table.inputs.T]
        self._set_work = 60 + len(table.inputs) // 30

    def better_default(self, output: int) -> int:
        """The value of an output whose opposite takes fewer cubes to cover."""
        zeros, ones = (as_bits(self.table.outputs[:, output] == value) for value in (0, 1))
        for_zeros = self._covering(zeros, ones)
        for _ in islice(self._covering(ones, zeros), self.most):
            if next(for_zeros, None) is None:
                return 1
        return 0

    def patched(self, hidden: Array, outputs: Array) -> Circuit | None:
        """These units, and cubes that overrule them where they are wrong. None if too many."""
        scores = output_sums(self.table.inputs, hidden, outputs)
        self.budget.spend(len(scores) * (hidden.size + outputs.size) / 4)
        pool: dict[_Cube, dict[int, int]] = {}
        for output, (wanted, z) in enumerate(zip(self.table.outputs.T, scores.T, strict=True)):
            for value in (0, 1):
                wrong = (wanted == value) & (fires(z) != value)
                cover = self._cover(as_bits(wrong), as_bits(wanted == 1 - value), list(pool))
                if cover is None:
                    return None
                weight = -z[wrong].min(initial=0) if value else -z[wrong].max(initial=0) - 1
                for cube in cover:
                    pool.setdefault(cube, {})[output] = int(weight)
        columns = np.zeros((len(outputs), len(pool)), outputs.dtype)
        for column, weights in zip(columns.T, pool.values(), strict=True):
            column[list(weights)] = list(weights.values())
        return Circuit(
            np.array([*hidden, *(cube.unit for cube in pool)], hidden.dtype),
            np.hstack([outputs[:, :-1], columns, outputs[:, -1:]]),
        )

    def _cover(self, wanted: int, forbidden: int, pool: list[_Cube]) -> list[_Cube] | None:
        """An irredundant cover that takes what it can from the pool."""
        self.budget.spend(len(pool) * self._set_work)
        cover = [cube for cube in pool if cube.rows & wanted and not cube.rows & forbidden]
        left = wanted
        for cube in cover:
            left &= ~cube.rows
        room = self.most - len(pool)
        new = list(islice(self._covering(left, forbidden), room + 1))
        return None if len(new) > room else _irredundant(cover + new, wanted)

    def _covering(self, wanted: int, forbidden: int) -> Iterator[_Cube]:
        while wanted:
            cube = self._expanded(wanted.bit_length() - 1, forbidden)
            wanted ^= wanted & cube.rows
            yield cube

    def _expanded(self, row: int, forbidden: int) -> _Cube:
        """Free a row's inputs one by one, wherever that lets in no forbidden row."""
        point = self.table.inputs[row].tolist()
        literals = [both[x] for both, x in zip(self._literals, point, strict=True)]
        *forbidden_by_rest, _ = accumulate(reversed(literals), and_, initial=forbidden)
        rows, weights = self._every_row, []
        for literal, x in zip(literals, point, strict=True):
            needed = bool(rows & forbidden_by_rest.pop())
            weights.append(needed * (2 * x - 1))
            if needed:
                rows &= literal
        self.budget.spend(4 * len(point) * self._set_work)
        return _Cube(rows, [*weights, -weights.count(1)])


def _irredundant(cover: list[_Cube], wanted: int) -> list[_Cube]:
    *covered_before, _ = accumulate((cube.rows for cube in cover), or_, initial=0)
    kept = []
    for cube in reversed(cover):
        if cube.rows & wanted & ~covered_before.pop():
            kept.append(cube)
            wanted &= ~cube.rows
    return kept
