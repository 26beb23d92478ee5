"""The verdict, as a pure function of the evidence: it names the gap that costs the most."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from separatrix.core.dataset import Dataset
from separatrix.core.evidence import Basis, SuccessRate
from separatrix.diagnosis.as_given import AsGiven
from separatrix.diagnosis.represent import Representation
from separatrix.diagnosis.trial import FLOOR, Estimate, Trial, chosen_rows
from separatrix.training.success import (
    POINTS_THAT_MATTER,
    RELIABLE_SHARE,
    majority_share,
    point_scale,
    success_goal,
    success_tolerance,
)

Verdict: TypeAlias = Literal["fits", "capacity", "optimization", "generalization", "undecided"]
Reason: TypeAlias = Literal[
    "no-gap", "cannot-represent", "larger-is-better", "recipe", "unreliable", "as-it-stands",
    "overfit", "overlap", "budget", "nothing-learned", "nothing-fits",
]  # fmt: skip

# Multiples of the points that matter.
_CLEARLY_WORSE, _TOO_LARGE_TO_IGNORE, _FAR_BETTER = 3.5, 2.5, 5
# A cure has closed a gap when it has won back this much of it.
_CLOSED = 0.85
_NOTHING = Estimate(0.0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the experiments showed.

    recipes   the same architecture, or a shallower one, trained otherwise
    larger    larger networks, and those with other activations
    searched  whether the budget covered both of these searches, or they were not needed
    """

    data: Dataset
    represent: Representation
    given: AsGiven
    recipes: tuple[Trial, ...] = ()
    larger: tuple[Trial, ...] = ()
    searched: bool = True

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.given.trial, *self.recipes, *self.larger


@dataclass(frozen=True, eq=False)
class Gap:
    """`cost` is in points of held-out score. `better` is the trial that shows the gap."""

    verdict: Verdict
    reason: Reason
    cost: Estimate = _NOTHING
    better: Trial | None = None
    basis: Basis = "experiment"


