"""The counted pieces of a network with one input."""

from rich.console import Group

from separatrix.api.linear_pieces import LinearPieces
from separatrix.core.exact import brief_number
from separatrix.core.wording import counted, listed
from separatrix.views.terminal.parts import text

_CORNERS_SHOWN = 8


def render(result: LinearPieces) -> Group:
    ends = result.interval
    where = f"[{', '.join(map(brief_number, ends))}]" if ends else "the whole line"
    shape = result.network.architecture
    lines = [
        text(f"Exactly {counted(result.count, 'linear piece')} on {where}.", "bold"),
        text(f"A {shape} network of these units can have at most {result.bound:,}."),
    ]
    if result.corners:
        lines.append(text(f"Corners at {listed(result.corners, _CORNERS_SHOWN, brief_number)}."))
    return Group(*lines)
