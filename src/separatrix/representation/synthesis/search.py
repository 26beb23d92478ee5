"""The anytime search: a quick start, then the solver and the local search take turns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from separatrix.core.budget import Budget
from separatrix.core.errors import LimitError, require_at_most
from separatrix.core.progress import report_progress
from separatrix.core.truth_table import TruthTable
from separatrix.representation.synthesis.best import Best
from separatrix.representation.synthesis.bounds import NO_BOUND, counting_bound, fits_the_solver
from separatrix.representation.synthesis.circuit import Circuit
from separatrix.representation.synthesis.least_width import raise_bound
from separatrix.representation.synthesis.reduction import essential_part
from separatrix.representation.synthesis.start import first_circuit, single_units
from separatrix.representation.synthesis.tidying import tidied

MAX_INPUTS = 2048
MAX_OUTPUT_CELLS = 2**24
MAX_WIDTH = 2**14
MAX_ROWS_TIMES_WIDTH = 2**30
# Without a budget in seconds. About 1e9 is a second's work.
DEFAULT_WORK = 30_000_000_000
ALWAYS_LEAST_INPUTS = 5

_SEARCH_SHARE = 0.92
_SOLVER_HEAD_START = 300_000_000
_PATIENCE = 4_000_000_000


@dataclass
class _Turn:
    steps: Iterator[None]
    share: float
    spent: float = 0.0


class Search:
    """`best` is sound at every moment, so the search may be left or interrupted at any."""

    def __init__(self, table: TruthTable, budget: Budget, seed: int = 0) -> None:
        require_at_most(table.inputs.shape[1], MAX_INPUTS, "inputs to synthesize for")
        require_at_most(table.outputs.size, MAX_OUTPUT_CELLS, "rows times outputs to synthesize")
        self._inputs, self._budget, self._seed = table.inputs.shape[1], budget, seed
        self._table, self._kept = essential_part(table)
        self._most = min(MAX_WIDTH, MAX_ROWS_TIMES_WIDTH // max(len(self._table.inputs), 1))
        self._singles = single_units(self._table, budget)
        inseparable = [o for o, unit in enumerate(self._singles) if unit is None]
        if inseparable:
            self.best = Best(counting_bound(self._table, inseparable[0]))
        else:
            self.best = Best(NO_BOUND, Circuit.direct(np.array(self._singles)))

    @property
    def circuit(self) -> Circuit:
        """The best so far, on all of the table's inputs."""
        if self.best.circuit is None:
            raise LimitError(
                f"{self._table.name}: found no network within the limit of {self._most:,} hidden"
                " units for a table of this size. A larger --budget may find one."
            )
        return self.best.circuit.reading(self._kept, self._inputs)

    def run(self) -> None:
        """Search until the bounds meet or the budget is nearly gone, and then tidy the weights."""
        (rows, inputs), outputs = self._table.inputs.shape, self._table.outputs.shape[1]
        if inputs <= ALWAYS_LEAST_INPUTS and outputs == 1 and rows:
            self._budget = Budget(np.inf)
        for _ in self.improvements():
            pass
        if self.best.circuit:
            report_progress(f"Making the weights of {self.best.width} units smaller")
            for self.best.circuit in tidied(self.best.circuit, self._table, self._budget):
                if self._budget.exhausted:
                    break

    def improvements(self) -> Iterator[Circuit]:
        """Each narrower circuit, as it is found."""
        if not self.best.circuit:
            self.best.offer(first_circuit(self._table, self._singles, self._most, self._budget))
        width, bound, last_gain = np.inf, 0, 0.0
        for _ in self._steps():
            if (width, bound) != (self.best.width, self.best.bound.units):
                if self.best.width < width:
                    yield self.circuit
                width, bound, last_gain = self.best.width, self.best.bound.units, self._budget.spent
            if self.best.is_minimal or self._should_stop(last_gain):
                return
            found = f"{width:,} hidden units" if self.best.circuit else "No network"
            report_progress(f"{found} so far; at least {bound}. Ctrl-C keeps the best.")

    def raise_bound_only(self) -> None:
        for _ in raise_bound(self._table, self.best, self._budget):
            if self._budget.exhausted:
                return

    def _should_stop(self, last_gain: float) -> bool:
        """Seconds that the user gave are used up. Otherwise a long dry spell ends the search."""
        budget = self._budget
        is_patient = budget.seconds is not None or budget.work == np.inf or not self.best.circuit
        is_stalled = not is_patient and budget.spent > 2 * last_gain + _PATIENCE
        return is_stalled or budget.used >= _SEARCH_SHARE

    def _steps(self) -> Iterator[None]:
        """Whichever search is furthest behind its share of the work takes the next step."""
        yield
        solver_share = 1 if fits_the_solver(self._table) else 0.1
        turns = [_Turn(raise_bound(self._table, self.best, self._budget), solver_share)]
        if self._budget.work < np.inf:
            turns.append(_Turn(self._local_search(), 1, _SOLVER_HEAD_START))
        while turns:
            turn, before = min(turns, key=lambda t: t.spent / t.share), self._budget.spent
            if next(turn.steps, turn) is turn:
                turns.remove(turn)
            turn.spent += self._budget.spent - before
            yield

    def _local_search(self) -> Iterator[None]:
        # Numba is slow to import, and small functions are settled before this starts.
        from separatrix.representation.synthesis.local_search import narrow

        yield from narrow(self._table, self.best, self._budget, self._seed)
