"""The part of a truth table that decides its width."""

from dataclasses import replace

import numpy as np

from separatrix.checks.width import as_cube
from separatrix.core.arrays import Array
from separatrix.core.truth_table import DONT_CARE, TruthTable


def essential_part(table: TruthTable) -> tuple[TruthTable, Array]:
    """The table without idle rows and inputs, and the positions of the inputs that are left.

    An input is idle if both halves of the table are the same, don't-cares included. Merging halves
    that are merely compatible could raise the least width, and so make a bound false.
    """
    used = np.ones(table.inputs.shape[1], bool)
    if (cube := as_cube(table)) is not None:
        used[:] = [not np.array_equal(*np.moveaxis(cube, i, 0)) for i in range(len(used))]
        used[:1] |= not used.any()
    rows = (table.outputs != DONT_CARE).any(axis=1) & ~table.inputs[:, ~used].any(axis=1)
    kept = np.flatnonzero(used)
    if rows.all() and used.all():
        return table, kept
    names = tuple(table.input_names[i] for i in kept)
    inputs, outputs = table.inputs[rows][:, kept], table.outputs[rows]
    return replace(table, input_names=names, inputs=inputs, outputs=outputs), kept
