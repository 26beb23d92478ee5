"""exp, log and the normal distribution as polynomials, since libm's do not vectorize."""

import math
from typing import Any

from numpy.polynomial import chebyshev

from separatrix.training.kernels.compiler import kernel
from separatrix.training.kernels.simd import (
    at_least,
    at_most,
    exponent,
    if_above,
    polynomial,
    power_of_two,
    rounded,
)

_LN2 = math.log(2)
# ln 2 in two parts. The first is short, so its product with a whole number is exact.
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469058e-4
_NORMAL_REACH = 9.0

_largest_argument = polynomial([86.0], [700.0])
_expm1_over_x = polynomial(*([1 / math.factorial(k + 1) for k in range(n)] for n in (6, 13)))
_atanh_over_x = polynomial(*([1 / (2 * k + 1) for k in range(n)] for n in (7, 16)))


def _tail_over_bell(u: float) -> float:
    """P(Z > z) / exp(-z^2 / 2), where u = 8 / (3 + z) - 5/3 runs over [-1, 1]."""
    z = 8 / (u + 5 / 3) - 3
    return math.erfc(z / math.sqrt(2)) / 2 * math.exp(z * z / 2)


def _tail_coefficients(degree: int) -> list[float]:
    nodes = chebyshev.chebpts1(degree + 1)
    series = chebyshev.chebfit(nodes, [_tail_over_bell(u) for u in nodes], degree)
    return [float(coefficient) for coefficient in chebyshev.cheb2poly(series)]


_tail = polynomial(_tail_coefficients(9), _tail_coefficients(18))


@kernel
def _split_exp(x: Any) -> Any:
    """(scale, rest), where exp(x) = scale * (1 + rest) and scale is a power of two."""
    x = at_most(at_least(x, -_largest_argument(x)), _largest_argument(x))
    n = rounded(x * (1 / _LN2))
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    return power_of_two(n), r * _expm1_over_x(r)


@kernel
def exp(x: Any) -> Any:
    scale, rest = _split_exp(x)
    return scale * rest + scale


@kernel
def expm1(x: Any) -> Any:
    scale, rest = _split_exp(x)
    return scale * rest + (scale - 1.0)


@kernel
def log1p(x: Any) -> Any:
    """log(1 + x) for x in [0, 1]."""
    s = x / (x + 2.0)
    return 2.0 * s * _atanh_over_x(s * s)


@kernel
def log(x: Any) -> Any:
    n = exponent(x)
    return n * _LN2 + log1p(x * power_of_two(-n) - 1.0)


@kernel
def normal(z: Any) -> Any:
    """The standard normal distribution function and density."""
    bell = exp(-0.5 * z * z)
    tail = bell * _tail(8.0 / (at_most(abs(z), _NORMAL_REACH) + 3.0) - 5 / 3)
    return if_above(z, 0.0, 1.0 - tail, tail), bell * (1 / math.sqrt(2 * math.pi))
