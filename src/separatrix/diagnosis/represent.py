"""Can this architecture get every row? "Yes" takes a checked network, and "no" takes a proof."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from separatrix.checks.network import wrong_rows
from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset
from separatrix.core.encoding import NumberTarget, exact_rows
from separatrix.core.evidence import Basis
from separatrix.core.exact import ExactMatrix, to_fraction
from separatrix.core.model import Model
from separatrix.core.network import Architecture, Layer, Network
from separatrix.core.separation import Certificate
from separatrix.training.plan import one_digit

# A number counts as met within this share of the target's standard deviation.
TOLERANCE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Representation:
    """The answer, about every row that has no gap in a number column.

    limits_architecture  the "no" is about this architecture, and not about every model
    rows                 the file's rows that a "no" rests on
    witness              behind a "yes": a network from the columns as written to the target
    certificate          where no plane separates two classes; its rows count among `exact_rows`
    tolerance            for regression: how close counts as right
    """

    answer: Literal["yes", "no", "unknown"]
    basis: Basis
    statement: str
    limits_architecture: bool = False
    rows: tuple[int, ...] = ()
    witness: Network | None = None
    certificate: Certificate | None = None
    tolerance: float | None = None
    rows_left_out: int = 0


class Question:
    """One architecture and one table, as proofs see them."""

    def __init__(self, data: Dataset, architecture: Architecture) -> None:
        self.data, self.architecture = data, architecture
        exact = exact_rows(data)
        self.inputs, self.kept = exact.inputs, exact.kept
        self.target = data.target.take(exact.kept)
        spread = 0.0 if data.labels else data.target_spread
        self.tolerance = None if data.labels else one_digit(TOLERANCE_SHARE * spread)

    @cached_property
    def numbers(self) -> ExactMatrix:
        written = {} if self.target.written is None else {0: self.target.written}
        return ExactMatrix(self.target.values[:, None], written)

    @property
    def targets(self) -> Array | ExactMatrix:
        return self.target.values if self.data.labels else self.numbers

    @property
    def _within(self) -> str:
        return f" to within {self.tolerance:g}" if self.tolerance else ""

    def answer(
        self, answer: Literal["yes", "no", "unknown"], basis: Basis, statement: str
    ) -> Representation:
        left_out = self.data.rows - len(self.kept)
        return Representation(
            answer, basis, statement, tolerance=self.tolerance, rows_left_out=left_out
        )

    def unsettled(self) -> Representation:
        statement = f"no proof either way: no network was found that gets every row{self._within}"
        return self.answer("unknown", "experiment", statement)

    def refuted(
        self, statement: str, positions: object = (), *, every_model: bool = False
    ) -> Representation:
        rows = self.data.row_numbers[self.kept[np.array(positions, np.intp)]]
        found = self.answer("no", "proof", statement)
        return replace(
            found, limits_architecture=not every_model, rows=tuple(sorted(set(rows.tolist())))
        )

    def witnessed(self, network: Network | None) -> Representation | None:
        """A "yes", if this network on the columns as written really gets every row."""
        if network is None:
            return None
        if len(wrong_rows(network, self.inputs, self.targets, tolerance=self.tolerance)):
            return None
        rows = f"all {len(self.kept):,} rows{self._within}"
        statement = f"one {self.architecture} network gets {rows}, checked exactly"
        return replace(self.answer("yes", "proof", statement), witness=network)

    def witnessed_by(self, model: Model) -> Representation | None:
        network = model.network.to_exact().after_scaling(*model.encoding.centers_and_scales)
        target = model.encoding.targets[0]
        if isinstance(target, NumberTarget):  # An identity or ReLU output lets its scaling in.
            *hidden, last = network.layers
            center, scale = to_fraction(target.center), to_fraction(target.scale)
            last = Layer(scale * last.weights, scale * last.biases + center, last.activation)
            network = replace(network, layers=(*hidden, last))
        return self.witnessed(network)
