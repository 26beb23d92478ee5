"""The one thing to try next: the simplest of the trials that did about as well as any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.evidence import SuccessRate
from separatrix.diagnosis import searches
from separatrix.diagnosis.causes import RARELY_FAILS, SEEDS_FOR_RARE_FAILURES
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.trial import Changes, Estimate, Trial, chosen_rows
from separatrix.diagnosis.verdict import Judge
from separatrix.training.plan import Plan
from separatrix.training.success import majority_share, success_goal

_MORE_SEEDS = "the next step on more seeds"
_WIDE = 12


@dataclass(frozen=True, eq=False)
class NextStep:
    """`score` is on rows that had no part in the choice. `successes` is for a whole truth table."""

    changes: Changes
    plan: Plan
    score: Estimate | None = None
    successes: SuccessRate | None = None


def _best_on_held_out(judge: Judge, trials: Sequence[Trial]) -> NextStep:
    """A trial that adds more weights, or makes more changes, has to be better by some slack."""
    own_size, slack = judge.user.plan.architecture.parameters, judge.matter / 3

    def effort(trial: Trial) -> tuple[int, int, int]:
        size = trial.plan.architecture.parameters
        return max(size, own_size), len(trial.changes), size

    ordered = sorted(trials, key=effort)

    def choose(scores: Array) -> int:
        return int(np.argmax(scores >= scores.max() - slack))

    rows = [trial.expected_rows for trial in ordered]
    trial = ordered[choose(np.mean(rows, axis=1))]
    # All seeds choose, but the promise is about the typical one, as a diagnosis of it will be.
    promised = chosen_rows(rows, choose, [trial.typical_rows for trial in ordered])
    return NextStep(trial.changes, trial.plan, Estimate.of(promised))


def _surest(trials: Sequence[Trial]) -> Trial:
    """On a whole table: the trial whose seeds most often get every row."""
    fewest_changes = sorted(trials, key=lambda t: (len(t.changes), t.plan.architecture.parameters))
    return max(fewest_changes, key=lambda t: (t.share_reaching(1), t.seed_scores.mean()))


def _step_on_whole_table(lab: Lab, trials: list[Trial]) -> tuple[NextStep | None, list[Trial]]:
    for recipe in ({}, _surest(trials).changes):
        if _surest(trials).share_reaching(1) < 1:
            trials = trials + searches.surer_networks(lab, recipe)
    best = _surest(trials)
    if not best.changes and not lab.model:
        return None, trials
    seeds = lab.many_seeds_for(best.plan)
    more = lab.trials([best.changes], _MORE_SEEDS, seeds=seeds, essential=True)
    scores = (more[0] if more else best).seed_scores
    successes = SuccessRate(int((scores == 1).sum()), scores.size)
    return NextStep(best.changes, best.plan, successes=successes), trials


def _is_reliable(lab: Lab, step: NextStep) -> bool:
    """Narrow layers fail on some seeds, which the few seeds of a trial can miss."""
    if min(step.plan.architecture.hidden, default=_WIDE) >= _WIDE:
        return True
    probes = lab.probes([step.changes], _MORE_SEEDS, most_seeds=SEEDS_FOR_RARE_FAILURES)
    shares = (trial.share_reaching(success_goal(trial.train_score, lab.data)) for trial in probes)
    return next(shares, 0.0) >= RARELY_FAILS


def _step_that_fits_more(lab: Lab, judge: Judge, trials: Sequence[Trial]) -> NextStep | None:
    """A fitted model may only need training afresh, which changes nothing."""
    afresh = judge.decision.reason == "as-it-stands"
    floor = judge.train_score - judge.matter
    candidates = [t for t in trials if t.train_score > floor and (t.changes or afresh)]
    if not candidates:
        return None
    first = _best_on_held_out(judge, candidates)
    # Reliability is worth a little of the score, and no more.
    enough = max(trial.expected_rows.mean() for trial in candidates) - judge.matter / 2
    while any(trial.expected_rows.mean() >= enough for trial in candidates):
        step = _best_on_held_out(judge, candidates)
        if _is_reliable(lab, step):
            return step
        candidates = [trial for trial in candidates if trial.plan != step.plan]
    return first


def _step_that_generalizes(judge: Judge, trials: Sequence[Trial]) -> NextStep | None:
    """It has to beat the user's plan, and a constant guess, by a margin that would show."""
    overfits = judge.decision.verdict == "generalization"
    ceiling = judge.train_score + judge.matter if overfits else np.inf
    candidates = [trial for trial in trials if trial.train_score < ceiling]
    step = _best_on_held_out(judge, candidates or trials)
    to_beat = max(judge.user.typical_rows.mean(), majority_share(judge.data))
    helps = step.score is not None and step.score.value > to_beat + judge.matter / 2
    return step if step.changes and helps else None


def find_next_step(
    lab: Lab, judge: Judge, trials: list[Trial]
) -> tuple[NextStep | None, list[Trial]]:
    """The step, if anything helps, and the trials with those added that it took to find it."""
    verdict = judge.decision.verdict
    if verdict == "fits":
        return None, trials
    if lab.data.is_complete:
        return _step_on_whole_table(lab, trials)
    if verdict in ("capacity", "optimization"):
        step = _step_that_fits_more(lab, judge, trials)
    else:
        trials = trials + (searches.overfit_cures(lab) if judge.user.holds_out else [])
        step = _step_that_generalizes(judge, trials)
    if step and (on_file := lab.trial_on_file(step.changes, "the next step on the test file")):
        step = replace(step, score=Estimate(on_file[0].test_score))
    return step, trials