class Judge:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.data, self.given = evidence, evidence.data, evidence.given
        self.user, self.seed_scores = self.given.trial, self.given.seeds.train_scores
        self.matter = POINTS_THAT_MATTER * point_scale(self.data)
        standing = self.given.standing_score
        self.is_fitted = standing is not None
        self.train_score = self.user.train_score if standing is None else standing

    @property
    def could_train_better(self) -> bool:
        """Whether trying other recipes could change the verdict."""
        if self.data.is_complete:
            return self.decision.verdict != "fits"
        return self.train_score < 1 - self.matter or self.seed_gap is not None

    @property
    def could_fit_more(self) -> bool:
        """Whether trying larger networks could."""
        if self.data.is_complete:
            return self.best_run < 1 and self.evidence.represent.answer != "yes"
        scores = (trial.train_score for trial in self.evidence.recipes)
        return max(self.train_score, self.user.train_score, *scores) < 1 - self.matter

    def is_clear(self, gap: Gap) -> bool:
        return gap.cost.value > self.matter and gap.cost.interval[0] > 0

    def reach(self, trial: Trial, best: float) -> float:
        """The least that counts as doing as well as a run that scores `best` on its training rows.

        What a run gains by learning those rows by heart is not asked of others.
        """
        if self.data.is_complete:
            return 1.0
        memorized = max(trial.train_score, FLOOR) - max(trial.test_score, FLOOR)
        return best - max(success_tolerance(best, self.data), memorized)

    @cached_property
    def best_run(self) -> float:
        """The training score of this architecture's best run."""
        others = (trial.best_train_score for trial in self.evidence.recipes)
        return max(float(self.seed_scores.max()), self.train_score, *others)

    @cached_property
    def _tenth_percentile(self) -> float:
        return float(np.quantile(self.seed_scores, 1 - RELIABLE_SHARE, method="lower"))

    @cached_property
    def own_goal(self) -> float:
        """The training score from which a seed counts as doing as well as the best of its recipe.

        It is eased only where the seeds that miss it lose nothing on held-out rows.
        """
        scores, best = self.seed_scores, float(self.seed_scores.max())
        goal = success_goal(best, self.data)
        if not self.user.holds_out or (scores >= goal).mean() >= RELIABLE_SHARE:
            return goal
        goal, held_out = self.reach(self.user, best), self.given.seeds.test_scores
        near, tenth = scores >= goal, self._tenth_percentile
        # The worst tenth fail in any case, so it is the worst of the others that would be let off.
        pardoned = (scores >= tenth) & (scores <= np.quantile(scores, 0.15, method="higher"))
        lost = held_out[near].mean() - np.fmax(held_out[pardoned], FLOOR).mean()
        harmless = lost <= success_tolerance(float(held_out[near].mean()), self.data)
        return min(goal, tenth) if harmless and best - tenth < _FAR_BETTER * self.matter else goal

    @cached_property
    def success_goal(self) -> float:
        """The same, against the best of any recipe that does clearly better."""
        gap = self.recipe_gap
        if self.data.is_complete or not (gap and gap.better and self.is_clear(gap)):
            return self.own_goal
        halfway = (max(self.train_score, 0) + gap.better.train_score) / 2
        return max(self.own_goal, self.reach(gap.better, gap.better.best_train_score), halfway)

    @cached_property
    def cure_goal(self) -> float:
        """The training score from which a change counts as having closed the gap."""
        better = self.decision.better
        if self.data.is_complete:
            return self.success_goal
        if better is None:  # The gap lies between the unlucky seeds and the others.
            unlucky = min(max(self._tenth_percentile, FLOOR), self.success_goal)
            return unlucky + _CLOSED * (self.success_goal - unlucky)
        # Climbing from an overflow to a constant guess is no part of the way to a real fit.
        start = max(self.train_score, 0.0 if better.train_score > 0.2 else FLOOR)
        level = max(self.reach(better, better.train_score), (start + better.train_score) / 2)
        return start + _CLOSED * (level - start)

    @cached_property
    def successes(self) -> SuccessRate:
        scores = self.seed_scores
        return SuccessRate(int((scores >= self.success_goal).sum()), len(scores))

    @cached_property
    def recipe_gap(self) -> Gap | None:
        """How much better another recipe makes this architecture do."""
        own_score, standing = max(self.train_score, FLOOR), self.is_fitted
        rivals = (*self.evidence.recipes, *([self.user] if standing else []))
        better = [trial for trial in rivals if trial.train_score > own_score + self.matter / 2]
        if not better:
            return None
        # A fitted model would do no better on new rows than on those that it was fitted to.
        own_rows = own_score if standing else self.user.typical_rows
        gain = Estimate.of(chosen_rows([trial.typical_rows for trial in better]) - own_rows)
        best = max(better, key=lambda trial: trial.typical_rows.mean())
        reason: Reason = "as-it-stands" if standing else "recipe"
        gap = Gap("optimization", reason, gain, best)
        # Fitting far more of the training rows counts too, unless held-out rows pay for it.
        fullest = max(better, key=lambda trial: trial.train_score)
        fitted = fullest.train_score - own_score
        paid = float(np.mean(own_rows - fullest.typical_rows))
        if not self.is_clear(gap) and fitted > _FAR_BETTER * self.matter and paid < fitted / 4:
            learned = self.learned_something(fullest)
            return Gap("optimization", reason, Estimate(fitted / 2), fullest) if learned else gap
        return gap

    @cached_property
    def seed_gap(self) -> Gap | None:
        """What unlucky seeds cost. A fitted model has had its luck already."""
        scores = self.seed_scores
        reliable = (scores >= self.own_goal).mean() >= RELIABLE_SHARE
        if reliable or self.is_fitted:
            return None
        scores = np.fmax(scores, FLOOR)
        cost = max(float(scores.max() - scores.mean()), 1.01 * self.matter)
        return Gap("optimization", "unreliable", Estimate(cost))

    @cached_property
    def capacity_gap(self) -> Gap | None:
        """How much better another architecture does than the best runs of this one."""
        floor = max(self.best_run, FLOOR) + self.matter / 2
        better = [trial for trial in self.evidence.larger if trial.best_train_score > floor]
        if not better:
            return None
        own = [trial.best_rows for trial in (self.user, *self.evidence.recipes)]
        gain = Estimate.of(chosen_rows([trial.best_rows for trial in better]) - chosen_rows(own))
        best = max(better, key=lambda trial: trial.best_rows.mean())
        fitted = max(trial.best_train_score for trial in better) - max(self.best_run, FLOOR)
        represent = self.evidence.represent
        if represent.answer == "yes":
            return Gap("optimization", "recipe", gain, best)
        reason: Reason = "cannot-represent" if represent.limits_architecture else "larger-is-better"
        basis = represent.basis if represent.limits_architecture else "experiment"
        return Gap("capacity", reason, Estimate(min(gain.value, fitted), gain.error), best, basis)

    @cached_property
    def held_out(self) -> tuple[float, Estimate] | None:
        """The user's training score, and the score on rows that training did not see."""
        if test := self.given.file_test:
            return test.train_score, Estimate(test.test_score, Estimate.of(test.rows).error)
        if not self.user.holds_out:
            return None
        trial = self.user
        if self.is_fitted:  # The retraining that is most like the model.
            rivals = (self.user, *self.evidence.recipes)
            trial = min(rivals, key=lambda t: abs(t.train_score - self.train_score) // self.matter)
        return self.train_score, Estimate(trial.test_score, Estimate.of(trial.typical_rows).error)

    @cached_property
    def overfit_gap(self) -> Gap | None:
        if self.held_out is None:
            return None
        train_score, test = self.held_out
        drop = max(train_score, FLOOR) - max(test.value, FLOOR)
        unlearned = train_score <= majority_share(self.data) + self.matter
        if (
            drop <= _CLEARLY_WORSE * self.matter
            or drop - test.error <= 2 * self.matter
            or unlearned
        ):
            return None
        # Overfit flatters the training score about as much as it harms the held-out score.
        return Gap("generalization", "overfit", Estimate(drop / 2, test.error / 2))

    def learned_something(self, trial: Trial) -> bool:
        above = Estimate.of(trial.typical_rows - majority_share(self.data))
        return above.value > self.matter and above.interval[0] > 0

    def _on_whole_table(self) -> Gap:
        """Nothing is held out, and only a run that gets every row counts."""
        evidence, standing = self.evidence, self.given.standing_score
        if evidence.represent.answer == "no":
            return Gap("capacity", "cannot-represent", basis=evidence.represent.basis)
        if standing == 1 or (standing is None and self.successes.rate >= RELIABLE_SHARE):
            return Gap("fits", "no-gap")
        if evidence.represent.answer == "yes" or self.best_run == 1:
            unlucky: Reason = "unreliable" if self.successes.successes else "recipe"
            return Gap("optimization", unlucky if standing is None else "as-it-stands")
        best = max(evidence.larger, key=lambda trial: trial.best_train_score, default=None)
        if best and best.best_train_score == 1:
            return Gap("capacity", "larger-is-better", better=best)
        gaps = [gap for gap in (self.recipe_gap, self.capacity_gap) if gap and self.is_clear(gap)]
        open_ = Gap("undecided", "nothing-fits" if evidence.searched else "budget")
        return max(gaps, key=lambda gap: gap.cost.value, default=open_)

    @cached_property
    def decision(self) -> Gap:
        if self.data.is_complete:
            return self._on_whole_table()
        if not self.evidence.searched:  # A gap that was never measured may be the largest.
            return Gap("undecided", "budget")
        # Where even the luckiest seed lacks capacity, bad luck is only another sign of that.
        too_small = self.capacity_gap is not None and self.is_clear(self.capacity_gap)
        luck = None if too_small else self.seed_gap
        candidates = (self.recipe_gap, luck, self.capacity_gap, self.overfit_gap)
        gaps = sorted(filter(None, candidates), key=lambda gap: -gap.cost.value)
        if clear := list(filter(self.is_clear, gaps)):
            # Where more of the training rows could be fitted to good effect, overfit must cost
            # twice as much to be the verdict.
            return max(clear, key=lambda gap: gap.cost.value / (1 + (gap.reason == "overfit")))
        if gaps and gaps[0].cost.value > _TOO_LARGE_TO_IGNORE * self.matter:
            return Gap("undecided", "overlap", gaps[0].cost, gaps[0].better)
        if not any(map(self.learned_something, self.evidence.trials)):
            return Gap("undecided", "nothing-learned")
        return Gap("fits", "no-gap")
