"""A table as CSV on standard output, with what was inferred on standard error."""

import io
import sys
from collections.abc import Sequence

from separatrix.core.dataset import Inference
from separatrix.views.display import plain_console
from separatrix.views.terminal.parts import inferred, text


def show_csv(table: str, inferences: Sequence[Inference]) -> None:
    for line in inferred(inferences):
        plain_console(stderr=True, soft_wrap=True).print(line)
    if sys.stdout.isatty():
        table = text(table).plain
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As with --out, whatever the locale.
    sys.stdout.write(table)
