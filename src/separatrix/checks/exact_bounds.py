"""A network's forward pass in fractions, and in rigorous intervals once a value is irrational.

Arrays here hold python-flint's `fmpq` or `arb`. A comparison of intervals is true only if it holds
for every number in them.
"""

from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from separatrix.core.arrays import Array
from separatrix.core.exact import to_fraction
from separatrix.core.network import Activation, Network, fires


def rational(number: Any) -> Any:
    """FLINT's rationals are about ten times faster than Python's."""
    return fmpq(*to_fraction(number).as_integer_ratio())


def rationals(numbers: Array) -> Array:
    return np.array([rational(x) for x in numbers.flat], dtype=object).reshape(numbers.shape)


class ExactNetwork:
    """Intervals are as tight as flint's working precision allows."""

    def __init__(self, network: Network) -> None:
        self._leak = rational(network.leak)
        self._layers = [
            (fmpq_mat(rationals(la.weights).T.tolist()), rationals(la.biases), la.activation)
            for la in network.layers
        ]

    def __call__(self, values: Array) -> Array:
        for weights, biases, activation in self._layers:
            if any(isinstance(value, arb) for value in values.flat):
                product = arb_mat(values.tolist()) * arb_mat(weights)
            else:
                product = fmpq_mat(values.tolist()) * weights
            sums = np.array(product.tolist(), dtype=object) + biases
            values = self._activate(activation, sums)
        return values

    def _activate(self, activation: Activation, sums: Array) -> Array:
        if activation == "softmax":
            rows = [[1 / sum(arb(other - z).exp() for other in row) for z in row] for row in sums]
        else:
            rows = [[_activate_one(activation, z, self._leak) for z in row] for row in sums]
        return np.array(rows, dtype=object)


def _activate_one(activation: Activation, z: Any, leak: Any) -> Any:
    match activation:
        case "step":
            return _either_side(z, fmpq(0), fmpq(1))
        case "relu":
            return _either_side(z, fmpq(0), z)
        case "leaky-relu":
            return _either_side(z, leak * z, z)
        case "tanh":
            return arb(z).tanh()
        case "sigmoid":
            return (1 + (arb(z) / 2).tanh()) / 2
        case "gelu":
            return z * (-arb(z) / arb(2).sqrt()).erfc() / 2
        case "exp":
            return arb(z).exp()
        case _:
            return z


def _either_side(z: Any, below: Any, above: Any) -> Any:
    if fires(z):
        return above
    return below if z < 0 else arb(below).union(arb(above))
