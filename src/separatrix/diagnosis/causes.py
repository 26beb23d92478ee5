"""Why training falls short: a small set of changes that closes the gap, each of them needed."""

from collections.abc import Sequence
from dataclasses import dataclass

from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.remedies import SUSPECT, Remedy, applied
from separatrix.diagnosis.trial import Changes, Trial

_PURPOSE = "one change at a time"
# Seven seeds of eight.
_NEARLY_ALL_SEEDS = 0.87
# Where failures are rare it takes more seeds to see them, and this share of them to succeed.
SEEDS_FOR_RARE_FAILURES, RARELY_FAILS = 32, 0.95


@dataclass(frozen=True, eq=False)
class Cause:
    """The cure closes the gap with these `changes`, and without them it does not."""

    name: str
    changes: Changes
    with_it: Trial
    without_it: Trial
    goal: float


class _Search:
    def __init__(self, lab: Lab, goal: float, mostly_works: bool) -> None:
        self.lab, self.goal = lab, goal
        # Where most seeds succeed already, a few lucky ones must not pass for a cure.
        self.share = RARELY_FAILS if lab.data.is_complete or mostly_works else _NEARLY_ALL_SEEDS
        self.most_seeds = SEEDS_FOR_RARE_FAILURES if mostly_works else 0

    def closes(self, trial: Trial | None) -> bool:
        return trial is not None and trial.share_reaching(self.goal) >= self.share

    def attempt(self, remedies: Sequence[Remedy]) -> Trial | None:
        """The best trial of these remedies. Rates are tried two at a time, until one will do."""
        candidates = applied(self.lab, remedies)
        if self.lab.data.is_complete:  # Most truth tables need far less than the usual run.
            candidates = applied(self.lab, remedies, length=0.2) + candidates
        trials: list[Trial] = []
        for start in range(0, len(candidates), 2):
            trials += self.lab.probes(
                candidates[start : start + 2], _PURPOSE, most_seeds=self.most_seeds
            )
            if any(map(self.closes, trials)):
                break
        return max(trials, key=lambda t: (self.closes(t), t.seed_scores.mean()), default=None)

    def first_that_closes(self, remedies: list[Remedy]) -> list[Remedy] | None:
        """The obvious suspects often suffice, which spares most of the trials."""
        suspects = [remedy for remedy in remedies if remedy.suspicion >= SUSPECT]
        groups = [suspects[-1:], suspects, [r for r in remedies if r.suspicion > -1], remedies]
        return next((group for group in groups if group and self.closes(self.attempt(group))), None)

    def without_needless(self, remedies: list[Remedy]) -> list[Remedy]:
        """Undo changes, the least suspect first, for as long as the gap stays closed."""
        kept = remedies
        for remedy in remedies:
            others = [other for other in kept if other is not remedy]
            if others and self.closes(self.attempt(others)):
                kept = others
        return kept if len(kept) == len(remedies) else self.without_needless(kept)


def find_causes(
    lab: Lab, remedies: Sequence[Remedy], goal: float, mostly_works: bool
) -> tuple[Cause, ...]:
    """The most suspect first. Empty if no change brings most seeds to the training score `goal`."""
    search = _Search(lab, goal, mostly_works)
    enough = search.first_that_closes(sorted(remedies, key=lambda remedy: remedy.suspicion))
    if enough is None:
        return ()
    needed = search.without_needless(enough)
    cure = search.attempt(needed)
    causes = []
    for remedy in reversed(needed):
        undone = search.attempt([other for other in needed if other is not remedy])
        if cure is None or undone is None:
            continue
        name = remedy.cause
        if remedy.name == "lr":
            name += " too high" if cure.plan.recipe.lr < lab.plan.recipe.lr else " too low"
        keys = (*remedy.changes, remedy.name, "lr" if remedy.name == "optimizer" else "")
        changes = {key: value for key, value in cure.changes.items() if key in keys}
        causes.append(Cause(name, changes, cure, undone, goal))
    return tuple(causes)
