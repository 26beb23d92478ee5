"""Slow questions run in a thread of their own, so that the page stays live."""

import threading
from collections.abc import Callable

from separatrix.core.progress import listening
from separatrix.web.messages import Message, error_text


class _Cancelled(BaseException):
    """Not an Exception, so that no search takes it for a failure of its own."""


class Job:
    """Sends progress and then one answer. Cancelled work ends when it next reports progress."""

    def __init__(self, work: Callable[[], Message], send: Callable[[Message], None]) -> None:
        self._work, self._send = work, send
        self._cancelled = threading.Event()
        threading.Thread(target=self._run, name="playground job", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self) -> None:
        try:
            with listening(self._report):
                answer = self._work()
        except _Cancelled:
            return
        except Exception as error:
            answer = {"title": "No answer", "text": error_text(error)}
        if not self._cancelled.is_set():
            self._send({"type": "answer", **answer})

    def _report(self, progress: str) -> None:
        if self._cancelled.is_set():
            raise _Cancelled
        self._send({"type": "progress", "text": progress})
