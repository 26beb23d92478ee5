"""The deep sawtooth beside the shallow one."""

from rich.console import Group
from rich.table import Column, Table

from separatrix.api.sawtooth import Sawtooth
from separatrix.core.wording import counted
from separatrix.views.terminal.parts import text

_HEADINGS = ("Hidden layers", "Units", "Parameters", "Pieces")


def render(result: Sawtooth) -> Group:
    table = Table("", *(Column(name, justify="right") for name in _HEADINGS), box=None)
    for name, pieces in (("Deep", result.deep_pieces), ("Shallow", result.shallow_pieces)):
        shape = pieces.network.architecture
        counts = len(shape.hidden), sum(shape.hidden), shape.parameters, pieces.count
        table.add_row(name, *(f"{count:,}" for count in counts))
    least = counted(result.least_width, "ReLU")
    return Group(
        text("Two exact networks for one zigzag on [0, 1].", "bold"),
        table,
        text(f"One hidden layer needs at least {least}, as each makes only one corner (proof)."),
    )
