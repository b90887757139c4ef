"""The one job runner. Its threads never touch Qt: the window's thread polls them."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from PySide6.QtCore import QObject, QTimer, Signal

from freerun.core import FreerunError, Progress

Lane = Literal[
    "files", "autosaving", "editing", "checking", "fitting", "studying", "exploring", "drawing"
]
"""Jobs in a lane run in order. Lanes run side by side, so a long fit holds up nothing else."""
Outcome = TypeVar("Outcome")

_POLL_MS = 15
_PATIENCE_SECONDS = 1.0
_log = logging.getLogger(__name__)


@dataclass
class Report:
    fraction: float = 0.0
    message: str = ""

    def update(self, fraction: float, message: str) -> None:
        self.fraction, self.message = fraction, message


@dataclass(eq=False)
class Job:
    title: str  # empty for work that the user need not know of
    lane: Lane
    report: Report
    progress: Progress
    future: Future[Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]
    received: Callable[[Any], object] | None
    early: deque[Any]  # results that the work has passed on, and `received` has not yet had


class JobRunner(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs: list[Job] = []
        self._lanes = {lane: ThreadPoolExecutor(1, lane) for lane in get_args(Lane)}
        self._closed = False
        self.is_stuck = False  # a thread outlived `close`
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    def submit(
        self,
        lane: Lane,
        title: str,
        work: Callable[[Progress], Outcome],
        done: Callable[[Outcome], object],
        failed: Callable[[str], object],
        received: Callable[[Any], object] | None = None,
    ) -> Job | None:
        """`work` runs on the lane's thread, and the callbacks on the window's."""
        if self._closed:
            return None
        report = Report()
        early: deque[Any] = deque()
        progress = Progress(report.update, early.append if received else None)
        future = self._lanes[lane].submit(work, progress)
        self.jobs.append(
            job := Job(title, lane, report, progress, future, done, failed, received, early)
        )
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()
        return job

    def cancel(self, *jobs: Job | None) -> None:
        """Nothing more is heard of these jobs, even if they finish."""
        for job in jobs:
            if job in self.jobs:
                job.progress.cancel()
                job.future.cancel()
                self.jobs.remove(job)
        self.changed.emit()

    def close(self) -> None:
        """Cancel everything. Work that cannot stop, as in a library or a compiler, is left."""
        if self._closed:
            return
        self._closed = True
        self.cancel(*self.jobs)
        last = [lane.submit(lambda: None) for lane in self._lanes.values()]
        self.is_stuck = bool(wait(last, _PATIENCE_SECONDS).not_done)
        for lane in self._lanes.values():
            lane.shutdown(wait=not self.is_stuck)

    def _poll(self) -> None:
        finished = [job for job in self.jobs if job.future.done()]
        for job in list(self.jobs):
            while job.received and job.early and job in self.jobs:
                job.received(job.early.popleft())
        for job in finished:
            if job in self.jobs:  # an earlier callback may have cancelled it
                self.jobs.remove(job)
                if error := job.future.exception():
                    job.failed(_explain(error))
                else:
                    job.done(job.future.result())
        if not self.jobs:
            self._timer.stop()
        self.changed.emit()


def _explain(error: BaseException) -> str:
    if isinstance(error, FreerunError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Choose a shorter range or lower orders."
    _log.error("A job failed", exc_info=error)
    return f"Freerun met a fault of its own ({type(error).__name__}: {error}). Your work is intact."
