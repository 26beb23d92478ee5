"""Checking an interval or a box that a user gave."""

from typing import Any

from separatrix.core.arrays import Array
from separatrix.core.errors import InputError, require_at_most
from separatrix.core.exact import to_fractions


def checked_box(box: Any, most_inputs: int) -> Array:
    """The exact low and high end of each input, (inputs, 2), from one pair or a list of them."""
    expected = "(low, high) with low below high" + ", or one for each input" * (most_inputs > 1)
    refusal = InputError.at("the interval", expected=expected, found=f"{box!r:.60}")
    try:
        ends = to_fractions(box)
        ends.astype(float)  # An end that no float can hold overflows here.
    except (ArithmeticError, ValueError):
        raise refusal from None
    is_pairs = ends.size and ends.ndim in (1, 2) and ends.shape[-1] == 2
    if not is_pairs or (ends[..., :1] >= ends[..., 1:]).any():
        raise refusal
    require_at_most(ends.size // 2, most_inputs, "inputs")
    return ends.reshape(-1, 2)
