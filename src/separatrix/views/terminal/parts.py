"""Pieces that several terminal views share."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from separatrix.core.dataset import Inference

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}
# Python holds the bytes of a file name that are not text as these code points.
_ESCAPES |= {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(128, 256)}


def text(content: object, style: str = "") -> Text:
    """Text that cannot move the cursor or carry markup, whatever a user's file holds."""
    return Text(str(content).translate(_ESCAPES), style=style)


def pasteable(line: str) -> Text:
    """A line that only the terminal wraps, so that it is still one line when it is copied."""
    unbroken = text(line)
    unbroken.no_wrap, unbroken.overflow = True, "ignore"
    return unbroken


def grid(header: Sequence[str], lines: Iterable[Sequence[object]], left: int = 0) -> Padding:
    """An indented table. The first `left` columns are text, and the others numbers."""
    table = Table(box=None, show_header=any(header), pad_edge=False, header_style="dim")
    for j, title in enumerate(header):
        table.add_column(text(title), justify="left" if j < left else "right", overflow="fold")
    for line in lines:
        table.add_row(*map(text, line))
    return Padding(table, (0, 0, 0, 2), expand=False)


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """An indented table of numbers, as lines. Rich would take minutes over a long one."""
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return ["".join(map(_right_aligned, line, widths)).rstrip() for line in lines]


def _right_aligned(cell: str, width: int) -> str:
    return " " * (2 + width - cell_len(cell)) + cell


def inferred(inferences: Iterable[Inference]) -> list[Text]:
    """What the reader decided, with the flags that override it; nothing if it decided nothing."""
    line = "; ".join(map(str, inferences))
    return [text(f"Read: {line}.", "dim")] if line else []
