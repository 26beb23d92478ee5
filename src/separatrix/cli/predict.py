"""`separatrix predict`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress
from separatrix.exporters.csv import csv_text
from separatrix.views.display import plain_console
from separatrix.views.terminal.parts import inferred, text


def predict(
    file: str,
    data: DataArgument,
    /,
    *,
    probabilities: Annotated[bool, Parameter(negative="")] = False,
    out: Path | None = None,
    json: JsonFlag = False,
    reading: ReadingFlags = None,
) -> None:
    """Apply a saved model to new rows, and print a line of CSV for each.

    Example: separatrix predict penguins.json new.csv --probabilities --out answers.csv

    Parameters
    ----------
    file
        A model that train or synthesize saved.
    probabilities
        Also give the probability of each class.
    out
        Write the CSV to this file.
    """
    from separatrix.api.predict import predict as run

    with showing_progress():
        result = run(file, data, probabilities=probabilities, out=out, **(reading or {}))
    if json or out:
        show(result, json)
        return
    for line in inferred(result.inferences):
        plain_console(stderr=True, soft_wrap=True).print(line)
    table = csv_text(result.header, result.records())
    if sys.stdout.isatty():
        sys.stdout.write(text(table).plain)
    else:
        sys.stdout.buffer.write(table.encode())  # UTF-8 as with --out, whatever the locale.
