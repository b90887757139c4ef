"""Opening and saving, in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

import freerun
from freerun.core import Progress
from freerun.data.recording import Recording
from freerun.session.document import Session
from freerun.session.examples import examples
from freerun.session.storage import is_session
from freerun_workbench.work.datasets import unused_name
from freerun_workbench.work.document import Document
from freerun_workbench.work.fitter import Fitter
from freerun_workbench.work.jobs import Job, JobRunner

_MOST_RECENT = 8


class Files(QObject):
    failed = Signal(str)
    data_added = Signal()
    saved = Signal(str)
    session_read = Signal(object, object)  # and its path; whoever listens may let it in
    recent_changed = Signal()

    def __init__(
        self, document: Document, runner: JobRunner, fitter: Fitter, settings: QSettings
    ) -> None:
        super().__init__(document)
        self._document, self._runner, self._fitter = document, runner, fitter
        self._settings = settings
        self._opened_sessions = 0
        self._last_save: Job | None = None
        document.replaced.connect(self._count_session)

    @property
    def recent(self) -> list[Path]:
        stored = self._settings.value("recent") or []
        return [Path(path) for path in (stored if isinstance(stored, list) else [str(stored)])]

    @property
    def is_saving(self) -> bool:
        return self._last_save in self._runner.jobs

    def open(self, path: Path) -> None:
        """A data file joins the session. A session file is offered through `session_read`."""
        path = path.absolute()
        work, done = partial(_read, path), partial(self._arrived, path)
        self._runner.submit("files", f"Reading {path.name}", work, done, self.failed.emit)

    def open_example(self, name: str) -> None:
        example = examples()[name]

        def add(recording: Recording) -> None:
            definition = example.definition
            sides = ([entry["name"] for entry in definition[s]] for s in ("inputs", "outputs"))
            self._add(recording, *sides)
            for method in example.methods:
                self._fitter.fit(method)

        title = f"Simulating {example.title}"
        self._runner.submit("files", title, lambda _: example.recording(), add, self.failed.emit)

    def save(
        self, path: Path, view: dict[str, Any], then: Callable[[], object] | None = None
    ) -> None:
        session, opened = self._document.session, self._opened_sessions

        def done(_: None) -> None:
            if opened == self._opened_sessions:
                self._document.mark_saved(session, path)
            self._remember(path)
            self.saved.emit(f"Saved {path}")
            if then:
                then()

        work = partial(session.replace(view=view).save, path)
        title = f"Saving {path.name}"
        self._last_save = self._runner.submit("files", title, work, done, self.failed.emit)

    def _arrived(self, path: Path, content: Session | Recording) -> None:
        self._remember(path)
        if isinstance(content, Session):
            self.session_read.emit(content, path)
        else:
            self._add(content, [], [])

    def _add(self, recording: Recording, inputs: list[str], outputs: list[str]) -> None:
        session = self._document.session
        name = unused_name(session, recording.name)
        session = session.with_data(recording, inputs, outputs, name=name)
        self._document.edit("add data", session, data=list(session.datasets)[-1])
        self.data_added.emit()

    def _remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        self._settings.setValue("recent", [str(each) for each in paths[:_MOST_RECENT]])
        self.recent_changed.emit()

    def _count_session(self) -> None:
        self._opened_sessions += 1


def _read(path: Path, progress: Progress) -> Session | Recording:
    return Session.open(path, progress) if is_session(path) else freerun.read(path, progress)
