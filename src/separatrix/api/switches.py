"""Checking keywords that are on or off."""

from numbers import Integral

import numpy as np

from separatrix.core.errors import InputError


def require_switches(**switches: object) -> None:
    """Text such as "no" would count as on."""
    for name, value in switches.items():
        if not isinstance(value, Integral | np.bool_) or value not in (True, False):
            raise InputError.at(name, expected="True or False", found=f"{value!r:.60}")
