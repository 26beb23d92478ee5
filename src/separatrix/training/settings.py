"""A recipe, as the record that the kernels read."""

from functools import lru_cache

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.recipe import Recipe
from separatrix.training.examples import Scoring
from separatrix.training.kernels.losses import LOSSES, SCORINGS
from separatrix.training.kernels.optimizers import OPTIMIZERS
from separatrix.training.kernels.records import SETTINGS
from separatrix.training.layout import Layout

_NO_LIMIT = 2**62


@lru_cache(maxsize=64)
def kernel_settings(layout: Layout, recipe: Recipe, scoring: Scoring, any_l2: bool) -> Array:
    settings = np.zeros(1, SETTINGS)
    stopping, whole = recipe.stopping, recipe.optimizer == "lbfgs"
    values = vars(recipe) | {
        "seeds_per_block": layout.seeds_per_block,
        "plane_vectors": layout.plane_vectors,
        "chunk_slots": layout.chunk_slots,
        "value_vectors": layout.value_vectors,
        "batch_size": _NO_LIMIT if whole else min(recipe.batch_size, _NO_LIMIT),
        "dropout": 0.0 if whole else recipe.dropout,
        "loss": LOSSES.index(recipe.loss),
        "scoring": SCORINGS.index(scoring),
        "optimizer": OPTIMIZERS.index(recipe.optimizer),
        "any_penalty": any_l2 or recipe.l1 > 0,
        "patience": min(stopping.patience, _NO_LIMIT) if stopping else _NO_LIMIT,
        "tolerance": stopping.tolerance if stopping else 0.0,
        "slow_down": bool(stopping and stopping.slow_down),
        "steady": not (stopping or recipe.dropout or recipe.lr_power),
    }
    settings[0] = tuple(values[name] for name in SETTINGS.names or ())
    return settings
