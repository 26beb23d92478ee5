"""Could another program's floats change an exact network's labels?"""

import numpy as np

from separatrix.checks.float_bounds import FloatNetwork
from separatrix.checks.goals import deciding_network, label_goal
from separatrix.core.arrays import Array
from separatrix.core.exact import ExactMatrix
from separatrix.core.network import Network, choose_labels

_BLOCK_CELLS = 2**16


def first_row_at_risk(
    network: Network, rows: Array, epsilon: float, by_largest: bool
) -> int | None:
    """The first row of whole numbers whose labels may differ, in any order of summation."""
    network = deciding_network(network, by_largest)
    floats = FloatNetwork(network, runs_at=epsilon)
    size = max(16, _BLOCK_CELLS // max(network.architecture.widths))
    for start in range(0, len(rows), size):
        block = rows[start : start + size].astype(float)
        with np.errstate(all="ignore"):
            values = floats(ExactMatrix(block))
            labels = choose_labels(values.middle if by_largest else values.middle[..., None])
            goal, _ = label_goal(network, labels)
            settled, _ = goal.judge(*values.ends(), np.arange(len(block)))
        if not settled.all():
            return start + int(settled.argmin())
    return None
