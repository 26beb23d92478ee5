"""Step and ReLU networks with whole weights, on rows of 0s and 1s. Floats add those exactly.

So this check needs no error bounds, and keeps up with a million rows through a thousand units.
"""

import numpy as np

from separatrix.checks.goals import deciding_network
from separatrix.core.arrays import Array
from separatrix.core.blockwise import row_blocks
from separatrix.core.network import Layer, Network, fires
from separatrix.core.truth_table import DONT_CARE, TruthTable

_MIN_ROWS = 64


def float_layers(network: Network) -> list[Layer] | None:
    """The layers in floats that hold every partial sum. None for any other network."""
    layers, largest_input = [], 1
    for layer in deciding_network(network, by_largest=False).layers:
        if layer.activation not in ("step", "relu") or (units := _whole_units(layer)) is None:
            return None
        reach = abs(units).sum(axis=1).max() * largest_input
        kinds = [kind for kind in (np.float32, np.float64) if reach < 2 ** np.finfo(kind).nmant]
        if not kinds:
            return None
        floats = np.asfortranarray(units, kinds[0])
        layers.append(Layer(floats[:, :-1], floats[:, -1], layer.activation))
        largest_input = 1 if layer.activation == "step" else max(reach, 1)
    return layers


def _whole_units(layer: Layer) -> Array | None:
    """Each unit's weights and then its bias, as Python's integers."""
    units = np.column_stack([layer.weights, layer.biases])
    if layer.weights.dtype != object or any(number.denominator != 1 for number in units.flat):
        return None
    return np.array([number.numerator for number in units.flat], object).reshape(units.shape)


def computes_table(layers: list[Layer], table: TruthTable) -> bool:
    """Whether the layers that `float_layers` gave are right wherever the table cares."""
    width = max(len(layer.biases) for layer in layers)
    for rows in row_blocks(len(table.inputs), width, least_rows=_MIN_ROWS):
        values, wanted = table.inputs[rows], table.outputs[rows]
        for layer in layers:
            z = values.astype(layer.weights.dtype, copy=False) @ layer.weights.T
            z += layer.biases
            values = fires(z) if layer.activation == "step" else np.maximum(z, 0, out=z)
        if (((values > 0) != wanted) & (wanted != DONT_CARE)).any():
            return False
    return True
