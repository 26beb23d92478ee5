"""Could another program's floats change an exact network's labels?"""

import numpy as np

from separatrix.checks.float_bounds import FloatNetwork
from separatrix.checks.goals import deciding_network, label_goal
from separatrix.core.arrays import Array
from separatrix.core.blockwise import row_blocks
from separatrix.core.exact import ExactMatrix
from separatrix.core.network import Network, choose_labels


def first_row_at_risk(
    network: Network, rows: Array, epsilon: float, by_largest: bool
) -> int | None:
    """The first row of whole numbers whose labels may differ, in any order of summation."""
    network = deciding_network(network, by_largest)
    floats = FloatNetwork(network, runs_at=epsilon)
    for part in row_blocks(len(rows), max(network.architecture.widths), least_rows=16):
        block = rows[part].astype(float)
        with np.errstate(all="ignore"):
            values = floats(ExactMatrix(block))
            labels = choose_labels(values.middle if by_largest else values.middle[..., None])
            goal, _ = label_goal(network, labels)
            settled, _ = goal.judge(*values.ends(), np.arange(len(block)))
        if not settled.all():
            return int(part.start) + int(settled.argmin())
    return None
