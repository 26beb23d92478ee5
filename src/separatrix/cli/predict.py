"""`separatrix predict`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from separatrix.cli.csv_output import show_csv
from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress


def predict(
    file: Path,
    data: DataArgument,
    /,
    *,
    probabilities: Annotated[bool, Parameter(negative="")] = False,
    out: Path | None = None,
    json: JsonFlag = False,
    reading: ReadingFlags = None,
) -> None:
    """Apply a saved model to new rows, and print a line of CSV for each.

    Example: separatrix predict plants.json plants-test.csv --probabilities --out answers.csv

    Parameters
    ----------
    file
        A model that train or synthesize saved.
    probabilities
        Also give the probability of each class.
    out
        Write the answers to this file: JSON if its name ends in .json, and otherwise CSV.
    """
    from separatrix.api.predict import predict as run

    with showing_progress():
        result = run(file, data, probabilities=probabilities, out=out, **(reading or {}))
    if json or out:
        show(result, json)
    else:
        show_csv(result.to_csv(), result.inferences)
