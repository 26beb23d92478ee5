"""Runs the experiments of one diagnosis: each only once, on all cores, and within the budget."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from separatrix.core.budget import Budget
from separatrix.core.dataset import Dataset
from separatrix.core.options import TrainingOptions
from separatrix.core.progress import report_progress
from separatrix.core.user_model import UserModel
from separatrix.diagnosis.trial import Changes, Runs, Trial
from separatrix.training.engine import compile_engine, work_of
from separatrix.training.fit import EncodedSplit, Fit, fit, row_scores
from separatrix.training.layout import MAX_PARAMETERS_IN_SEED_LANES
from separatrix.training.plan import Plan, make_plan
from separatrix.training.splits import Split, make_splits
from separatrix.training.threads import run_tasks, thread_count

T = TypeVar("T")

# Roughly what two cores do in a second, in the engine's units of work.
WORK_PER_SECOND = 1.4e10
# The budget is meant for about this many trials on one split each.
_TRIALS = 100
# What could change the verdict may take this many budgets, and this many of the user's own runs.
_OVERDRAFT, _OWN_RUNS = 2, 25
_SEEDS, _SEEDS_ON_WHOLE_TABLES = 8, 128


def _usual_seconds(data: Dataset) -> float:
    return 2.2 if data.rows < 1_000 else 7.0 if data.rows < 4_000 else 16.0


class Lab:
    """`left_out` lists the experiments that the budget did not cover."""

    def __init__(
        self,
        data: Dataset,
        options: TrainingOptions,
        model: UserModel | None,
        seconds: float | None,
    ) -> None:
        self.data, self.options, self.model = data, options, model
        self.plan = make_plan(data, options, model)
        self.first_seed = options.get("seed", 0)
        self.budget = Budget(WORK_PER_SECOND * (seconds or _usual_seconds(data)), seconds)
        self.splits = make_splits(data, self.first_seed)
        self.left_out: list[str] = []
        self._runs: dict[tuple[Plan, Split, int], Runs] = {}
        self._encoded: dict[tuple[object, ...], EncodedSplit] = {}
        self._encoding = threading.Lock()

    @property
    def allowance(self) -> float:
        """The work that one trial may take on one split."""
        return self.budget.work / (_TRIALS if len(self.splits) > 1 else _TRIALS / 4)

    def plan_with(self, changes: Changes) -> Plan:
        return make_plan(self.data, cast(TrainingOptions, {**self.options, **changes}), self.model)

    def needed(self, changes: Changes) -> dict[str, Any]:
        """The changes without those that make no difference."""
        kept, plan = dict(changes), self.plan_with(changes)
        for name in changes:
            fewer = {key: value for key, value in kept.items() if key != name}
            if self.plan_with(fewer) == plan:
                kept = fewer
        return kept

    def cost(self, plan: Plan, split: Split | None = None) -> float:
        """Of one seed."""
        rows, recipe = len((split or self.splits[0]).train), plan.recipe
        passes, batch = (2, rows) if recipe.optimizer == "lbfgs" else (1, recipe.batch_size)
        return (passes * recipe.epochs + 1) * work_of(plan.architecture, rows, batch)

    def fewest_seeds(self, plan: Plan) -> int:
        """Small networks train eight at a time, so fewer would save nothing."""
        return _SEEDS if plan.architecture.parameters <= MAX_PARAMETERS_IN_SEED_LANES else 1

    def seeds_within(self, plan: Plan, work: float, most: int) -> int:
        group = self.fewest_seeds(plan)
        return min(max(int(work / self.cost(plan) / group), 1) * group, most)

    def seeds_for(self, plan: Plan) -> int:
        most = _SEEDS_ON_WHOLE_TABLES if self.data.is_complete else _SEEDS
        return self.seeds_within(plan, self.allowance, most)

    def affords(self, work: float, purpose: str, essential: bool = False) -> bool:
        """Essential work may overdraw the budget, unless the user set a time and it is up."""
        budget = self.budget
        if budget.interrupted:
            enough = False
        elif budget.seconds is None:
            overdrawn = _OVERDRAFT * budget.work + _OWN_RUNS * self.cost(self.plan)
            enough = budget.spent + work <= (overdrawn if essential else budget.work)
        else:
            enough = budget.used + (0 if essential else work / budget.work) < 1
        if not enough and purpose not in self.left_out:
            self.left_out.append(purpose)
        return enough

    def encoded(self, plan: Plan, split: Split) -> EncodedSplit:
        key = split, *EncodedSplit.key(plan)
        with self._encoding:
            if key not in self._encoded:
                self._encoded[key] = EncodedSplit(self.data, plan, split, self.first_seed)
            return self._encoded[key]

    def fit(self, plan: Plan, split: Split, seeds: int) -> Fit:
        self.budget.spend(seeds * self.cost(plan, split))
        return fit(self.encoded(plan, split), plan, self.seed_range(seeds))

    def seed_range(self, count: int) -> range:
        return range(self.first_seed, self.first_seed + count)

    def run_all(self, jobs: Sequence[Callable[[], T]], purpose: str) -> list[T]:
        report_progress(f"Trying {purpose}")
        compile_engine(np.dtype(np.float32))
        if len(jobs) < thread_count():  # The engine then shares out each job's seeds.
            return [job() for job in jobs]
        return run_tasks(jobs, lambda done: f"Trying {purpose}: {done} of {len(jobs)} runs done")

    def run_optional(self, jobs: Sequence[Callable[[], T]], purpose: str) -> list[T]:
        """Ctrl-C ends these jobs and all later ones, and the diagnosis goes on with what it has."""
        try:
            return self.run_all(jobs, purpose)
        except KeyboardInterrupt:
            self.budget.interrupt()
            self.affords(0, purpose)
            return []

    def record(self, plan: Plan, split: Split, trained: Fit, seeds: int) -> None:
        """Keep the scores of a fit's first seeds, for every trial that asks for the same runs."""
        if seeds < len(trained.trainer.seeds):
            trained = replace(trained, trainer=trained.trainer.first(seeds))
        rows = np.empty((seeds, 0))
        if len(split.test):
            rows = row_scores(self.data, trained.answers(trained.encoded.test), split.test)
        self._runs[plan, split, seeds] = Runs(trained.train_scores, rows)

    def _run(self, plan: Plan, split: Split, seeds: int) -> None:
        trained = fit(self.encoded(plan, split), plan, self.seed_range(seeds))
        self.record(plan, split, trained, seeds)

    def trials(
        self,
        candidates: Sequence[Changes],
        purpose: str,
        *,
        splits: Sequence[Split] | None = None,
        seeds: int | None = None,
        essential: bool = False,
        always: bool = False,
    ) -> list[Trial]:
        """As many of the candidates as the budget covers, on all splits unless others are given."""
        splits = splits or self.splits
        accepted: dict[Plan, tuple[Changes, int]] = {}
        jobs: dict[tuple[Plan, Split, int], float] = {}
        for changes in candidates:
            plan = self.plan_with(changes)
            count = seeds or self.seeds_for(plan)
            keys = [(plan, split, count) for split in splits]
            new = {key: count * self.cost(plan, key[1]) for key in keys if key not in self._runs}
            if always or not new or self.affords(sum((jobs | new).values()), purpose, essential):
                accepted.setdefault(plan, (self.needed(changes), count))
                jobs |= new
        self.budget.spend(sum(jobs.values()))
        longest_first = sorted(jobs, key=lambda key: -jobs[key])
        run = self.run_all if always else self.run_optional
        run([partial(self._run, *key) for key in longest_first], purpose)
        return [
            Trial(changes, plan, tuple(self._runs[plan, split, count] for split in splits))
            for plan, (changes, count) in accepted.items()
            if all((plan, split, count) in self._runs for split in splits)
        ]

    def probes(
        self, candidates: Sequence[Changes], purpose: str, most_seeds: int = 0
    ) -> list[Trial]:
        """Essential trials on the first split alone, for choices that rest on training scores."""
        plan = self.plan_with(candidates[0])
        seeds = max(self.seeds_for(plan), self.seeds_within(plan, 4 * self.allowance, most_seeds))
        return self.trials(candidates, purpose, splits=self.splits[:1], seeds=seeds, essential=True)
