"""What remains of many seeds after training, in arrays that travel between machines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset
from separatrix.training.fit import EncodedSplit, fit
from separatrix.training.plan import Plan
from separatrix.training.success import succeeded


@dataclass(frozen=True, eq=False)
class TrainedSeeds:
    """`parameters` is (seeds, parameters), `losses` (seeds, epochs), and the others (seeds,)."""

    parameters: Array
    losses: Array
    scores: Array
    diverged: Array

    @classmethod
    def joined(cls, parts: Sequence["TrainedSeeds"]) -> "TrainedSeeds":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def train_some_seeds(encoded: EncodedSplit, plan: Plan, seeds: range) -> TrainedSeeds:
    done = fit(encoded, plan, np.arange(seeds.start, seeds.stop))  # type: ignore[arg-type]
    trainer = done.trainer
    return TrainedSeeds(
        trainer.parameters(), done.history.loss, done.train_scores, trainer.diverged
    )


def successes_among(scores: Array, diverged: Array, best: float, data: Dataset) -> Array:
    """A seed that diverged is no success, even where no seed did better."""
    return np.asarray(succeeded(scores, best, data) & ~diverged)
