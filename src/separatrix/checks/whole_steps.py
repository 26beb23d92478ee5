"""Step networks with whole weights, on rows of 0s and 1s. Floats add those without any error.

So this check needs no error bounds, and keeps up with a million rows through a thousand units.
"""

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.blockwise import row_blocks
from separatrix.core.network import Layer, Network, fires
from separatrix.core.truth_table import DONT_CARE, TruthTable

_LEAST_ROWS = 64


def float_layers(network: Network) -> list[tuple[Array, Array]] | None:
    """Weights and biases in floats that hold every partial sum. None for any other network."""
    layers = []
    for layer in network.layers:
        if (units := _as_floats(layer)) is None:
            return None
        layers.append((np.ascontiguousarray(units[:, :-1].T), units[:, -1].copy()))
    return layers


def _as_floats(layer: Layer) -> Array | None:
    units = np.column_stack([layer.weights, layer.biases])
    if layer.activation != "step" or units.dtype != object:
        return None
    if any(number.denominator != 1 for number in units.flat):
        return None
    whole = np.array([number.numerator for number in units.flat], object).reshape(units.shape)
    reach = abs(whole).sum(axis=1).max()
    for kind in (np.float32, np.float64):
        if reach < 2 ** np.finfo(kind).nmant:
            return whole.astype(kind)
    return None


def computes_table(layers: list[tuple[Array, Array]], table: TruthTable) -> bool:
    """Whether the layers that `float_layers` gave are right wherever the table cares."""
    width = max(len(biases) for _, biases in layers)
    for rows in row_blocks(len(table.inputs), width, least_rows=_LEAST_ROWS):
        values, wanted = table.inputs[rows], table.outputs[rows]
        for weights, biases in layers:
            z = values.astype(weights.dtype) @ weights
            z += biases
            values = fires(z)
        if ((values != wanted) & (wanted != DONT_CARE)).any():
            return False
    return True
