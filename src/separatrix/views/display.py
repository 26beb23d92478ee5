"""Any result as plain text or as HTML, from its one terminal view."""

import io
from typing import Any

from rich.console import Console
from rich.terminal_theme import TerminalTheme

_TEXT_WIDTH = 100
# A notebook's cell is narrower, and its own style would break lines in mid-word.
_HTML_WIDTH = 88
_HTML = (
    '<pre style="font-family:ui-monospace,monospace;line-height:1.3;margin:0 0 1em;'
    'white-space:pre;overflow-x:auto">{code}</pre>'
)
# Middle tones, which can be read on a light page and on a dark one.
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_RED, _GREEN, _YELLOW = (218, 62, 62), (26, 143, 70), (173, 116, 0)
_BLUE, _MAGENTA, _CYAN = (47, 120, 225), (178, 80, 200), (0, 138, 153)
_THEME = TerminalTheme(
    _WHITE, _BLACK, [_BLACK, _RED, _GREEN, _YELLOW, _BLUE, _MAGENTA, _CYAN, _WHITE]
)


def plain_console(**options: Any) -> Console:
    """A console on which users' text stays text: no markup, emoji codes or highlighting."""
    return Console(markup=False, emoji=False, highlight=False, force_jupyter=False, **options)


def _recorded(result: object, width: int) -> Console:
    console = plain_console(file=io.StringIO(), width=width, record=True)
    console.print(result, crop=False)
    return console


def as_text(result: object) -> str:
    lines = _recorded(result, _TEXT_WIDTH).export_text().splitlines()
    return "\n".join(line.rstrip() for line in lines)


def as_html(result: object) -> str:
    console = _recorded(result, _HTML_WIDTH)
    return console.export_html(theme=_THEME, code_format=_HTML, inline_styles=True)
