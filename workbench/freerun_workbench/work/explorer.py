"""Order searches and nonparametric estimates in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import is_

from PySide6.QtCore import QObject, Signal

from freerun.core import Progress
from freerun.search.options import OrderOptions
from freerun.session.document import Session
from freerun.session.searching import Search, same_signals
from freerun.session.setup import Prepared, Setup, prepare
from freerun_workbench.work.datasets import recordings_of
from freerun_workbench.work.document import Document
from freerun_workbench.work.jobs import Job, JobRunner

Estimator = Callable[[Prepared, str, Progress], object]
"""It is also given its one setting, as typed."""


@dataclass(eq=False)
class Estimate:
    setting: str
    job: Job | None = None
    outcome: object = None
    failure: str = ""


class Explorer(QObject):
    """A search goes into the session. An estimate is kept only until the data change."""

    changed = Signal()
    search_failed = Signal(str)

    def __init__(self, document: Document, runner: JobRunner) -> None:
        super().__init__(document)
        self._document, self._runner = document, runner
        self._estimates: dict[Estimator, Estimate] = {}
        self._origin: tuple[Session, Setup | None] = (document.session, None)
        self._search: Job | None = None
        self._running: list[Job] = []
        document.changed.connect(self._follow_data)
        document.replaced.connect(self._abandon)
        runner.changed.connect(self._follow_jobs)

    @property
    def is_searching(self) -> bool:
        return self._search in self._runner.jobs

    def search(self, options: OrderOptions) -> None:
        session, key = self._document.session, self._document.selection.data
        self._runner.cancel(self._search)
        work, done = partial(session.search, options, key), partial(self._land, session)
        self._search = self._runner.submit(
            "exploring", "Searching orders", work, done, self.search_failed.emit
        )
        self.changed.emit()

    def estimate(self, estimator: Estimator, setting: str) -> Estimate:
        """As far as it has come. The first call for these data and this setting starts it."""
        session, setup = self._origin
        known = self._estimates.get(estimator)
        if setup is None or (known and known.setting == setting):
            return known or Estimate(setting)
        self._estimates[estimator] = estimate = Estimate(setting)
        self._runner.cancel(known.job if known else None)

        def work(progress: Progress) -> object:
            prepared = prepare(setup, session.recordings, progress.part(0, 0.1))
            return estimator(prepared, setting, progress.part(0.1, 1))

        done, failed = (partial(setattr, estimate, name) for name in ("outcome", "failure"))
        estimate.job = self._runner.submit("exploring", "Exploring the data", work, done, failed)
        return estimate

    def is_cancelled(self, estimate: Estimate) -> bool:
        ended = estimate.job is not None and estimate.job not in self._runner.jobs
        return ended and estimate.outcome is None and not estimate.failure

    def retry(self) -> None:
        self._estimates = {k: e for k, e in self._estimates.items() if not self.is_cancelled(e)}

    def _land(self, origin: Session, search: Search) -> None:
        session = self._document.session
        if _same_data(origin, search.setup, session, session.datasets.get(search.data)):
            self._document.edit("search orders", session.with_search(search))
        else:
            self.search_failed.emit("The data changed during the search. Search again.")

    def _follow_data(self) -> None:
        before, now = self._origin, (self._document.session, self._document.setup)
        self._origin = now
        if not _same_data(*before, *now):
            dropped, self._estimates = self._estimates, {}
            self._runner.cancel(*(estimate.job for estimate in dropped.values()))

    def _abandon(self) -> None:
        self._runner.cancel(self._search)

    def _follow_jobs(self) -> None:
        before, self._running = (
            self._running,
            [j for j in self._runner.jobs if j.lane == "exploring"],
        )
        if any(job not in self._running for job in before):
            self.changed.emit()


def _same_data(one: Session, setup: Setup | None, other: Session, its: Setup | None) -> bool:
    """Equal setups can mean different data, since a session uses its keys again."""
    if setup is None or its is None or not same_signals(setup, its):
        return False
    return all(map(is_, recordings_of(one, setup), recordings_of(other, its)))
