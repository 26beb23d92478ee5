"""A built approximation, and what training reached at the same width."""

import math
from statistics import median

from rich.console import Group
from rich.text import Text

from separatrix.api.approximate import Approximation, TrainedRuns
from separatrix.core.wording import counted
from separatrix.views.terminal.parts import text


def render(result: Approximation) -> Group:
    units = counted(result.width, f"{result.network.layers[0].activation} unit")
    headline = (
        f"One hidden layer of {units} comes within {result.tolerance:g}."
        if result.reached
        else f"Nothing that was built came within {result.tolerance:g}. The closest has {units}."
    )
    points = counted(len(result.grid.values), "grid point")
    return Group(
        text(headline, "bold"),
        text(f"Built: largest error {result.error:.3g}, measured on {points}."),
        *(_trained(result.trained, result.tolerance) if result.trained else []),
    )


def _trained(runs: TrainedRuns, tolerance: float) -> list[Text]:
    best, middle = map(_error, (min(runs.errors), median(runs.errors)))
    within = sum(error <= tolerance for error in runs.errors)
    return [
        text(f"Trained at the same width: best {best}, median {middle}."),
        text(f"{within:,} of {counted(len(runs.errors), 'seed')} came within the tolerance."),
        text(f"Recipe: {runs.recipe}.", "dim"),
    ]


def _error(error: float) -> str:
    return f"{error:.3g}" if math.isfinite(error) else "diverged"
