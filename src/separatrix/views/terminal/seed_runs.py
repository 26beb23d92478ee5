"""Many seeds of one network."""

import numpy as np
from rich.console import Group

from separatrix.api.train_seeds import SeedRuns
from separatrix.core.wording import counted, percent
from separatrix.views.terminal.parts import inferred, text
from separatrix.views.terminal.scores import interval_text, score_name, score_text, success_meaning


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
