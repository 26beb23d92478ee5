"""Checking the training flags that a user gave."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from sys import float_info
from typing import Any, cast, get_args, get_type_hints

import numpy as np

from separatrix.core.errors import InputError, require_at_most
from separatrix.core.options import TrainingOptions

MAX_LAYERS = 200
MAX_SEEDS = 1_000_000
MAX_EPOCHS = 10_000_000

_TYPES = get_type_hints(TrainingOptions)
_RANGES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "lr": ("above 0", lambda x: x > 0),
    "momentum": ("from 0 to below 1", lambda x: 0 <= x < 1),
    "dropout": ("from 0 to below 1", lambda x: 0 <= x < 1),
    "l2": ("of 0 or more", lambda x: x >= 0),
    "l1": ("of 0 or more", lambda x: x >= 0),
    "epochs": ("of 1 or more", lambda x: x >= 1),
    "batch_size": ("of 1 or more", lambda x: x >= 1),
    "seeds": ("of 1 or more", lambda x: x >= 1),
    "seed": ("from 0 to 2^62", lambda x: 0 <= x <= 2**62),
}


def _refuse(name: str, expected: str, found: object) -> InputError:
    return InputError(f"--{name.replace('_', '-')}: expected {expected}, found {found!r}")


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_finite(value: Any) -> bool:
    if _is_whole(value):
        return bool(abs(int(value)) <= float_info.max)
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _checked_hidden(value: Any) -> tuple[int, ...]:
    widths = list(np.atleast_1d(np.asarray(value, object)))
    whole = all(map(_is_whole, widths))
    if whole and widths in ([], [0]):
        return (0,)
    if not whole or min(widths) < 1:
        raise _refuse("hidden", "widths of 1 or more, or a single 0 for no hidden layer", value)
    require_at_most(len(widths), MAX_LAYERS, "hidden layers")
    return tuple(map(int, widths))


def _checked(name: str, value: Any) -> Any:
    kind = _TYPES[name]
    if name == "hidden":
        return _checked_hidden(value)
    if kind is bool:
        if not isinstance(value, bool | np.bool_):
            raise _refuse(name, "True or False", value)
        return bool(value)
    if name not in _RANGES:
        if not isinstance(value, str) or value not in get_args(kind):
            raise _refuse(name, f"one of {', '.join(get_args(kind))}", value)
        return value
    words, allowed = _RANGES[name]
    if not (_is_whole(value) if kind is int else _is_finite(value)) or not allowed(value):
        raise _refuse(name, f"a {'whole ' * (kind is int)}number {words}", value)
    return kind(value)


def split_options(options: Mapping[str, Any]) -> tuple[TrainingOptions, dict[str, Any]]:
    """The training flags, checked, and the other keywords. A flag that is None is left out."""
    training = {k: _checked(k, v) for k, v in options.items() if k in _TYPES and v is not None}
    require_at_most(training.get("seeds", 1), MAX_SEEDS, "seeds")
    require_at_most(training.get("epochs", 1), MAX_EPOCHS, "epochs")
    return cast(TrainingOptions, training), {k: v for k, v in options.items() if k not in _TYPES}
