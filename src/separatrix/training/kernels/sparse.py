"""The first layer on sparse rows (CSR), which touches only the weights of entries that are there.

Rows are in the lanes, so `z` and `deltas` are [unit][row] floats. `line` holds one row's units.
"""

from typing import Any

from separatrix.training.kernels.compiler import kernel


@kernel
def sparse_forward(
    layer: Any, weights: Any, entries: Any, index: Any, picks: Any, z: Any, line: Any, rows: int
) -> None:
    starts, columns = index
    units = layer.units
    for row in range(rows):
        for unit in range(units):
            line[unit] = weights[layer.inputs * units + unit]
        for entry in range(starts[picks[row]], starts[picks[row] + 1]):
            x, outgoing = entries[entry], weights + columns[entry] * units
            for unit in range(units):
                line[unit] += x * outgoing[unit]
        for unit in range(units):
            z[unit * rows + row] = line[unit]


@kernel
def add_sparse_gradient(
    layer: Any,
    gradient: Any,
    entries: Any,
    index: Any,
    picks: Any,
    deltas: Any,
    line: Any,
    rows: int,
) -> None:
    starts, columns = index
    units = layer.units
    for row in range(rows):
        for unit in range(units):
            line[unit] = deltas[unit * rows + row]
            gradient[layer.inputs * units + unit] += line[unit]
        for entry in range(starts[picks[row]], starts[picks[row] + 1]):
            x, outgoing = entries[entry], gradient + columns[entry] * units
            for unit in range(units):
                outgoing[unit] += x * line[unit]
