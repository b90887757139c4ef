"""Changes to the chain of steps, and the health check that follows each change of the data."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from freerun.data.health import Finding, Remedy
from freerun.data.preparation import Step
from freerun.session.document import Session
from freerun.session.health import check_up
from freerun.session.setup import Setup
from freerun_workbench.work.datasets import recordings_of
from freerun_workbench.work.document import Document
from freerun_workbench.work.jobs import Job, JobRunner


class Preparer(QObject):
    """A new chain is run in the background first, so that a session never holds a broken one."""

    changed = Signal()
    refused = Signal(str)
    method_advised = Signal(object)  # a `Remedy` that names one
    reread = Signal()  # the user wants the data set's files in the import view

    def __init__(self, document: Document, runner: JobRunner) -> None:
        super().__init__(document)
        self._document, self._runner = document, runner
        self.findings: list[Finding] = []  # they stay on show while the next check runs
        self._checked: tuple[int | None, Setup, list[int]] | None = None
        self._check: Job | None = None
        self._edit: Job | None = None
        self._was_busy = False
        document.changed.connect(self._follow_data)
        runner.changed.connect(self._follow_jobs)

    @property
    def is_busy(self) -> bool:
        return self._check in self._runner.jobs or self._edit in self._runner.jobs

    def set_steps(self, text: str, steps: tuple[Step, ...], then: Callable[[], object]) -> None:
        change = partial(self._document.session.with_steps, steps)
        self._try(text, change, then, self.refused.emit)

    def apply(self, remedy: Remedy) -> None:
        if remedy.method:
            self.method_advised.emit(remedy)
        else:
            text = remedy.label[0].lower() + remedy.label[1:]
            change = partial(self._document.session.with_remedy, remedy)
            self._try(text, change, lambda: None, self._refuse_remedy)

    def _try(
        self,
        text: str,
        change: Callable[[int], Session],
        then: Callable[[], object],
        failed: Callable[[str], None],
    ) -> None:
        document, key = self._document, self._document.selection.data
        if key is None:
            return

        def land(changed: Session) -> None:
            """Only the data set's choices, since a fit may have landed meanwhile."""
            document.choose(text, **changed.datasets[key].fields())
            then()

        self._runner.cancel(self._edit)
        self._edit = self._runner.submit(
            "editing", "Preparing", lambda _: change(key), land, failed
        )
        self.changed.emit()

    def _follow_data(self) -> None:
        session, setup = self._document.session, self._document.setup
        key, before = self._document.selection.data, self._checked
        now = (key, setup, [id(each) for each in recordings_of(session, setup)]) if setup else None
        if now == before:
            return
        self._checked = now
        self._runner.cancel(self._check, self._edit)  # an edit of what is no longer there
        if not (now and before and now[::2] == before[::2]):
            self.findings = []
        if setup:
            work = partial(check_up, setup, session.recordings)
            self._check = self._runner.submit("checking", "", work, self._found, self._unchecked)
        self.changed.emit()

    def _follow_jobs(self) -> None:
        if self.is_busy != self._was_busy:
            self._was_busy = self.is_busy
            self.changed.emit()

    def _found(self, findings: list[Finding]) -> None:
        self.findings = findings
        self.changed.emit()

    def _unchecked(self, message: str) -> None:
        self._found([Finding.of("unchecked", message, None)])

    def _refuse_remedy(self, message: str) -> None:
        self._found([Finding.of("refused", message, None), *self.findings])
