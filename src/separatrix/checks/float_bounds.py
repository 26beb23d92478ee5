"""A network's forward pass in floats, with a bound on how far each value is from the true one.

The bound on a sum is Higham's (Accuracy and Stability of Numerical Algorithms, section 3.1), which
holds in any order of summation. Overflow gives infinities and NaN, which settle no comparison.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix, to_fractions
from separatrix.core.network import Activation, Layer, activate

EPSILON = 2.0**-52
# Covers underflow, even after it is multiplied by EPSILON.
_TINY = 2.0**-900
# Thousands of times the few units in the last place that exp, tanh and erf are off by.
_FUNCTION_ERROR = 2.0**-40
_EXACT_INTEGERS = 2.0**52
_STEEPEST_SLOPE = {"tanh": 1.0, "sigmoid": 0.25, "gelu": 1.13}


@dataclass(frozen=True, eq=False)
class Ball:
    """True values that lie within `radius` of `middle`, (rows, columns) each."""

    middle: Array
    radius: Array

    @classmethod
    def around(cls, matrix: ExactMatrix) -> "Ball":
        floats = matrix.floats
        precision = np.finfo(floats.dtype if floats.dtype.kind == "f" else float)
        middle = floats.astype(float)
        size = np.abs(middle)
        whole = (middle == np.rint(middle)) & (size * float(precision.eps) <= 1)
        whole[:, list(matrix.written)] = False
        rounding = size * float(precision.eps) + max(float(precision.tiny), _TINY)
        return cls(middle, np.where(whole, 0.0, rounding))

    @property
    def is_whole(self) -> bool:
        return not self.radius.any() and bool((self.middle == np.rint(self.middle)).all())

    def ends(self) -> tuple[Array, Array]:
        """Bounds from below and above, rounded outward."""
        slack = (self.radius + np.abs(self.middle)) * (2 * EPSILON) * (self.radius != 0)
        return self.middle - (self.radius + slack), self.middle + (self.radius + slack)

    def minus(self, other: "Ball") -> "Ball":
        middle = self.middle - other.middle
        radius = (self.radius + other.radius) * (1 + 4 * EPSILON) + EPSILON * np.abs(middle)
        return Ball(middle, radius)

    def over(self, scales: Array) -> "Ball":
        middle = self.middle / scales
        radius = self.radius / np.abs(scales) * (1 + 4 * EPSILON) + 2 * EPSILON * np.abs(middle)
        return Ball(middle, np.where(np.abs(scales) < _TINY, np.inf, radius + _TINY))

    def activated(self, activation: Activation, leak: float) -> "Ball":
        z, radius = self.middle, self.radius
        if activation == "identity":
            return self
        value = activate(activation, z, leak)
        match activation:
            case "step":
                settled = (np.abs(z) > radius) | (radius == 0)
                return Ball(value, 1.0 - settled)
            case "relu":
                return Ball(value, np.where(z < -radius, 0.0, radius))
            case "leaky-relu":
                spread = radius * max(1.0, abs(leak)) + _TINY * (1 + np.abs(z))
                below = spread + 4 * EPSILON * (spread + np.abs(value))
                return Ball(value, np.where(z >= radius, radius, below))
            case "exp":
                spread = (value + _TINY) * np.expm1(radius)
            case "softmax":
                spread = radius.max(axis=1, keepdims=True) + _FUNCTION_ERROR * z.shape[1]
            case _:
                spread = radius * _STEEPEST_SLOPE[activation]
        return Ball(value, spread + _FUNCTION_ERROR * (1 + spread + np.abs(value)))


class FloatLayer:
    """A layer's weighted sums. Those of small whole numbers are exact, so ties are settled here."""

    def __init__(self, layer: Layer) -> None:
        table = np.column_stack([layer.weights, layer.biases])
        floats = np.column_stack([nearest_floats(layer.weights), nearest_floats(layer.biases)])
        self._weights, self._biases = floats[:, :-1].T, floats[:, -1]
        self._sizes = np.abs(self._weights) + _TINY
        self._rounding = (table.shape[1] + 4) * EPSILON
        # Trained weights have no small denominator, and are not worth turning into fractions.
        is_short = table.dtype == object or (np.round(floats, 6) == floats).all()
        self._whole = _over_common_denominators(layer) if is_short else None

    def sums(self, inputs: Ball) -> Ball:
        if self._whole is not None and inputs.is_whole:
            numerators, denominators = self._whole
            largest = np.abs(numerators).sum(axis=1).max() * np.abs(inputs.middle).max(initial=1)
            if largest < _EXACT_INTEGERS:
                return _quotient(
                    inputs.middle @ numerators[:, :-1].T + numerators[:, -1], denominators
                )
        doubt = inputs.radius + self._rounding * np.abs(inputs.middle)
        radius = doubt @ self._sizes + (self._rounding * np.abs(self._biases) + _TINY)
        middle = inputs.middle @ self._weights + self._biases
        # A sum that overflowed on the way may still be small, or of the other sign.
        return Ball(middle, np.where(np.isfinite(middle), radius * (1 + self._rounding), np.inf))


def _quotient(numerators: Array, denominators: Array) -> Ball:
    if (denominators == 1).all():
        return Ball(numerators, np.zeros(numerators.shape))
    middle = numerators / denominators
    # Below 2^52, a quotient that rounds to a whole number is one.
    return Ball(middle, EPSILON * np.abs(middle) * (middle != np.rint(middle)))


def _over_common_denominators(layer: Layer) -> tuple[Array, Array] | None:
    """Each unit's weights and bias as small whole numbers, and what they are to be divided by."""
    numerators, denominators = [], []
    for weights, bias in zip(layer.weights, to_fractions(layer.biases), strict=True):
        unit = [*to_fractions(weights), bias]
        common = math.lcm(*(number.denominator for number in unit))
        whole = [number.numerator * (common // number.denominator) for number in unit]
        if max(common, *map(abs, whole)) >= _EXACT_INTEGERS:
            return None
        numerators.append(whole)
        denominators.append(common)
    return np.array(numerators, dtype=float), np.array(denominators, dtype=float)


def nearest_floats(numbers: Array) -> Array:
    """The float64 nearest to each exact value. A float32 stands for the decimal that prints it."""
    if numbers.dtype == object:
        return np.array([_nearest_float(x) for x in numbers.flat]).reshape(numbers.shape)
    is_narrow = numbers.dtype.kind == "f" and numbers.dtype != np.float64
    return (numbers.astype(str) if is_narrow else numbers).astype(float)


def _nearest_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
