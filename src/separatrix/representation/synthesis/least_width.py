"""Raise the lower bound with the SAT solver, until it meets a circuit."""

from collections.abc import Iterator
from dataclasses import replace

from separatrix.core.budget import Budget
from separatrix.core.truth_table import TruthTable
from separatrix.representation.synthesis.best import Best
from separatrix.representation.synthesis.bounds import LowerBound, fits_the_solver, hard_parts
from separatrix.representation.synthesis.sat import MAX_SAT_WIDTH, circuit_of_width

_QUICK_ROWS = 32
_SLICES_FOR_A_PART = 80


def raise_bound(table: TruthTable, best: Best, budget: Budget) -> Iterator[None]:
    """Yields between short steps. On a small table it ends with a least circuit."""
    if len(table.inputs) > _QUICK_ROWS or not fits_the_solver(table):
        for part, where in hard_parts(table, budget):
            part_best = replace(best, circuit=None)
            climb = _climb(part, part_best, budget, where)
            for _ in zip(range(_SLICES_FOR_A_PART), climb, strict=False):
                best.bound = part_best.bound
                yield
            best.bound = part_best.bound
    if fits_the_solver(table):
        yield from _climb(table, best, budget, "with any weights")


def _climb(table: TruthTable, best: Best, budget: Budget, where: str) -> Iterator[None]:
    while (width := best.bound.units) <= MAX_SAT_WIDTH and not best.is_minimal:
        if circuit := (yield from circuit_of_width(table, width, budget)):
            best.offer(circuit)
        else:
            best.bound = LowerBound(width + 1, "solver", f"{width} units are too few, {where}")
            yield
