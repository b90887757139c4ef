"""Opening and saving, in the background."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

from freerun.core import Progress
from freerun.data.preparation.base import roles_before_each
from freerun.data.recording import Recording
from freerun.readers.options import ReadOptions, named_options
from freerun.session.document import Session
from freerun.session.drafts import ChangedElsewhere, revision_of
from freerun.session.examples import examples
from freerun.session.setup import Setup
from freerun.session.storage import is_session
from freerun_workbench.work.document import Document
from freerun_workbench.work.draft import File, Label, Outcome, Plan, attempt, roles_of
from freerun_workbench.work.fitter import Fitter
from freerun_workbench.work.jobs import Job, JobRunner

_MOST_RECENT = 8


class Files(QObject):
    failed = Signal(str)
    data_added = Signal()
    held_back = Signal(object)  # `File`s that need the import view
    saved = Signal(str)
    session_read = Signal(object, object, str)  # its path and revision; a listener may let it in
    clashed = Signal(str, object)  # the file has changed elsewhere; and a call that replaces it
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
        """A data file joins the session. A session file is offered through `session_read`.

        A file with several tables, or that some option could make readable, is `held_back`.
        """
        path = path.absolute()
        work, done = partial(_read, path), partial(self._arrived, path)
        self._runner.submit("files", f"Reading {path.name}", work, done, self.failed.emit)

    def open_together(self, paths: Sequence[Path]) -> None:
        """Sessions are opened, and the data files are `held_back`."""
        paths = [path.absolute() for path in paths]

        def sort(sessions: list[Path]) -> None:
            for path in sessions:
                self.open(path)
            if others := [File(path) for path in paths if path not in sessions]:
                self.held_back.emit(others)

        def find(_: Progress) -> list[Path]:
            return [path for path in paths if is_session(path)]

        self._runner.submit("files", "Opening", find, sort, self.failed.emit)

    def add(
        self,
        plans: Sequence[Plan],
        paths: Sequence[Path],
        then: Callable[[], object],
        failed: Callable[[str], object],
    ) -> Job | None:
        """As one edit. `paths` go on the list of recent files."""
        before = self._document.session

        def added_to(session: Session) -> Session:
            return reduce(lambda grown, plan: plan.added_to(grown), plans, session)

        def work(progress: Progress) -> Session:
            """Slow for a big recording, which is compared with those in the session."""
            for plan in plans:
                plan.check(progress)
            return added_to(before)

        def land(after: Session) -> None:
            now = self._document.session
            self._document.add_data("add data", after if now is before else added_to(now))
            for path in paths:
                self._remember(path)
            self.data_added.emit()
            then()

        return self._runner.submit("files", "Importing", work, land, failed)

    def open_example(self, name: str) -> None:
        example = examples()[name]

        def add(recording: Recording) -> None:
            definition = example.definition
            ins, outs = ([entry["name"] for entry in definition[s]] for s in ("inputs", "outputs"))
            self.add([Plan([recording], ins, outs)], [], fit, self.failed.emit)

        def fit() -> None:
            for method in example.methods:
                self._fitter.fit(method)

        title = f"Simulating {example.title}"
        self._runner.submit("files", title, lambda _: example.recording(), add, self.failed.emit)

    def save(
        self,
        path: Path,
        view: dict[str, Any],
        then: Callable[[], object] | None = None,
        *,
        regardless: bool = False,
    ) -> None:
        """`regardless` of what others have saved there since."""
        session, opened = self._document.session, self._opened_sessions
        revisions = self._document.revisions

        def work(progress: Progress) -> ChangedElsewhere | None:
            # Kept up here, since the next save may start before this one has been heard of.
            target = path.resolve()
            known = None if regardless else revisions.get(target)
            try:
                revisions[target] = session.replace(view=view).save(path, progress, revision=known)
            except ChangedElsewhere as clash:
                return clash
            return None

        def done(clash: ChangedElsewhere | None) -> None:
            if clash and opened == self._opened_sessions:
                self.clashed.emit(str(clash), partial(self.save, path, view, then, regardless=True))
                return
            if clash:
                self.failed.emit(f"{clash} It was left as it is.")
                return
            if opened == self._opened_sessions:
                self._document.mark_saved(session, path)
            self._remember(path)
            self.saved.emit(f"Saved {path}")
            if then:
                then()

        title = f"Saving {path.name}"
        self._last_save = self._runner.submit("files", title, work, done, self.failed.emit)

    def export(self, path: Path, work: Callable[[Progress], list[Path]]) -> None:
        """`work` writes this file and any that go with it."""

        def done(paths: list[Path]) -> None:
            self.saved.emit(" and ".join([f"Wrote {path}", *(each.name for each in paths[1:])]))

        title = f"Writing {path.name}"
        self._last_save = self._runner.submit("files", title, work, done, self.failed.emit)

    def _arrived(self, path: Path, content: tuple[Session, str] | Outcome) -> None:
        if isinstance(content, tuple):
            self._remember(path)
            self.session_read.emit(content[0], path, content[1])
        elif content.preview and len(content.preview.recording.tables) == 1:
            plan = Plan([content.preview.recording], [], [])
            self.add([plan], [path], lambda: None, self.failed.emit)
        else:
            self.held_back.emit([File(path, outcome=content, settled=True)])

    def _remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        self._settings.setValue("recent", [str(each) for each in paths[:_MOST_RECENT]])
        self.recent_changed.emit()

    def _count_session(self) -> None:
        self._opened_sessions += 1


def files_as_imported(session: Session, setup: Setup) -> list[File]:
    """A data set's files, with the options, tables, names and roles that it took from them."""
    files: dict[str, File] = {}
    channels, sides = setup.raw_channels(session.recordings), (setup.inputs, setup.outputs)
    roles = roles_of(*(sorted(roles_before_each(setup.steps, channels, s)[0]) for s in sides))
    for part in (part for source in setup.sources for part in (source, *source.beside)):
        recording = session.recordings[part.recording]
        if not recording.source:
            continue
        new = File(Path(recording.source), ReadOptions().replace(**recording.options), roles=roles)
        file, table = files.setdefault(recording.source, new), recording.tables[part.table]
        index = table.number - 1 if table.number else part.table
        file.ticks = {0: False} | file.ticks | {index: True}
        for old, own in zip(table.channels_in_file, table.channels, strict=False):
            file.labels[index, old.name] = Label(own.name, own.unit, roles.get(own.name, ""))
    return list(files.values())


def _read(path: Path, progress: Progress) -> tuple[Session, str] | Outcome:
    if is_session(path):
        revision = revision_of(path)  # first, so that a save meanwhile is noticed
        return Session.open(path, progress), revision
    outcome = attempt(path, ReadOptions(), True, progress)
    if outcome.problem and not named_options(str(outcome.problem)):
        raise outcome.problem
    return outcome
