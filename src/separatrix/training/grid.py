"""From `--vary hidden=2,4,8x8` to a list of settings."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, TypeAlias, get_type_hints

from separatrix.core.errors import InputError, require_at_most
from separatrix.core.options import TrainingOptions
from separatrix.training.options import split_options

Vary: TypeAlias = Mapping[str, Any] | Iterable[str]

MAX_SETTINGS = 10_000

_TYPES = get_type_hints(TrainingOptions)
_SWITCH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def settings_grid(vary: Vary, fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the checked values. The last name changes fastest."""
    axes: dict[str, list[Any]] = {}
    for written, values in _pairs(vary):
        name = str(written).strip().lstrip("-").replace("-", "_")
        if name not in _TYPES:
            known = ", ".join(_TYPES).replace("_", "-")
            raise InputError.at("--vary", expected=f"one of {known}", found=repr(written))
        if name in axes or name in fixed:
            raise InputError(f"{written} is given twice. Put all its values in one --vary.")
        axes[name] = _axis(name, values)
    require_at_most(math.prod(map(len, axes.values())), MAX_SETTINGS, "settings in a sweep")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def value_text(value: Any) -> str:
    """A setting as `--vary` takes it."""
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return str(value).lower().removesuffix(".0")


def _pairs(vary: Vary) -> Iterable[tuple[str, Any]]:
    if isinstance(vary, Mapping):
        return vary.items()
    words = list(vary) if _is_list(vary) else [vary]
    for word in words:
        if not isinstance(word, str) or "=" not in word:
            raise InputError.at("--vary", expected="a list such as lr=0.01,0.1", found=repr(word))
    return [str(word).partition("=")[::2] for word in words]


def _is_list(thing: Any) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, str)


def _axis(name: str, values: Any) -> list[Any]:
    if not _is_list(values):
        values = values.split(",") if isinstance(values, str) else [values]
    parsed = [_parsed(name, value) if isinstance(value, str) else value for value in values]
    if not parsed or any(value is None for value in parsed):
        raise InputError.at(f"--vary {name}", expected="one or more values", found=repr(parsed))
    return list(dict.fromkeys(dict(split_options({name: value})[0])[name] for value in parsed))


def _parsed(name: str, text: str) -> Any:
    """What does not parse stays text, and the check of the flag then says what was expected."""
    kind, word = _TYPES[name], text.strip().lower()
    try:
        if name == "hidden":
            return tuple(map(int, word.split("x")))
        return _SWITCH_WORDS[word] if kind is bool else kind(word) if kind in (int, float) else word
    except (KeyError, ValueError):
        return text
