import threading
from collections.abc import Callable
from typing import Any

from freerun.core.errors import Cancelled

Listener = Callable[[float, str], None]
Receiver = Callable[[Any], object]


class Progress:
    """A job's line to its caller: it reports, and it stops the job on cancel.

    `listener(fraction, message)` is called on the job's thread, as is `receiver(result)` for each
    result that is ready before the job ends. `cancel` is safe from any thread.
    """

    def __init__(self, listener: Listener | None = None, receiver: Receiver | None = None) -> None:
        self._listener, self.receiver = listener, receiver
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def report(self, fraction: float, message: str) -> None:
        if self._listener:
            self._listener(fraction, message)
        self.check()

    def part(self, start: float, stop: float, prefix: str = "") -> "Progress":
        """For a step that takes up `start` to `stop` of this job."""
        part = self.silent()
        part.receiver = self.receiver
        if listener := self._listener:
            part._listener = lambda done, text: listener(
                start + done * (stop - start), prefix + text
            )
        return part

    def silent(self) -> "Progress":
        """For a step that reports nothing but still stops on cancel."""
        silent = Progress()
        silent._cancelled = self._cancelled
        return silent
