"""Each activation, written once: its value and its slope. Both layouts use these."""

from typing import Any

from separatrix.training.kernels.compiler import kernel
from separatrix.training.kernels.elementary import exp, expm1, normal
from separatrix.training.kernels.simd import (
    constant,
    filled,
    if_above,
    lanewise,
    next_random_bits,
    uniform_from_bits,
)

ACTIVATIONS = ("relu", "leaky-relu", "identity", "gelu", "tanh", "sigmoid", "exp", "softmax")
RELU, LEAKY_RELU, IDENTITY, GELU, TANH, SIGMOID, EXP, SOFTMAX = range(len(ACTIVATIONS))


def rectifier_slope(builder: Any, vector: Any, z: Any, below: Any) -> Any:
    """The value is z times this. LLVM would turn a choice between z and 0 into a slow store."""
    return builder.select(
        builder.fcmp_ordered(">", z, constant(z.type, 0)), constant(z.type, 1), below
    )


_rectifier_slope = lanewise(rectifier_slope)


@kernel
def activate(kind: int, leak: float, values: Any, slopes: Any, count: int) -> None:
    """Replace each z in `values` by f(z), and put f'(z) in `slopes`. A ReLU's `leak` is 0."""
    if kind <= LEAKY_RELU:
        for i in range(count):
            slope = _rectifier_slope(values[i], leak)
            values[i], slopes[i] = slope * values[i], slope
    elif kind == GELU:
        for i in range(count):
            z = values[i]
            below, density = normal(z)
            values[i], slopes[i] = z * below, below + z * density
    elif kind == TANH:
        # Two short loops overlap more of their iterations than one long one does.
        for i in range(count):
            values[i] = expm1(2.0 * values[i])
        for i in range(count):
            a = values[i] / (values[i] + 2.0)
            values[i], slopes[i] = a, 1.0 - a * a
    elif kind == SIGMOID:
        for i in range(count):
            values[i] = exp(-values[i])
        for i in range(count):
            a = 1.0 / (1.0 + values[i])
            values[i], slopes[i] = a, a - a * a
    elif kind == EXP:
        for i in range(count):
            values[i] = slopes[i] = exp(values[i])
    else:
        for i in range(count):
            slopes[i] = filled(values[i], 1.0)


@kernel
def drop_out(share: float, random_bits: Any, values: Any, slopes: Any, count: int) -> None:
    """Zero a random share of the units, and scale up the rest to keep the mean."""
    bits = random_bits[0]
    for i in range(count):
        bits = next_random_bits(bits)
        factor = if_above(uniform_from_bits(bits), share, 1 / (1 - share), 0.0)
        values[i] *= factor
        slopes[i] *= factor
    random_bits[0] = bits
