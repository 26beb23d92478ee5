"""The verdict on a proof file."""

from rich.console import Group, RenderableType

from separatrix.api.check_proof import ProofCheck
from separatrix.views.terminal.labelled_rows import heading
from separatrix.views.terminal.parts import text


def render(result: ProofCheck) -> RenderableType:
    if result.accepted:
        verdict = text("Accepted. Checked in exact arithmetic:", "bold")
    else:
        verdict = text("Rejected. The proof does not hold for this data:", "bold red")
    lines = (text(f"  {line}") for line in result.faults or result.claims)
    return Group(*heading(result.rows), verdict, *lines)
