"""The `separate` command."""

from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress

_Switch: TypeAlias = Annotated[bool, Parameter(negative="")]


def separate(
    data: DataArgument,
    /,
    *,
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    bias: bool = True,
    minimal: _Switch = False,
    margin: _Switch = False,
    closest: _Switch = False,
    proof: Path | None = None,
    budget: float | None = None,
    reading: ReadingFlags = None,
    json: JsonFlag = False,
) -> None:
    """Can one perceptron do it? Weights, or a proof that none exist.

    Example: separatrix separate iris --positive setosa --margin --proof setosa.json

    Parameters
    ----------
    positive
        The class that the unit fires on. Without it, each class is set against the rest.
    bias
        With --no-bias, the plane goes through the origin.
    minimal
        Look for the integer weights of least sum.
    margin
        Also find the largest margin, and Novikoff's bound on the perceptron rule's updates.
    closest
        If the answer is no, also find how few mistakes a perceptron can make.
    proof
        Write the evidence to this file, for verify.
    budget
        Seconds for each search that may end unfinished: the three above, and the argmax layer.
    """
    from separatrix.api.separate import separate as run

    with showing_progress():
        result = run(
            data,
            positive=positive,
            bias=bias,
            minimal=minimal,
            margin=margin,
            closest=closest,
            proof=proof,
            budget=budget,
            **(reading or {}),
        )
    show(result, json)
