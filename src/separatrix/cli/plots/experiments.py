"""Plots of many runs."""

from typing import Annotated, TypeAlias

from cyclopts import Parameter

from separatrix.cli.flags import DataArgument, ReadingFlags, TrainingFlags
from separatrix.cli.plots.drawing import OutFlag, drawing, keywords, write

_BudgetFlag: TypeAlias = Annotated[float | None, Parameter(help="Seconds for the diagnosis.")]


def losses(
    data: DataArgument,
    /,
    *,
    out: OutFlag,
    reading: ReadingFlags = None,
    training: TrainingFlags = None,
) -> None:
    """The training loss of many seeds.

    Example: separatrix plot losses xor --hidden 2 --seeds 200 --out losses.png
    """
    from separatrix import plot, train_seeds

    with drawing(out, data):
        result = train_seeds(data, **keywords(reading, training))
    write(plot.losses(result), out, result.data.inferences)


def learning_curve(
    data: DataArgument,
    /,
    *,
    out: OutFlag,
    budget: _BudgetFlag = None,
    reading: ReadingFlags = None,
    training: TrainingFlags = None,
) -> None:
    """Training and held-out scores as rows are added.

    Example: separatrix plot learning-curve wine --out curve.png
    """
    from separatrix import diagnose, plot

    with drawing(out, data):
        result = diagnose(data, budget=budget, **keywords(reading, training))
    write(plot.learning_curve(result), out, result.data.inferences)


def trials(
    data: DataArgument,
    /,
    *,
    out: OutFlag,
    budget: _BudgetFlag = None,
    reading: ReadingFlags = None,
    training: TrainingFlags = None,
) -> None:
    """Your recipe beside the changes that a diagnosis tries.

    Example: separatrix plot trials circles --hidden 1 --out trials.png
    """
    from separatrix import diagnose, plot

    with drawing(out, data):
        result = diagnose(data, budget=budget, **keywords(reading, training))
    write(plot.trials(result), out, result.data.inferences)
