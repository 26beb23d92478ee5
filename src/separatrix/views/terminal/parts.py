"""Pieces that several terminal views share."""

from collections.abc import Iterable

from rich.text import Text

from separatrix.core.dataset import Inference

_CONTROL_CODES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}


def text(content: object, style: str = "") -> Text:
    """Text that cannot move the cursor or carry markup, whatever a user's file holds."""
    return Text(str(content).translate(_CONTROL_CODES), style=style)


def pasteable(line: str) -> Text:
    """A line that only the terminal wraps, so that it is still one line when it is copied."""
    unbroken = text(line)
    unbroken.no_wrap, unbroken.overflow = True, "ignore"
    return unbroken


def inferred(inferences: Iterable[Inference]) -> list[Text]:
    """What the reader decided, with the flags that override it; nothing if it decided nothing."""
    line = "; ".join(map(str, inferences))
    return [text(f"Read: {line}.", "dim")] if line else []
