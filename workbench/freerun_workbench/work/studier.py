"""The study that runs in the background, and where its runs land."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from freerun.core import Progress
from freerun.studies.results import Results, Tally
from freerun.studies.runner import workers
from freerun.studies.study import Study
from freerun_workbench.work.document import Document
from freerun_workbench.work.jobs import Job, JobRunner

_LOOK_MS = 400


class Studier(QObject):
    """However a study ends, even by a cancel or an error, its runs go into the session."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, document: Document, runner: JobRunner) -> None:
        super().__init__(document)
        self._document, self._runner = document, runner
        self._tally: Tally | None = None
        self._job: Job | None = None
        self.live: Results | None = None  # of the study that runs
        self.workers: int | None = None  # None is one for each core
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        runner.changed.connect(self._notice_end)
        document.replaced.connect(self._abandon)

    def is_running(self, study: Study) -> bool:
        return self.live is not None and self.live.study.is_like(study)

    def results_of(self, study: Study) -> Results:
        if self.live and self.is_running(study):
            return self.live
        session = self._document.session
        key = session.study_key(study)
        return session.study(key) if key else Results.empty(study)

    def start(self, study: Study) -> None:
        """Go on from the runs that the session has. Another study that runs is stopped."""
        self.stop()
        kept = self.results_of(study).extended(study.runs)
        self.live = kept.replace(study=study.replace(runs=kept.study.runs))
        tally = Tally(self.live)
        work = partial(_run, tally, self.workers)
        self._job = self._runner.submit(
            "studying", study.title, work, lambda _: None, self.failed.emit
        )
        self._tally = tally
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        self._runner.cancel(self._job)

    def keep(self) -> None:
        """Put the runs so far in the session."""
        if self._tally:
            self._land(self._tally)

    def _land(self, tally: Tally) -> None:
        if len((results := tally.results()).table):
            session = self._document.session.with_study(results)
            if session.studies != self._document.session.studies:
                self._document.edit(f"run {results.study.title}", session)

    def _look(self) -> None:
        if self._tally and (results := self._tally.results()) is not self.live:
            self.live = results
            self.changed.emit()

    def _notice_end(self) -> None:
        if self._tally and self._job not in self._runner.jobs:
            # An edit starts jobs of its own, and so comes back here.
            tally, self._tally, self.live = self._tally, None, None
            self._timer.stop()
            self._land(tally)
            self.changed.emit()

    def _abandon(self) -> None:
        self._tally = self.live = None
        self._timer.stop()
        self.stop()


def _run(tally: Tally, count: int | None, progress: Progress) -> None:
    with workers(count) as pool:
        tally.run(progress, pool)
