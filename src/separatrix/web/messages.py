"""What the server sends to the page, and how it words a refusal."""

import logging
import re
from typing import Any, TypeAlias

from separatrix.core.errors import InputError

Message: TypeAlias = dict[str, Any]

_FLAG = re.compile(r" --([a-z-]+)")


def error_text(error: Exception) -> str:
    """The library's advice names flags, so the page adds where to find them."""
    if not isinstance(error, InputError):
        logging.getLogger("separatrix").error("The playground met a fault", exc_info=error)
        return "Separatrix met a fault of its own. The terminal has more."
    flags = set(_FLAG.findall(str(error)))
    if flags & {"target", "task"}:
        return f"{error} On this page, Target and Task are under Data."
    if flags:
        return f"{error} Flags go on the command line, after separatrix playground FILE."
    return str(error)
