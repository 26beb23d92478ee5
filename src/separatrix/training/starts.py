"""Starting weights. A seed's start depends on nothing but the seed and the architecture."""

import math
from itertools import pairwise

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Architecture
from separatrix.training.kernels.randomness import WEIGHT_STREAM, random_bits


def _limits(init: str, inputs: int, units: int, sigmoid: bool) -> tuple[float, float]:
    """Weights and biases are uniform within plus or minus these."""
    match init:
        case "glorot":
            return math.sqrt(6 / (inputs + units)), 0.0
        case "he":
            return math.sqrt(6 / max(inputs, 1)), 0.0
        case "torch":
            return (1 / math.sqrt(max(inputs, 1)),) * 2
        case "scikit-learn":
            return (math.sqrt((2 if sigmoid else 6) / (inputs + units)),) * 2
    return 0.0, 0.0


def starting_parameters(architecture: Architecture, init: str, seeds: Array) -> Array:
    """(seeds, parameters): layer after layer, each as [input][unit] and then its biases."""
    sigmoid = architecture.activations[:-1][:1] == ("sigmoid",)
    limits: list[float] = []
    counts: list[int] = []
    for inputs, units in pairwise(architecture.widths):
        limits += _limits(init, inputs, units, sigmoid)
        counts += [inputs * units, units]
    keys = random_bits(seeds.astype(np.uint64), np.full(1, WEIGHT_STREAM))
    counters = np.arange((architecture.parameters + 1) // 2, dtype=np.uint64)
    draws = random_bits(keys[:, None], counters).view(np.int32)[:, : architecture.parameters]
    parameters: Array = draws * np.repeat(np.array(limits) * 2.0**-31, counts)
    return parameters
