"""When a difference in score matters, and so when a seed counts as a success."""

import math

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset

# Two points of accuracy or R2.
POINTS_THAT_MATTER = 0.02
RELIABLE_SHARE = 0.9


def majority_share(data: Dataset) -> float:
    """The score of always giving the commonest class, or the mean."""
    return float(np.bincount(data.target.values).max() / data.rows) if data.labels else 0.0


def point_scale(data: Dataset) -> float:
    """1, or less where one class is so common that few points are at stake."""
    return min(1.0, 5 * (1 - majority_share(data)))


def success_tolerance(best: float, data: Dataset) -> float:
    """Two points, or twice the sampling error of the best score. None on a whole table."""
    if data.is_complete:
        return 0.0
    missed = min(max(1 - best, 0.0), 1.0)
    variance = missed * (1 - missed) if data.labels else 2 * missed**2
    return max(POINTS_THAT_MATTER * point_scale(data), 2 * math.sqrt(variance / data.rows))


def success_goal(best: float, data: Dataset) -> float:
    """Every row of a whole truth table, or else close to `best`, the architecture's best run."""
    return 1.0 if data.is_complete else best - success_tolerance(best, data) - 1e-9


def succeeded(train_scores: Array, best: float, data: Dataset) -> Array:
    return np.asarray(train_scores >= success_goal(best, data))
