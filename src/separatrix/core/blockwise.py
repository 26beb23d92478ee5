"""Work on many rows in little memory."""

from collections.abc import Iterator

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.network import Network

CACHE_CELLS = 2**16
_NETWORK_CELLS = 2**20


def row_blocks(
    rows: int, columns: int, cells: int = CACHE_CELLS, *, least_rows: int = 1
) -> Iterator[slice]:
    """Runs of rows with about `cells` cells each. By default a block stays in the cache."""
    step = max(cells // max(columns, 1), least_rows)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def outputs_in_blocks(network: Network, inputs: Array) -> Array:
    """`network(inputs)`, holding the hidden values of only some rows at a time."""
    blocks = 1 + len(inputs) * sum(network.architecture.widths) // _NETWORK_CELLS
    return np.concatenate([network(block) for block in np.array_split(inputs, blocks)])
