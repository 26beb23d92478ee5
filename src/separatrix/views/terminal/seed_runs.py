"""Many seeds of one network."""

import numpy as np
from rich.console import Group

from separatrix.api.train_seeds import SeedRuns
from separatrix.core.dataset import Dataset
from separatrix.core.evidence import SuccessRate
from separatrix.core.wording import counted, percent
from separatrix.views.terminal.parts import inferred, text


def score_name(data: Dataset) -> str:
    return "accuracy" if data.labels else "R2"


def score_text(score: float, data: Dataset) -> str:
    if data.labels:
        return percent(score, 1)
    return f"{score:.3f}" if score > -1000 else "< -1000"


def interval_text(rate: SuccessRate) -> str:
    low, high = rate.interval
    return f"{100 * low:.1f} to {high:.1%}"


def success_meaning(data: Dataset) -> str:
    if data.is_complete:
        return "A seed succeeds if it gets every row right."
    return (
        f"A seed succeeds if its training {score_name(data)} is close to that of the best run of "
        "the same network, however good that is."
    )


def render(runs: SeedRuns) -> Group:
    data, rate = runs.data, runs.success_rate
    worst, median, best = (score_text(s, data) for s in np.percentile(runs.scores, [0, 50, 100]))
    diverged = int(runs.diverged.sum())
    return Group(
        text(repr(data)),
        *inferred(data.inferences),
        text(f"{runs.plan.network_text}; {runs.plan.recipe_text}"),
        text(
            f"{rate.successes:,} of {counted(rate.trials, 'seed')} succeeded: "
            f"{percent(rate.rate, 1)} (95% interval {interval_text(rate)})."
            + (f" {diverged:,} diverged: lower lr." if diverged else ""),
            "bold",
        ),
        text(f"Training {score_name(data)}: worst {worst}, median {median}, best {best}."),
        text(f"Experiment. {success_meaning(data)}", "dim"),
    )
