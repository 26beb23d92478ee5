"""Which rows does a network get wrong? The answer is a proof, for every activation.

Floats with an error bound settle nearly every row. The rest are computed in fractions, or in ever
tighter intervals.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from separatrix.checks.float_bounds import FloatNetwork
from separatrix.checks.goals import Goal, NearNumbers, label_goal
from separatrix.core.arrays import Array
from separatrix.core.blockwise import CACHE_CELLS, row_blocks
from separatrix.core.exact import ExactMatrix
from separatrix.core.network import Layer, Network
from separatrix.core.progress import report_progress

INTERVAL_BITS = (128, 2048)

_EXACT_CELLS = 2**12


@dataclass(frozen=True, eq=False)
class RowCheck:
    """Positions of the rows that are proved wrong, and of those that intervals cannot settle."""

    wrong: Array
    unsettled: Array


def wrong_rows(
    network: Network, inputs: ExactMatrix, targets: Array | ExactMatrix, **options: Any
) -> Array:
    """Positions of the rows that are not proved right. The arguments are `check_rows`'s."""
    check = check_rows(network, inputs, targets, **options)
    return np.union1d(check.wrong, check.unsettled)


def check_rows(
    network: Network,
    inputs: ExactMatrix,
    targets: Array | ExactMatrix,
    *,
    scaling: tuple[Array, Array] | None = None,
    tolerance: float | None = None,
    target_scaling: tuple[float, float] = (0.0, 1.0),
) -> RowCheck:
    """Check a network on rows without gaps.

    Parameters
    ----------
    targets
        Class codes (rows,): one output says 1 from 1/2 up, and of several the first largest wins.
        Or Boolean outputs (rows, outputs): 0, 1 or DONT_CARE. Or, with `tolerance`, numbers.
    scaling
        Centers and scales, if the network takes (inputs - centers) / scales.
    tolerance
        For regression: how far center + scale * output may be from the target.
    target_scaling
        That center and scale.
    """
    goal: Goal
    if tolerance is not None:
        numbers = targets if isinstance(targets, ExactMatrix) else _as_matrix(targets)
        goal, network = NearNumbers(numbers, tolerance), _unscaled(network, *target_scaling)
    else:
        codes = targets.floats if isinstance(targets, ExactMatrix) else np.asarray(targets)
        goal, network = label_goal(network, codes)
    with np.errstate(all="ignore"):
        return _Checker(network, inputs, scaling, goal).run()


def _as_matrix(targets: Array) -> ExactMatrix:
    return ExactMatrix(targets[:, None] if targets.ndim == 1 else targets)


def _unscaled(network: Network, center: float, scale: float) -> Network:
    outputs = network.architecture.widths[-1]
    last = Layer(scale * np.eye(outputs), np.full(outputs, float(center)), "identity")
    return replace(network, layers=(*network.layers, last))


@dataclass(eq=False)
class _Checker:
    network: Network
    inputs: ExactMatrix
    scaling: tuple[Array, Array] | None
    goal: Goal

    def run(self) -> RowCheck:
        right, wrong = np.zeros((2, self.inputs.shape[0]), dtype=bool)
        floats = FloatNetwork(self.network, self.scaling)
        for rows in self._blocks(np.arange(len(right)), CACHE_CELLS):
            right[rows], wrong[rows] = self.goal.judge(*floats(self.inputs.take(rows)).ends(), rows)
        for bits in INTERVAL_BITS:
            for rows in self._blocks(np.flatnonzero(~right & ~wrong), _EXACT_CELLS):
                right[rows], wrong[rows] = self._judge_exactly(rows, bits)
        return RowCheck(np.flatnonzero(wrong), np.flatnonzero(~right & ~wrong))

    def _blocks(self, rows: Array, cells: int) -> Iterator[Array]:
        """Few enough rows at a time to stay in the cache, and to answer Ctrl-C."""
        width = max(self.network.architecture.widths)
        for block in row_blocks(len(rows), width, cells, least_rows=cells // _EXACT_CELLS):
            if block.start:
                report_progress(f"Checking row {block.start:,} of {len(rows):,}")
            yield rows[block]

    @cached_property
    def _exact_network(self) -> Any:
        from separatrix.checks.exact_bounds import ExactNetwork

        return ExactNetwork(self.network)

    def _judge_exactly(self, rows: Array, bits: int) -> tuple[Array, Array]:
        from flint import ctx

        from separatrix.checks.exact_bounds import rationals

        values = rationals(self.inputs.fractions(rows))
        if self.scaling is not None:
            values = (values - rationals(self.scaling[0])) / rationals(self.scaling[1])
        with ctx.workprec(bits):
            outputs = self._exact_network(values)
            return self.goal.judge(outputs, outputs, rows)
