"""The values that Python and the kernels share."""

from typing import Any, NamedTuple

import numpy as np


def _record(integers: str, reals: str = "") -> np.dtype[Any]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in reals.split()]
    return np.dtype(fields)


# `values_at` counts units: a layer's inputs start there, then the constant 1, then its own units.
LAYER = _record("inputs units activation method gemm weights_at values_at fused", "leak")

# `steady` says that nothing changes between epochs, and no seed stops early.
SETTINGS = _record(
    "seeds_per_block plane_vectors chunk_slots value_vectors batch_size shuffle loss scoring "
    "optimizer nesterov "
    "epsilon_after_correction any_penalty l2_per_row l2_decoupled patience slow_down steady",
    "dropout loss_scale momentum square_decay epsilon l1 lr_power tolerance",
)

# One for each seed. The seeds of a block step together, so the first one holds the two powers.
RUN = _record(
    "seed status epochs stalled_epochs rows_seen has_kept",
    "lr l2 best_loss momentum_power square_power loss error",
)

# ABSENT marks the lanes of a block that no seed fills.
RUNNING, CONVERGED, DIVERGED, ABSENT = range(4)

KNOBS = 6

# What the history holds for each epoch.
TRAINING_LOSS, VALIDATION_LOSS, VALIDATION_ERROR = range(3)


class Rows(NamedTuple):
    """Pointers to the examples. The flags say whether `targets` and `scaling` hold anything."""

    inputs: Any
    targets: Any
    scaling: Any
    count_: int
    has_targets: bool
    has_scaling: bool


class Workspace(NamedTuple):
    """One thread's scratch memory. `values`, `slopes` and `targets` are [unit][slot] vectors."""

    values: Any
    slopes: Any
    targets: Any
    # KNOBS vectors: the rate, l2 and random bits of each lane, and the sums over a pass.
    knobs: Any
    # [position][seed] rows of this epoch, and [slot][lane] rows of this chunk.
    order: Any
    picks: Any
    stop: Any
