"""Which rows does a network get wrong? The answer is a proof, for every activation.

Floats with an error bound settle nearly every row. The rest are computed in fractions, or in ever
tighter intervals.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from separatrix.checks.float_bounds import EPSILON, Ball, FloatLayer, nearest_floats
from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix
from separatrix.core.network import Activation, Layer, Network
from separatrix.core.progress import report_progress
from separatrix.core.truth_table import DONT_CARE

INTERVAL_BITS = (128, 2048)

_FLOAT_CELLS = 2**16
_EXACT_CELLS = 2**12
_INCREASING = frozenset({"sigmoid", "tanh", "softmax", "exp"})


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
    goal: _Goal
    if tolerance is not None:
        numbers = targets if isinstance(targets, ExactMatrix) else _as_matrix(targets)
        goal, network = _Numbers(numbers, tolerance), _unscaled(network, *target_scaling)
    else:
        codes = targets.floats if isinstance(targets, ExactMatrix) else np.asarray(targets)
        goal, network = _label_goal(network, codes)
    if scaling is not None and not scaling[0].any() and (scaling[1] == 1).all():
        scaling = None
    with np.errstate(all="ignore"):
        return _Checker(network, inputs, scaling, goal).run()


def _as_matrix(targets: Array) -> ExactMatrix:
    return ExactMatrix(targets[:, None] if targets.ndim == 1 else targets)


def _unscaled(network: Network, center: float, scale: float) -> Network:
    outputs = network.architecture.widths[-1]
    last = Layer(scale * np.eye(outputs), np.full(outputs, float(center)), "identity")
    return replace(network, layers=(*network.layers, last))


def _label_goal(network: Network, codes: Array) -> tuple["_Goal", Network]:
    """The goal, and a network with the same labels whose last layer is rational if it can be."""
    output = network.architecture.output
    if codes.ndim == 1 and network.architecture.widths[-1] > 1:
        return _Classes(codes), _ending_in(network, "identity" if output in _INCREASING else output)
    bits = _Bits(codes[:, None] if codes.ndim == 1 else codes)
    return bits, _ending_in(network, "step" if output == "sigmoid" else output)


def _ending_in(network: Network, activation: Activation) -> Network:
    last = replace(network.layers[-1], activation=activation)
    return replace(network, layers=(*network.layers[:-1], last))


# A goal judges bounds on the outputs of some rows, and says which rows are surely right and which
# surely wrong. It never negates a comparison, since one that involves NaN or an interval may be
# false both ways.


@dataclass(frozen=True, eq=False)
class _Bits:
    targets: Array

    def judge(self, low: Array, high: Array, rows: Array) -> tuple[Array, Array]:
        wanted = self.targets[rows]
        one, zero = 2 * low >= 1, 2 * high < 1
        right = (wanted == DONT_CARE) | (one & (wanted == 1)) | (zero & (wanted == 0))
        return right.all(axis=1), (~right & (one | zero)).any(axis=1)


@dataclass(frozen=True, eq=False)
class _Classes:
    codes: Array

    def judge(self, low: Array, high: Array, rows: Array) -> tuple[Array, Array]:
        wanted = self.codes[rows].astype(np.intp)[:, None]
        own_low, own_high = (np.take_along_axis(end, wanted, axis=1) for end in (low, high))
        unit = np.arange(low.shape[1])
        beats = np.where(unit < wanted, own_low > high, own_low >= high) | (unit == wanted)
        beaten = np.where(unit < wanted, low >= own_high, low > own_high)
        return beats.all(axis=1), beaten.any(axis=1)


@dataclass(frozen=True, eq=False)
class _Numbers:
    targets: ExactMatrix
    tolerance: float

    def judge(self, low: Array, high: Array, rows: Array) -> tuple[Array, Array]:
        if low.dtype == object:
            from separatrix.checks.exact_bounds import rational, rationals

            low = high = low - rationals(self.targets.fractions(rows))
            least = most = rational(self.tolerance)
        else:
            wanted = Ball.around(self.targets.take(rows))
            low = Ball(low, np.zeros(low.shape)).minus(wanted).ends()[0]
            high = Ball(high, np.zeros(high.shape)).minus(wanted).ends()[1]
            least, most = (self.tolerance * (1 + side * 2 * EPSILON) for side in (-1, 1))
        right = (low >= -least) & (high <= least)
        return right.all(axis=1), ((low > most) | (high < -most)).any(axis=1)


_Goal = _Bits | _Classes | _Numbers


@dataclass(eq=False)
class _Checker:
    network: Network
    inputs: ExactMatrix
    scaling: tuple[Array, Array] | None
    goal: _Goal

    def run(self) -> RowCheck:
        right, wrong = np.zeros((2, self.inputs.shape[0]), dtype=bool)
        for rows in self._blocks(np.arange(len(right)), _FLOAT_CELLS):
            right[rows], wrong[rows] = self._judge_in_floats(rows)
        for bits in INTERVAL_BITS:
            for rows in self._blocks(np.flatnonzero(~right & ~wrong), _EXACT_CELLS):
                right[rows], wrong[rows] = self._judge_exactly(rows, bits)
        return RowCheck(np.flatnonzero(wrong), np.flatnonzero(~right & ~wrong))

    def _blocks(self, rows: Array, cells: int) -> Iterator[Array]:
        """Few enough rows at a time to stay in the cache, and to answer Ctrl-C."""
        size = max(cells // max(self.network.architecture.widths), cells // _EXACT_CELLS)
        for start in range(0, len(rows), size):
            if start:
                report_progress(f"Checking row {start:,} of {len(rows):,}")
            yield rows[start : start + size]

    @cached_property
    def _float_layers(self) -> list[FloatLayer]:
        return [FloatLayer(layer) for layer in self.network.layers]

    def _judge_in_floats(self, rows: Array) -> tuple[Array, Array]:
        values = Ball.around(self.inputs.take(rows))
        if self.scaling is not None:
            centers, scales = map(nearest_floats, self.scaling)
            values = values.minus(Ball.around(ExactMatrix(centers[None]))).over(scales)
        for layer, floats in zip(self.network.layers, self._float_layers, strict=True):
            values = floats.sums(values).activated(layer.activation, self.network.leak)
        return self.goal.judge(*values.ends(), rows)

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
