"""Running a network on many rows in little memory."""

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Network

_BLOCK_CELLS = 2**20


def outputs_in_blocks(network: Network, inputs: Array) -> Array:
    """`network(inputs)`, holding the hidden values of only some rows at a time."""
    blocks = 1 + len(inputs) * sum(network.architecture.widths) // _BLOCK_CELLS
    return np.concatenate([network(block) for block in np.array_split(inputs, blocks)])
