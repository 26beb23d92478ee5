"""The `synthesize` command."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress


def synthesize(
    data: DataArgument,
    /,
    *,
    method: Literal["auto", "lookup"] = "auto",
    activation: Literal["step", "relu", "sigmoid", "tanh"] = "step",
    learn: Annotated[bool, Parameter(negative="")] = False,
    budget: float | None = None,
    seed: int = 0,
    out: Path | None = None,
    reading: ReadingFlags = None,
    json: JsonFlag = False,
) -> None:
    """An exact network for a Boolean function.

    Example: separatrix synthesize "a xor b xor c" --out parity.json

    Parameters
    ----------
    method
        auto looks for the fewest hidden units. lookup is the textbook's, with one for each row.
    activation
        The hidden units of the answer. The others are converted from a step network.
    learn
        With --method lookup, find the output weights with the perceptron rule.
    budget
        Seconds to search. Without it the answer is the same on every run. Ctrl-C keeps the best.
    seed
        Where the local search's random choices start.
    out
        Save the model to this file, for verify, predict and export.
    """
    from separatrix.api.synthesize import synthesize as run

    with showing_progress():
        result = run(
            data,
            method=method,
            activation=activation,
            learn=learn,
            budget=budget,
            seed=seed,
            out=out,
            **(reading or {}),
        )
    show(result, json)
