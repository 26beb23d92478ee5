"""The user's own network and recipe, run in full whatever the budget."""

from dataclasses import dataclass

import numpy as np

from separatrix.core.arrays import Array
from separatrix.diagnosis.lab import Lab
from separatrix.diagnosis.symptoms import Symptoms, measure_symptoms
from separatrix.diagnosis.trial import Trial
from separatrix.training.fit import Fit, row_scores
from separatrix.training.plan import usual_output, usual_recipe

_PURPOSE = "your own recipe"


@dataclass(frozen=True, eq=False)
class FileTest:
    """Scores after training on every row: on those, on the test file, and on each of its rows."""

    train_score: float
    test_score: float
    rows: Array


@dataclass(frozen=True, eq=False)
class AsGiven:
    """What the user's plan does.

    seeds           many seeds, on the first split
    trial           a few seeds, on every split
    linear_score    of a linear model on the test file, or else on held-out rows, if there are any
    standing_score  of a fitted model, on the given rows
    """

    seeds: Fit
    trial: Trial
    symptoms: Symptoms
    linear_score: float | None
    standing_score: float | None
    file_test: FileTest | None


def run_as_given(lab: Lab) -> AsGiven:
    linear_score = _linear_score(lab)
    seeds = lab.many_seeds(_PURPOSE)
    count = min(lab.seeds_for(lab.plan), len(seeds.trainer.seeds))
    lab.record(lab.plan, lab.splits[0], seeds, count)
    trial = lab.trials([{}], _PURPOSE, seeds=count, always=True)[0]
    symptoms = measure_symptoms(seeds, lab.plan)
    return AsGiven(seeds, trial, symptoms, linear_score, *_standing_and_file_scores(lab))


def _linear_score(lab: Lab) -> float | None:
    """Under the usual recipe."""
    if not (lab.on_file or len(lab.splits[0].test)):
        return None
    usual = usual_recipe(lab.data)
    changes = {name: getattr(usual, name) for name in ("optimizer", "epochs", "batch_size", "l2")}
    changes |= {"hidden": (0,), "output": usual_output(lab.data), "loss": usual.loss, "lr": 0.01}
    changes |= {"scale": True, "scale_target": True, "early_stopping": False, "momentum": 0.9}
    changes |= {"l1": 0.0, "dropout": 0.0}
    purpose = "a linear model"
    on_file = lab.trial_on_file(changes, purpose, always=True)
    return (on_file or lab.trials([changes], purpose, always=True))[0].test_score


def _standing_and_file_scores(lab: Lab) -> tuple[float | None, FileTest | None]:
    data, test = lab.data, lab.test
    answers = lab.model.fitted_answers if lab.model else None
    if answers is None:
        if lab.on_file is None:
            return None, None
        trial = lab.trial_on_file({}, _PURPOSE, always=True)[0]
        return None, FileTest(trial.train_score, trial.test_score, trial.typical_rows)
    score = float(row_scores(data, answers(data), np.arange(data.rows)).mean())
    if test is None:
        return score, None
    rows = row_scores(test, answers(test), np.arange(test.rows))
    return score, FileTest(score, float(rows.mean()), rows)
