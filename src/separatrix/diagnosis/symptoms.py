"""Statistics of the user's run. They only suggest what to try: a cause has to be tested."""

import math
from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset
from separatrix.core.encoding import NumberInput
from separatrix.training.fit import Fit, start_trainer
from separatrix.training.layout import network_from
from separatrix.training.plan import Plan

_SAMPLE_ROWS, _GRADIENT_ROWS = 500, 4
_FLAT_ENDS = {"tanh": (-0.99, 0.99), "sigmoid": (0.005, 0.995)}
_LOPSIDED = 100


@dataclass(frozen=True)
class Symptoms:
    """Of the worst seed.

    dead_share       the most, in any layer, of the ReLUs that are off on every row
    saturated_share  the most, in any layer, of the outputs that lie on a flat end of the curve
    gradient_ratio   the size of the first layer's gradient over the last's, at the start
    """

    dead_share: float = 0.0
    saturated_share: float = 0.0
    gradient_ratio: float = 1.0
    diverged: bool = False

    @property
    def dead(self) -> bool:
        return self.dead_share >= 0.5

    @property
    def saturated(self) -> bool:
        return self.saturated_share >= 0.7

    @property
    def vanishing(self) -> bool:
        return self.gradient_ratio < 1 / _LOPSIDED

    @property
    def exploding(self) -> bool:
        return self.gradient_ratio > _LOPSIDED


def _gradient_ratio(trained: Fit, plan: Plan, seed: int, rows: Array) -> float:
    """Row by row, because the gradients of a balanced table's rows nearly cancel."""
    fresh = start_trainer(trained.encoded, plan, [seed])
    first = last = 0.0
    for row in rows[:, None]:
        gradient = fresh.gradient(trained.encoded.examples(row))[1][0]
        layers = network_from(fresh.architecture, gradient).layers
        first += np.abs(layers[0].biases).mean(dtype=float)
        last += np.abs(layers[-1].biases).mean(dtype=float)
    return float(first / last) if 0 < first < np.inf and 0 < last < np.inf else 1.0


def measure_symptoms(trained: Fit, plan: Plan) -> Symptoms:
    encoded = trained.encoded
    rows = encoded.split.train[:: max(len(encoded.split.train) // _SAMPLE_ROWS, 1)]
    inputs = encoded.encoding.encode(encoded.data.take(rows).inputs)
    worst = int(trained.train_scores.argmin())
    network = trained.trainer.network(worst)
    dead, saturated = [0.0], [0.0]
    with np.errstate(all="ignore"):
        for layer, outputs in zip(network.layers[:-1], network.layer_outputs(inputs), strict=False):
            if layer.activation == "relu":
                dead.append(float((outputs == 0).all(axis=0).mean()))
            elif layer.activation in _FLAT_ENDS:
                low, high = _FLAT_ENDS[layer.activation]
                saturated.append(float(((outputs < low) | (outputs > high)).mean()))
        ratio = _gradient_ratio(trained, plan, trained.trainer.seeds[worst], rows[:_GRADIENT_ROWS])
    return Symptoms(max(dead), max(saturated), ratio, bool(trained.trainer.diverged.any()))


def decades_off_scale(values: Array) -> float:
    """How many powers of ten a column's spread or offset is from what standardizing gives."""
    column = NumberInput.fit("", values, scale=True)  # A constant column gets a scale of 1.
    return max(abs(math.log10(column.scale)), math.log10(math.hypot(column.center, column.scale)))


def inputs_off_scale(data: Dataset) -> float:
    step = max(data.rows // 10_000, 1)
    numbers = (column.values[::step] for column in data.inputs if not column.categories)
    return float(max(map(decades_off_scale, numbers), default=0.0))
