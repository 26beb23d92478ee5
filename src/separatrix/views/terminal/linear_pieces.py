"""The counted pieces of a network with one input."""

from rich.console import Group

from separatrix.api.linear_pieces import LinearPieces
from separatrix.core.exact import brief_number
from separatrix.views.terminal.parts import counted, text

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
        shown = ", ".join(map(brief_number, result.corners[:_CORNERS_SHOWN]))
        more = len(result.corners) - _CORNERS_SHOWN
        lines.append(text(f"Corners at {shown}{f' and {more:,} more' if more > 0 else ''}."))
    return Group(*lines)
