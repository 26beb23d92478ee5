"""What one experiment showed, and how two experiments compare."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Dataset
from separatrix.training.fit import Fit, row_scores
from separatrix.training.plan import Plan

# Training flags that replace the user's own.
Changes: TypeAlias = Mapping[str, Any]

# In comparisons, no run counts as worse than this R2, so that one overflow cannot swamp the rest.
FLOOR = -1.0
_CHOICE_PARTS = 10


@dataclass(frozen=True, eq=False)
class Runs:
    """Seeds on one split: `train` scores (seeds,), and held-out `rows` scores (seeds, rows).

    floor    FLOOR, or less where an outlier is held out and the mean would score below 0 too
    outputs  if kept: the first seed's, on the held-out rows (rows, outputs)
    """

    train: Array
    rows: Array
    floor: float = FLOOR
    outputs: Array | None = None

    @classmethod
    def of(cls, trained: Fit, scored: Dataset, rows: Array, keep_outputs: bool) -> "Runs":
        """`rows` of `scored` are those that the fit held out."""
        outputs = trained.outputs(trained.encoded.test)
        scores = row_scores(scored, trained.answers(outputs), rows)
        if scored.labels:
            return cls(
                trained.train_scores, scores, outputs=outputs[0].copy() if keep_outputs else None
            )
        mean = scored.target.values.mean(dtype=float)
        error_of_mean = 1 - float(row_scores(scored, np.full(len(rows), mean), rows).mean())
        return cls(trained.train_scores, scores, 1 - (1 - FLOOR) * max(error_of_mean, 1))

    @cached_property
    def test(self) -> Array:
        return np.asarray(self.rows.mean(axis=1, dtype=float))

    def mean_rows(self, ranks: slice) -> Array:
        """The mean over some seeds, which are ranked by their training score alone."""
        floored = np.where(self.test[:, None] < self.floor, self.floor, self.rows)
        return np.asarray(floored[np.argsort(self.train, kind="stable")[ranks]].mean(axis=0))


@dataclass(frozen=True, eq=False)
class Trial:
    """The user's plan with some changes, on one or more splits."""

    changes: Changes
    plan: Plan
    splits: tuple[Runs, ...]

    @property
    def holds_out(self) -> bool:
        return self.splits[0].rows.size > 0

    @cached_property
    def seed_scores(self) -> Array:
        """Training scores (splits, seeds)."""
        return np.array([runs.train for runs in self.splits])

    @cached_property
    def train_score(self) -> float:
        """Of the median seed."""
        return float(np.median(self.seed_scores, axis=1).mean())

    @cached_property
    def best_train_score(self) -> float:
        return float(self.seed_scores.max(axis=1).mean())

    @cached_property
    def test_score(self) -> float:
        """Of the median seed. Where no rows are held out, it is the training score."""
        if not self.holds_out:
            return self.train_score
        sizes = [runs.rows.shape[1] for runs in self.splits]
        return float(np.average([np.median(runs.test) for runs in self.splits], weights=sizes))

    def share_reaching(self, goal: float) -> float:
        return float((self.seed_scores >= goal - 1e-9).mean())

    def _rows(self, ranks: slice) -> Array:
        if not self.holds_out:
            return np.array([np.fmax(np.sort(self.seed_scores[0])[ranks], FLOOR).mean()])
        return np.concatenate([runs.mean_rows(ranks) for runs in self.splits])

    @cached_property
    def expected_rows(self) -> Array:
        """Each held-out row's score, over all seeds. With none held out, one training score."""
        return self._rows(slice(None))

    @cached_property
    def typical_rows(self) -> Array:
        """The same, over the middle half of the seeds."""
        seeds = self.seed_scores.shape[1]
        return self._rows(slice(seeds // 4, seeds - seeds // 4))

    @cached_property
    def best_rows(self) -> Array:
        """The same, for the seed that trained best."""
        return self._rows(slice(-1, None))


@dataclass(frozen=True)
class Estimate:
    """A mean over held-out rows, and its standard error."""

    value: float
    error: float = 0.0

    @classmethod
    def of(cls, rows: Array) -> "Estimate":
        return cls(
            float(rows.mean(dtype=float)), float(rows.std(dtype=float)) / math.sqrt(len(rows))
        )

    @property
    def interval(self) -> tuple[float, float]:
        """About 95%."""
        return self.value - 2 * self.error, self.value + 2 * self.error


def chosen_rows(
    candidates: Sequence[Array],
    choose: Callable[[Array], Any] = np.argmax,
    reported: Sequence[Array] | None = None,
) -> Array:
    """Each row's score under the candidate that the other rows choose, from their mean scores.

    The best of several scores flatters itself. These do not, as no row helps to choose its own.
    `reported` are other scores of the same candidates, to give in place of those that choose.
    """
    scores = np.array(candidates, float)
    given = scores if reported is None else np.array(reported, float)
    count = scores.shape[1]
    if count < _CHOICE_PARTS:
        return np.asarray(given[choose(scores.mean(axis=1))])
    rows, totals = np.empty(count), scores.sum(axis=1)
    for part in range(_CHOICE_PARTS):
        own = slice(part, None, _CHOICE_PARTS)
        others = (totals - scores[:, own].sum(axis=1)) / (count - len(rows[own]))
        rows[own] = given[choose(others), own]
    return rows
