"""A dense layer's three products. Only these, and the loading of rows, know the layout.

Weights are [input][unit], and the last input is the constant 1, whose weights are the biases.
With seeds in the lanes each weight is a vector; with rows in the lanes it is a float.
"""

from typing import Any

from separatrix.training.kernels.activations import LEAKY_RELU, rectifier_slope
from separatrix.training.kernels.blas import blas_product
from separatrix.training.kernels.compiler import kernel
from separatrix.training.kernels.pointers import lanes_of, scalars
from separatrix.training.kernels.simd import filled
from separatrix.training.kernels.tiles import add_to, multiply_into, tiled_product

METHODS = SEED_LANES, ROW_LANES, BLAS = range(3)


def _set_or_rectify(builder: Any, tile: Any, rectify: Any, leak: Any, slopes_offset: Any) -> None:
    """A rectifier is so cheap that a pass of its own over memory would double its cost."""
    with builder.if_else(rectify) as (rectified, plain):
        with rectified:
            for place, z in tile:
                slope = rectifier_slope(builder, None, z, leak)
                builder.store(builder.fmul(slope, z), place)
                builder.store(slope, builder.gep(place, [slopes_offset]))
        with plain:
            for place, z in tile:
                builder.store(z, place)


_forward = tiled_product(_set_or_rectify, transpose_left=True, transpose_right=False)
_backward = tiled_product(multiply_into, transpose_left=False, transpose_right=False)
_gradient = tiled_product(add_to, transpose_left=False, transpose_right=True)
_blas_forward = blas_product(add=False, transpose_left=True, transpose_right=False)
_blas_backward = blas_product(add=False, transpose_left=False, transpose_right=False)
_blas_gradient = blas_product(add=True, transpose_left=False, transpose_right=True)


@kernel
def forward(
    layer: Any, weights: Any, inputs: Any, z: Any, slots: int, hidden: bool, slopes_offset: int
) -> Any:
    """z[unit] = sum of weights[input][unit] * inputs[input]. Returns whether it activated z too."""
    units, depth, floats = layer.units, layer.inputs + 1, scalars(weights) + layer.weights_at
    rectify = hidden and layer.activation <= LEAKY_RELU and layer.method != BLAS
    extras = rectify, filled(inputs[0], layer.leak), slopes_offset
    if layer.method == SEED_LANES:
        _forward(z, weights + layer.weights_at, inputs, units, slots, depth, extras)
    elif layer.method == ROW_LANES:
        _forward(z, floats, inputs, units, slots, depth, extras)
    else:
        rows = slots * lanes_of(z)
        _blas_forward(layer.gemm, scalars(z), floats, scalars(inputs), units, rows, depth)
    return rectify


@kernel
def add_gradient(layer: Any, gradient: Any, inputs: Any, deltas: Any, slots: int) -> None:
    """gradient[input][unit] += sum over rows of inputs[input] * deltas[unit]."""
    units, height, floats = layer.units, layer.inputs + 1, scalars(gradient) + layer.weights_at
    if layer.method == SEED_LANES:
        _gradient(gradient + layer.weights_at, inputs, deltas, height, units, slots, ())
    elif layer.method == ROW_LANES:
        _gradient(floats, inputs, deltas, height, units, slots, ())
    else:
        rows = slots * lanes_of(deltas)
        _blas_gradient(layer.gemm, floats, scalars(inputs), scalars(deltas), height, units, rows)


@kernel
def backward(layer: Any, weights: Any, deltas: Any, slopes: Any, spare: Any, slots: int) -> None:
    """slopes[input] *= sum of weights[input][unit] * deltas[unit]. `spare` may be overwritten."""
    units, height, floats = layer.units, layer.inputs, scalars(weights) + layer.weights_at
    if layer.method == SEED_LANES:
        _backward(slopes, weights + layer.weights_at, deltas, height, slots, units, ())
    elif layer.method == ROW_LANES:
        _backward(slopes, floats, deltas, height, slots, units, ())
    else:
        rows = slots * lanes_of(deltas)
        _blas_backward(layer.gemm, scalars(spare), floats, scalars(deltas), height, rows, units)
        for i in range(height * slots):
            slopes[i] *= spare[i]
