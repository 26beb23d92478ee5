"""The experiments behind the third answer: a test file, baselines, and a learning curve."""

from dataclasses import replace

import numpy as np

from separatrix.core.arrays import Array
from separatrix.core.dataset import Column, Dataset
from separatrix.diagnosis.data_checks import class_recalls
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.result import CurvePoint, Generalization
from separatrix.diagnosis.searches import linear_baseline
from separatrix.diagnosis.trial import Changes, Estimate, Runs, Trial
from separatrix.diagnosis.verdict import Judge
from separatrix.training.fit import EncodedSplit, fit, row_scores
from separatrix.training.splits import Split, deal

_CURVE_PARTS = (4, 2)


def joined(data: Dataset, test: Dataset) -> tuple[Dataset, Split]:
    """Both files as one table, with the test file's rows held out."""

    def join(a: Column, b: Column) -> Column:
        return Column(a.name, np.r_[a.values, b.values], b.categories)

    both = replace(
        data,
        inputs=tuple(map(join, data.inputs, test.inputs)),
        target=join(data.target, test.target),
        row_numbers=np.r_[data.row_numbers, test.row_numbers],
        block=None,
    )
    return both, Split(np.arange(data.rows), np.arange(data.rows, both.rows))


def trial_on_file(lab: Lab, test: Dataset, changes: Changes) -> Trial:
    """Train on every row, and score on the test file."""
    plan = lab.plan_with(changes)
    both, split = joined(lab.data, test)
    seeds = lab.seeds_within(plan, len(lab.splits) * lab.allowance, 8)
    lab.budget.spend(seeds * lab.cost(plan, split))
    trained = fit(EncodedSplit(both, plan, split, lab.first_seed), plan, lab.seed_range(seeds))
    encoded = trained.encoded
    train = row_scores(lab.data, trained.answers(encoded.examples(split.train)), split.train)
    rows = row_scores(test, trained.answers(encoded.test), np.arange(test.rows))
    return Trial(changes, plan, (Runs(train.mean(axis=1), rows),))


def learning_curve(lab: Lab, user: Trial, essential: bool) -> list[tuple[int, Trial]]:
    """The user's plan on a quarter and on half of the training rows, with as many updates."""
    points = []
    for parts in _CURVE_PARTS:
        splits = [
            Split(split.train[deal(lab.data, split.train, parts, lab.first_seed) == 0], split.test)
            for split in lab.splits
        ]
        recipe, rows = user.plan.recipe, len(splits[0].train)
        batches = [-(-n // recipe.batch_size) for n in (len(lab.splits[0].train), rows)]
        stretch = 1 if recipe.optimizer == "lbfgs" else batches[0] / batches[1]
        changes = {"epochs": round(recipe.epochs * stretch)}
        trials = lab.trials(
            [changes],
            "a learning curve",
            splits=splits,
            seeds=user.seed_scores.shape[1],
            essential=essential,
        )
        points += [(rows, trial) for trial in trials]
    return [*points, (len(lab.splits[0].train), user)] if points else []


def _majority_score(data: Dataset, scored: Dataset, rows: Array) -> float:
    values = data.target.values
    guess = np.bincount(values).argmax() if data.labels else values.mean(dtype=float)
    return float(row_scores(scored, np.full(len(rows), guess), rows).mean())


def describe_generalization(lab: Lab, judge: Judge, test: Dataset | None) -> Generalization | None:
    if judge.held_out is None:
        return None
    train_score, estimate = judge.held_out
    user, file_test = judge.user, judge.evidence.file_test
    rows = np.concatenate([split.test for split in lab.splits])
    if test and file_test:
        scored, rows, scores = test, np.arange(test.rows), file_test.rows
        linear = trial_on_file(lab, test, linear_baseline(lab))
        method = f"{test.rows:,} rows of {test.name}"
    else:
        scored, scores = lab.data, user.typical_rows
        linear = lab.trials([linear_baseline(lab)], "the linear baseline", always=True)[0]
        folds = len(lab.splits)
        method = f"{folds}-fold cross-validation" if folds > 1 else f"{len(rows):,} held-out rows"
    overfits = judge.decision.verdict in ("generalization", "undecided")
    curve = learning_curve(lab, user, overfits) if user.holds_out else []
    rise = Estimate.of(user.typical_rows - curve[-2][1].typical_rows) if curve else None
    low, high = estimate.interval
    return Generalization(
        train_score,
        estimate.value,
        (max(low, 0.0) if scored.labels else low, min(high, 1.0)),
        method,
        _majority_score(lab.data, scored, rows),
        linear.test_score,
        class_recalls(scored, rows, scores) if scored.labels else {},
        tuple(CurvePoint(count, trial.train_score, trial.test_score) for count, trial in curve),
        rise.value > max(judge.matter / 2, rise.error) if rise else None,
    )
