"""The lines that say which rows a claim about one layer covers."""

from collections.abc import Sequence

from rich.text import Text

from separatrix.core.labelled_rows import LabelledRows
from separatrix.views.terminal.parts import counted, inferred, text

_MOST_NUMBERS = 10


def row_list(numbers: Sequence[int]) -> str:
    more = len(numbers) - _MOST_NUMBERS
    listed = ", ".join(map(str, numbers[:_MOST_NUMBERS]))
    return f"row{'s' * (len(numbers) > 1)} {listed}{f' and {more:,} more' if more > 0 else ''}"


def heading(rows: LabelledRows, *remarks: str) -> list[Text]:
    facts = [counted(len(rows.codes), "row"), counted(len(rows.names), "input"), *remarks]
    lines = [text(f"{rows.source}: {', '.join(filter(None, facts))}"), *inferred(rows.inferences)]
    if len(rows.left_out):
        gaps = row_list(rows.left_out.tolist())
        lines.append(text(f"Left out for a gap, and not covered by the answer: {gaps}.", "yellow"))
    return [*lines, text("")]


def positive_class(rows: LabelledRows, code: int | None) -> str:
    if code is None:
        return "no positive row"
    return f"positive class {rows.labels[code]}"
