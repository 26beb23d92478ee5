"""The pages of the documentation, and the Python in them."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def python_blocks(page):
    """Compiled so that a traceback gives the line in the page."""
    text = page.read_text(encoding="utf-8")
    return [
        compile(
            "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2]), page, "exec"
        )
        for block in _BLOCK.finditer(text)
    ]


def run_page(page):
    """From top to bottom, in the current folder."""
    names = {"__name__": "page"}
    for block in python_blocks(page):
        exec(block, names)


def linked_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^)#\s]+)[^)]*\)", prose)
    return [page.parent / target for target in targets if ":" not in target]
