"""Counts and lists as people read them."""

from collections.abc import Callable, Sequence
from typing import Any

from separatrix.core.arrays import Array


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(noun, count)}"


def percent(share: float, digits: int = 0) -> str:
    """Never 100% or 0% for a share that is not."""
    if 0 < share < 1 and round(100 * share, digits) in (0, 100):
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.{digits}%}"


def listed(items: Sequence[Any] | Array, most: int = 3, spell: Callable[[Any], str] = str) -> str:
    """Such as "1, 2, 3 and 40 more", but never "and 1 more", which saves nothing."""
    if len(items) <= most + 1:
        return ", ".join(map(spell, items))
    return f"{', '.join(map(spell, items[:most]))} and {len(items) - most:,} more"


def row_list(numbers: Sequence[int] | Array, most: int = 10) -> str:
    return f"{plural('row', len(numbers))} {listed(numbers, most)}"


def bracketed(items: Sequence[Any] | Array, most: int, spell: Callable[[Any], str]) -> str:
    """Such as "(1, 2, 3, ...)"."""
    return f"({', '.join(map(spell, items[:most]))}{', ...' * (len(items) > most)})"
