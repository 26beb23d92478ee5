"""Ctrl-C during a library call that never returns to Python's handler, such as an exact solve."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_may_end_process: ContextVar[bool] = ContextVar("may_end_process", default=False)


@contextmanager
def owning_the_process() -> Iterator[None]:
    """For a command. The process of a Python caller holds other work, and is never ended."""
    token = _may_end_process.set(threading.current_thread() is threading.main_thread())
    try:
        yield
    finally:
        _may_end_process.reset(token)


@contextmanager
def nothing_to_keep() -> Iterator[None]:
    """Work with no best result so far. In a command, Ctrl-C ends the process at once."""
    if not _may_end_process.get() or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
