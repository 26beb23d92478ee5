"""The one thing to try next: the simplest of the trials that did about as well as any."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.evidence import SuccessRate
from separatrix.diagnosis.trial import Changes, Estimate, Trial, chosen_rows
from separatrix.training.plan import Plan


@dataclass(frozen=True, eq=False)
class NextStep:
    """`score` is on rows that had no part in the choice. `successes` is for a whole truth table."""

    changes: Changes
    plan: Plan
    score: Estimate | None = None
    successes: SuccessRate | None = None


def _simplest_first(trials: Sequence[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda t: (t.plan.architecture.parameters, len(t.changes)))


def best_on_held_out(trials: Sequence[Trial], slack: float) -> NextStep:
    """A trial with more weights, or more changes, has to be better by `slack` to be chosen."""
    ordered = _simplest_first(trials)

    def choose(scores: Array) -> int:
        return int(np.argmax(scores >= scores.max() - slack))

    rows = [trial.expected_rows for trial in ordered]
    trial = ordered[choose(np.mean(rows, axis=1))]
    return NextStep(trial.changes, trial.plan, Estimate.of(chosen_rows(rows, choose)))


def surest(trials: Sequence[Trial]) -> Trial:
    """On a whole table: the trial whose seeds most often get every row."""
    fewest_changes = sorted(_simplest_first(trials), key=lambda t: len(t.changes))
    return max(fewest_changes, key=lambda t: (t.share_reaching(1), t.seed_scores.mean()))
