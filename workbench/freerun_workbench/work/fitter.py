"""Fits and refits in the background, and where their results land."""

from collections.abc import Callable
from functools import partial
from operator import is_

from PySide6.QtCore import QObject, Signal

from freerun.core import Progress
from freerun.methods.base import Method
from freerun.session.document import Session
from freerun.session.examples import examples
from freerun.session.workflow import Result
from freerun.studies.runner import workers
from freerun_workbench.work.datasets import recordings_of
from freerun_workbench.work.document import Document
from freerun_workbench.work.jobs import Job, JobRunner


class Fitter(QObject):
    fitted = Signal()
    fit_failed = Signal(str)
    refits_failed = Signal(str)
    dropped = Signal(str)
    offered = Signal(object)  # a method that was picked on a chart

    def __init__(self, document: Document, runner: JobRunner) -> None:
        super().__init__(document)
        self._document, self._runner = document, runner
        self._renewals: dict[int, Job | None] = {}
        document.replaced.connect(self._abandon)

    def fit(self, method: Method) -> None:
        self._identify(method, self._document.session, self._document.selection.data)

    def take_offer(self, method: Method) -> None:
        self.offered.emit(method)
        self.fit(method)

    def refit_stale(self) -> None:
        """Fit each stale model again, in its own place."""
        session = self._document.session
        for key in self._document.stale:
            result = session.results[key]
            self._runner.cancel(self._renewals.get(key))
            self._renewals[key] = self._identify(result.method, session, result.data, key)

    def refit_on_all_data(self) -> None:
        """In a data set of its own, so that the validated models stay as they are."""
        document = self._document
        result = document.session.result(document.selection.result)
        name = f"{document.session.datasets[result.data].name}, all data"
        setup = result.setup.replace(name=name, estimation=(0, None), validation=None)
        document.add_data("refit on all the data", document.session.with_setup(setup))
        self.fit(result.method)

    def run_refits(self, runs: int) -> None:
        """Find the scatter of each drawn model, unless it has that many refits already."""
        session = self._document.session
        for key, result in self._document.drawn.items():
            if result.refits is None or result.refits.runs != runs:
                self._runner.submit(
                    "fitting",
                    f"Refitting {result.fit.label}",
                    partial(_with_refits, session, key, runs),
                    partial(self._land_refits, key),
                    partial(_report, self.refits_failed.emit, result.fit.label),
                )

    def warm_up(self) -> None:
        """Load or compile the numerical loops now, so that the first fit need not."""
        self._runner.submit("fitting", "", _exercise, lambda _: None, self.fit_failed.emit)

    def _identify(
        self, method: Method, session: Session, data: int | None, place: int | None = None
    ) -> Job | None:
        return self._runner.submit(
            "fitting",
            f"Fitting {method.label}",
            partial(session.identify, method, data),
            partial(self._land, session, place),
            partial(_report, self.fit_failed.emit, method.label),
            partial(self._land, session, None) if place is None else None,
        )

    def _land(self, origin: Session, place: int | None, result: Result) -> None:
        """A result whose choices have since changed lands as stale; one with no home is dropped."""
        document, session = self._document, self._document.session
        if not _has_data_of(session, origin, result):
            self.dropped.emit(f"{result.fit.label} was dropped: its data set is gone.")
        elif place is None:
            # A search's winner may be on the table already, from when it took the lead.
            same = (k for k, each in session.results.items() if each.fit.model is result.fit.model)
            session = session.with_result(result, key := next(same, None))
            shown = result.data == document.selection.data
            chosen = (key or max(session.results)) if shown else document.selection.result
            document.edit(f"fit {result.fit.label}", session, result=chosen)
            self.fitted.emit()
        elif self._holds(place, origin.results[place]):
            document.edit(f"refit {result.fit.label}", session.with_result(result, place))

    def _land_refits(self, key: int, result: Result) -> None:
        if self._holds(key, result):
            session = self._document.session.with_result(result, key)
            self._document.edit(f"refits of {result.fit.label}", session)

    def _holds(self, key: int, result: Result) -> bool:
        """Keys are used again after an undo or a removal, so the fit itself is compared."""
        present = self._document.session.results.get(key)
        if present is not None and present.fit is result.fit:
            return True
        self.dropped.emit(f"The work on {result.fit.label} was dropped: that model is gone.")
        return False

    def _abandon(self) -> None:
        self._runner.cancel(*(j for j in self._runner.jobs if j.lane == "fitting" and j.title))


def _report(emit: Callable[[str], None], label: str, message: str) -> None:
    emit(f"{label}: {message}")


def _has_data_of(session: Session, origin: Session, result: Result) -> bool:
    setup = session.datasets.get(result.data)
    if setup is None or setup.sources != result.setup.sources:
        return False
    return all(map(is_, recordings_of(session, setup), recordings_of(origin, setup)))


def _with_refits(session: Session, key: int, runs: int, progress: Progress) -> Result:
    with workers() as pool:
        return session.with_refits(key, runs=runs, progress=progress, executor=pool).result(key)


def _exercise(progress: Progress) -> None:
    example = examples()["heater"]
    session = Session().with_data(example.dataset()[:300])
    for method in example.methods:
        session.identify(method, progress=progress)
