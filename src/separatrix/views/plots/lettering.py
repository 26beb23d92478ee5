"""Users' text as it is drawn: never as mathematics, and no wider than its room.

Widths count letters of average size, so a capital is more than 1, and a Chinese character is 2.
"""

import textwrap
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags

from separatrix.views.terminal.parts import text

# How many letters of small print fit in an inch.
LETTERS_AN_INCH = 14.5

_OWN_FONT = "DejaVu Sans"
# For the scripts that Matplotlib's own font lacks.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Noto Sans Devanagari", "Noto Sans Thai"),
)
_INSTALLED = set(font_manager.get_font_names())
FONTS = [_OWN_FONT, *(name for name in _FALLBACK_FONTS if name in _INSTALLED), "sans-serif"]

_AVERAGE_LETTER_IN_EMS = 0.58
# How much of a shortened name comes from its end, in order of preference.
_TAIL_SHARES = (1 / 3, 1 / 2, 0, 2 / 3, 1)


def width(line: str) -> float:
    return sum(map(_letter_width, line))


def plain(content: object, most: int = 36) -> str:
    """On one line, shortened in the middle, and with no $ that starts a formula."""
    return plain_names([content], most)[0]


def plain_names(contents: Iterable[object], most: int) -> list[str]:
    """The same for names that are seen together. They are cut where that keeps them apart."""
    lines = [" ".join(text(content).plain.split()) for content in contents]
    choices = ([_shortened(line, most, share) for line in lines] for share in _TAIL_SHARES)
    return [name.replace("$", r"\$") for name in max(choices, key=lambda names: len({*names}))]


def wrapped(sentence: str, room: float) -> list[str]:
    crowding = max(width(sentence) / len(sentence), 1) if sentence else 1
    return textwrap.wrap(sentence, int(room / crowding), break_long_words=False)


def _shortened(line: str, most: int, tail_share: float) -> str:
    if _fitting(line, most) == len(line):
        return line
    head = _fitting(line, (most - 2) * (1 - tail_share))
    tail = _fitting(line[::-1], (most - 2) * tail_share)
    return f"{line[:head]}…{line[len(line) - tail :]}"


def _fitting(line: str, room: float) -> int:
    """How many of the first letters fit."""
    candidates = line[: int(3 * room)]
    return bisect_right([*accumulate(map(_letter_width, candidates))], room)


@cache
def _letter_width(letter: str) -> float:
    font = font_manager.get_font(font_manager.findfont(_OWN_FONT))
    if not font.get_char_index(ord(letter)):
        return 2
    # Unscaled, the advance is in the font's own units.
    glyph = font.load_char(ord(letter), LoadFlags.NO_SCALE)
    return glyph.horiAdvance / font.units_per_EM / _AVERAGE_LETTER_IN_EMS
