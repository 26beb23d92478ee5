"""The lines that say which rows a claim about one layer covers."""

from rich.text import Text

from separatrix.core.labelled_rows import LabelledRows
from separatrix.core.wording import counted, row_list
from separatrix.views.terminal.parts import inferred, text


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
