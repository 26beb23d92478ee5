"""Any result as plain text or as HTML, from its one terminal view."""

import io
from typing import Any

from rich.console import Console

_HTML = (
    '<pre style="font-family:ui-monospace,monospace;line-height:1.3;overflow-x:auto">{code}</pre>'
)


def plain_console(**options: Any) -> Console:
    """A console on which users' text stays text: no markup, emoji codes or highlighting."""
    return Console(markup=False, emoji=False, highlight=False, force_jupyter=False, **options)


def _recorded(result: object) -> Console:
    console = plain_console(file=io.StringIO(), width=100, record=True)
    console.print(result, crop=False)
    return console


def as_text(result: object) -> str:
    return "\n".join(line.rstrip() for line in _recorded(result).export_text().splitlines())


def as_html(result: object) -> str:
    return _recorded(result).export_html(code_format=_HTML, inline_styles=True)
