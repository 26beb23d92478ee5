"""The `trace` command."""

from typing import Annotated, Literal

from cyclopts import Parameter

from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress
from separatrix.core.errors import InputError
from separatrix.core.steps import Ties


def trace(
    data: DataArgument,
    /,
    *,
    lr: str = "1",
    ties: Ties = "positive",
    bias: bool = True,
    epochs: int | None = None,
    start: list[str] | None = None,
    order: list[str] | None = None,
    bipolar: Annotated[bool, Parameter(negative="")] = False,
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    all_steps: Annotated[bool, Parameter(negative="")] = False,
    format: Literal["text", "markdown", "latex", "csv"] = "text",
    reading: ReadingFlags = None,
    json: JsonFlag = False,
) -> None:
    """The perceptron rule, step by step, in fractions.

    Example: separatrix trace and --lr 0.1 --ties mistake --format markdown

    Parameters
    ----------
    lr
        The rate, such as 1, 0.1 or 1/3.
    ties
        What z = 0 counts as: positive, negative, or always a mistake.
    bias
        With --no-bias, the bias stays 0.
    epochs
        The most passes over the rows. The default is 1,000, or fewer on a large table.
    start
        The first weights and then the bias, as in --start 1 1 -1.5 or --start=-1/2,1,-3/2.
    order
        The row numbers in the order in which to visit them, as in --order 4 3 2 1.
    bipolar
        Turn 0/1 inputs into -1/+1.
    positive
        The class that the unit should fire on.
    all_steps
        Print every step, however many there are.
    format
        Print only the table of all steps, as Markdown, LaTeX or CSV.
    """
    from separatrix.api.trace import trace as run
    from separatrix.views.display import plain_console
    from separatrix.views.terminal.trace import summary

    if json and format != "text":
        raise InputError(f"give either --json or --format {format}")
    with showing_progress():
        result = run(
            data,
            lr=lr,
            ties=ties,
            bias=bias,
            epochs=epochs,
            start=start,
            order=order,
            bipolar=bipolar,
            positive=positive,
            all_steps=all_steps,
            **(reading or {}),
        )
    if format == "text":
        show(result, json)
    else:
        tables = {"markdown": result.to_markdown, "latex": result.to_latex, "csv": result.to_csv}
        print(tables[format](), end="")
        plain_console(stderr=True).print(summary(result))
