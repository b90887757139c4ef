"""Works the window, and watches for what a user would suffer meanwhile."""

import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from numba.core import event
from PySide6.QtCore import QEventLoop, QTimer

from freerun.core import Progress
from freerun_workbench.window import Window

Outcome = TypeVar("Outcome")
_TICK_MS = 10
_PATIENCE_SECONDS = 600  # a slow machine that has every loop to compile


class Failure(Exception):
    pass


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


class Driver:
    def __init__(self, window: Window, folder: Path) -> None:
        self.window, self.folder = window, folder
        self.bench, self.document = window.bench, window.bench.document
        self.faults: list[str] = []
        self.longest_pause = 0.0  # seconds for which the window took no events
        self.compilations = 0
        self._last_tick = time.perf_counter()
        for signal in (
            self.bench.files.failed,
            self.bench.importer.refused,
            self.bench.fitter.fit_failed,
            self.bench.studier.failed,
        ):
            signal.connect(self.faults.append)

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline, loop, timer = time.monotonic() + _PATIENCE_SECONDS, QEventLoop(), QTimer()
        timer.timeout.connect(loop.quit)
        timer.start(_TICK_MS)
        while True:
            loop.exec()
            now = time.perf_counter()
            self.longest_pause = max(self.longest_pause, now - self._last_tick)
            self._last_tick = now
            expect(not self.faults, "\n".join(self.faults))
            expect(self.window.isVisible(), "The window was closed.")
            if condition():
                return
            expect(time.monotonic() < deadline, f"No result after {_PATIENCE_SECONDS} s.")

    def settle(self) -> None:
        self.wait_until(lambda: not self.bench.runner.jobs)

    def in_background(self, work: Callable[[Progress], Outcome]) -> Outcome:
        """For the test's own work, which must not count as a pause of the window."""
        outcomes: list[Outcome] = []
        self.bench.runner.submit("files", "Self-test", work, outcomes.append, self.faults.append)
        self.wait_until(lambda: outcomes)
        return outcomes[0]

    def act(self, title: str) -> None:
        action = self.window.menus.actions[title]
        expect(action.isEnabled(), f"'{title}' is disabled.")
        action.trigger()
        self.settle()

    def draw(self, title: str) -> None:
        view = self.window.tabs.show_view(title)
        self.settle()
        view.repaint()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Errors in slots and jobs, which the window outlives, become faults."""
        log, handler = logging.getLogger("freerun_workbench"), _Errors(self.faults)
        hook = sys.excepthook
        sys.excepthook = lambda *error: self.faults.append(
            "".join(traceback.format_exception(*error))
        )
        log.addHandler(handler)
        try:
            with (
                event.install_listener("numba:compile", _OnStart(self._count)),
                event.install_listener("numba:compiler_lock", _OnStart(self._check_thread)),
            ):
                yield
        finally:
            log.removeHandler(handler)
            sys.excepthook = hook

    def _count(self) -> None:
        self.compilations += 1

    def _check_thread(self) -> None:
        if threading.current_thread() is threading.main_thread() and not self.faults:
            where = "".join(traceback.format_stack())
            self.faults.append(f"The window's own thread waited for the compiler:\n{where}")


class _Errors(logging.Handler):
    def __init__(self, faults: list[str]) -> None:
        super().__init__(logging.ERROR)
        self._faults = faults

    def emit(self, record: logging.LogRecord) -> None:
        self._faults.append(self.format(record))


class _OnStart(event.Listener):  # type: ignore[misc]
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, _event: object) -> None:
        self._call()

    def on_end(self, _event: object) -> None:
        pass
