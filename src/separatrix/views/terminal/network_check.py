"""The verdict on a network, and the rows that it gets wrong."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table

from separatrix.api.check_network import NetworkCheck
from separatrix.core.dataset import Label
from separatrix.core.wording import counted, row_list
from separatrix.views.terminal.parts import inferred, text

_SHOWN_COLUMNS = 8
_SHOWN_NUMBERS = 20


def render(result: NetworkCheck) -> Group:
    return Group(*inferred(result.inferences), *_lines(result))


def _lines(result: NetworkCheck) -> Iterator[RenderableType]:
    network = f"The {result.model.network.architecture} network"
    rows, wrong = counted(result.rows, "row"), len(result.wrong_rows)
    within = f" to within {result.tolerance:g}" if result.tolerance else ""
    if result.accepted:
        yield text(f"Accepted. {network} is right on all {rows}{within} (proof).", "bold")
    elif wrong:
        fault = f"off by more than {result.tolerance:g}" if result.tolerance else "wrong"
        yield text(f"Rejected. {network} is {fault} on {wrong:,} of {rows} (proof).", "bold red")
        yield _table(result)
    else:
        yield text(f"Rejected. {network} could not be proved right on all {rows}.", "bold red")
    if wrong > len(result.mistakes):
        yield text(f"... and {wrong - len(result.mistakes):,} more. --json lists them all.")
    if wrong and result.tolerance == 0:
        yield text("The answers had to be exact. --tolerance says how far off they may be.")
    if len(result.unsettled_rows):
        unsettled = row_list(result.unsettled_rows, _SHOWN_NUMBERS)
        yield text(f"Too near a tie for intervals to settle: {unsettled}.")
    if len(result.left_out):
        left_out = row_list(result.left_out, _SHOWN_NUMBERS)
        yield text(f"Left out for a gap in a number column: {left_out}.")


def _table(result: NetworkCheck) -> Table:
    encoding, mistakes = result.model.encoding, result.mistakes
    names = [column.name for column in encoding.inputs]
    as_bits = len(names) > _SHOWN_COLUMNS and all({*m.inputs} <= {0, 1} for m in mistakes)
    shown = ["inputs"] if as_bits else names if len(names) <= _SHOWN_COLUMNS else []
    table = Table(box=None, header_style="dim")
    for heading in ("row", *shown, "expected", "network"):
        table.add_column(text(heading), justify="right", overflow="fold")
    for mistake in mistakes:
        cells = [_cell(value) for value in mistake.inputs]
        cells = ["".join(cells)] if as_bits else cells[: len(shown)]
        answers = map(_answers, (mistake.expected, mistake.found))
        table.add_row(*map(text, (mistake.row, *cells, *answers)))
    return table


def _answers(values: tuple[Label | None, ...]) -> str:
    cells = [_cell(value) for value in values]
    return ("" if max(map(len, cells)) == 1 else " ").join(cells)


def _cell(value: Label | None) -> str:
    if value is None:
        return "-"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
