"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock

from separatrix.core.progress import report_progress
from separatrix.training.threads import in_background

# No fastmath, which would hide NaN from the divergence check. Kernels allocate nothing, so they
# need no reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, which by itself misses an edit to a callee in another file."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return (*super()._index_key(signature, codegen), _SOURCES)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            report_progress("Compiling for this machine. This happens once.")
        return compiled


def kernel(function: Callable[..., Any]) -> Any:
    """A function that only other kernels call."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def entry_point(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel that Python calls. It is cached on disk, if any cache folder can be written."""
    compiled = njit(**_OPTIONS | options)(function)
    compiled.compile = partial(_compile, compiled.compile)
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def _compile(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """LLVM is deaf to Ctrl-C for seconds. A callee must stay in the thread that holds the lock."""
    if global_compiler_lock.is_locked():
        return compile_for(signature)
    return in_background(partial(compile_for, signature))


def inlined(function: Callable[..., Any]) -> Any:
    """A kernel that takes so many arguments that a call would cost as much as a tiny network."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
