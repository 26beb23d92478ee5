"""Where a network's numbers lie in memory.

A block is what one kernel call trains at once. With seeds in the lanes, it is LANES networks and
a slot is one row; with rows in the lanes, it is one network and a slot is LANES rows.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Architecture, Layer, Network
from separatrix.training.kernels.activations import ACTIVATIONS, RELU
from separatrix.training.kernels.blas import gemm_address
from separatrix.training.kernels.dense import BLAS, ROW_LANES, SEED_LANES
from separatrix.training.kernels.records import KNOBS, LAYER
from separatrix.training.kernels.simd import VECTOR_BYTES

# Past this many parameters, a block of seeds no longer fits the first-level cache.
MAX_PARAMETERS_IN_SEED_LANES = 400
# From this many weights in a layer, BLAS's packing pays for itself.
MIN_WEIGHTS_FOR_BLAS = 50_000
_CHUNK_BYTES = 24_000
_BLAS_CHUNK_ROWS = 512


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@dataclass(frozen=True)
class Layout:
    architecture: Architecture
    dtype: np.dtype[Any]
    seeds_in_lanes: bool

    @cached_property
    def lanes(self) -> int:
        return VECTOR_BYTES // self.dtype.itemsize

    @cached_property
    def seeds_per_block(self) -> int:
        return self.lanes if self.seeds_in_lanes else 1

    @cached_property
    def plane_vectors(self) -> int:
        return -(-self.architecture.parameters * self.seeds_per_block // self.lanes)

    @property
    def plane_size(self) -> int:
        return self.plane_vectors * self.lanes

    @cached_property
    def layers(self) -> Array:
        records = []
        weights_at = values_at = 0
        shapes = pairwise(self.architecture.widths)
        for (inputs, units), name in zip(shapes, self.architecture.activations, strict=True):
            method, gemm = SEED_LANES if self.seeds_in_lanes else ROW_LANES, 0
            if method == ROW_LANES and inputs * units >= MIN_WEIGHTS_FOR_BLAS:
                method, gemm = BLAS, gemm_address(self.dtype)
            activation = ACTIVATIONS.index(name)
            leak = self.architecture.leak if name == "leaky-relu" else 0.0
            records.append(
                (inputs, units, activation, method, gemm, weights_at, values_at, 0, leak)
            )
            weights_at += (inputs + 1) * units
            values_at += inputs + 1
        return np.array(records, LAYER)

    @cached_property
    def fused_layers(self) -> Array:
        """The same, for dense rows and no dropout: the tiles apply the ReLUs between them."""
        layers = self.layers.copy()
        tiled = layers["method"] != BLAS
        layers["fused"][:-1] = (layers["activation"][:-1] == RELU) & tiled[:-1] & tiled[1:]
        return layers

    @cached_property
    def uses_blas(self) -> bool:
        return bool(self.layers["gemm"].any())

    @cached_property
    def chunk_slots(self) -> int:
        """As many as keep a chunk's values and slopes in the first-level cache, within reason."""
        if self.uses_blas:
            return _BLAS_CHUNK_ROWS // self.lanes
        widths = self.architecture.widths
        fitting = _CHUNK_BYTES // (VECTOR_BYTES * (2 * sum(widths) - widths[0]))
        # With rows in the lanes, each chunk ends in a sum over lanes for every weight.
        return max(fitting // 4 * 4, 8 if self.seeds_in_lanes else 32)

    @lru_cache(maxsize=8)  # noqa: B019 (layouts are small, and shared through `layout_for`)
    def penalized(self, biases_too: bool) -> Array:
        """A plane that is 1 where weight decay applies."""
        mask = aligned_zeros((self.plane_size,), self.dtype)
        for inputs, units, at in self.layers[["inputs", "units", "weights_at"]].tolist():
            end = at + (inputs + biases_too) * units
            mask[at * self.seeds_per_block : end * self.seeds_per_block] = 1
        return mask

    def by_seed(self, planes: Array) -> Array:
        """A view (blocks, seeds, parameters) of one plane of each block."""
        count, seeds = self.architecture.parameters, self.seeds_per_block
        return planes[:, : count * seeds].reshape(len(planes), count, seeds).transpose(0, 2, 1)

    @cached_property
    def value_vectors(self) -> int:
        """Of a chunk's values. Its slopes follow, at a distance that keeps them apart in cache."""
        widths = self.architecture.widths
        return (sum(widths) + len(widths)) * self.chunk_slots | 1

    def scratch(self, shuffled_rows: int) -> tuple[Array, ...]:
        """The arrays behind a Workspace, apart from its stop flag."""
        slots, units = self.chunk_slots, self.value_vectors
        targets = (self.architecture.widths[-1] + 1) * slots
        sizes = [self.lanes * at for at in accumulate((0, units, units, targets, KNOBS))]
        floats = aligned_zeros((sizes[-1],), self.dtype)
        return (
            *(floats[start:end] for start, end in pairwise(sizes)),
            np.zeros(shuffled_rows * self.seeds_per_block, np.int32),
            np.zeros(slots * self.lanes, np.int32),
        )


layout_for = lru_cache(maxsize=64)(Layout)


def network_from(architecture: Architecture, parameters: Array) -> Network:
    """The network whose weights are views of these flat parameters."""
    layers, start = [], 0
    shapes = pairwise(architecture.widths)
    for (inputs, units), activation in zip(shapes, architecture.activations, strict=True):
        matrix = parameters[start : start + (inputs + 1) * units].reshape(inputs + 1, units)
        layers.append(Layer(matrix[:-1].T, matrix[-1], activation))
        start += matrix.size
    return Network(tuple(layers), architecture.leak)


def parameters_of(network: Network) -> Array:
    parts = [part for layer in network.layers for part in (layer.weights.T.ravel(), layer.biases)]
    return np.concatenate(parts)
