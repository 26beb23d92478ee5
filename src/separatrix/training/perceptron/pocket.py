"""Running perceptrons to an end, with the best weights so far in a pocket (after Gallant, 1990)."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from separatrix.training.perceptron.fit import Perceptrons, Weights

StopReason: TypeAlias = Literal["converged", "inseparable", "plateau", "max_iter", "interrupted"]

# An epoch of a small table is too short to tell a plateau by.
_MIN_PATIENT_ROWS, _MAX_EXTRA_PATIENCE = 20_000, 100


class Pocket:
    """The weights with the least error. Of equals it keeps the latest."""

    def __init__(self, weights: Weights, error: float = math.inf) -> None:
        self.weights, self.error = weights, error
        self.stop_reason: StopReason = "interrupted"
        self.separable: bool | None = None

    def fill(
        self,
        perceptrons: Perceptrons,
        judge: Callable[[], float],
        *,
        epochs: int,
        patience: int,
        tolerance: float | None,
        is_separable: Callable[[], bool | None],
    ) -> Iterator[float]:
        """Train, and yield each epoch's error.

        On separable rows the error may stand still for long and then fall to zero. So a plateau
        ends the run only if `is_separable` does not say yes.
        """
        extra = min(_MIN_PATIENT_ROWS // perceptrons.rows.count, _MAX_EXTRA_PATIENCE)
        stalled = 0
        for _ in range(epochs):
            perceptrons.run_epoch()
            error = judge()
            stalled = 0 if tolerance is None or error < self.error - tolerance else stalled + 1
            if error <= self.error:
                self.weights, self.error = perceptrons.weights(), error
            yield error
            if perceptrons.settled:
                self.stop_reason = "converged"
                return
            if stalled >= max(patience, extra) and not self.separable:
                self.separable = is_separable()
                if not self.separable:
                    self.stop_reason = "plateau" if self.separable is None else "inseparable"
                    return
        self.stop_reason = "max_iter"
