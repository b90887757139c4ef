"""The main window. It only puts the parts together."""

import logging
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol, cast

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QSizePolicy,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from freerun.core.option_text import format_option
from freerun.data.health import Remedy
from freerun.readers import Pasted
from freerun.registry import METHODS
from freerun.session.document import Session
from freerun.session.snapshots import Origin
from freerun_workbench.importing.view import ImportView
from freerun_workbench.menus import Menus
from freerun_workbench.panels.data import DataPanel
from freerun_workbench.panels.model import ModelPanel
from freerun_workbench.panels.results import ResultsPanel
from freerun_workbench.panels.start import StartScreen
from freerun_workbench.panels.status import JobBar
from freerun_workbench.prompts import Prompts
from freerun_workbench.safety.autosave import Autosaver
from freerun_workbench.safety.guard import guard_overrides
from freerun_workbench.safety.recovery import RecoveryOffer
from freerun_workbench.theme import apply_theme
from freerun_workbench.views.studies import StudiesView
from freerun_workbench.views.tabs import ViewTabs
from freerun_workbench.widgets.layout import scrolled
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import recordings_of
from freerun_workbench.work.draft import File
from freerun_workbench.work.files import files_as_imported

_LEFT, _BOTTOM = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.BottomDockWidgetArea
_ROOMY = QSize(1400, 860)  # on a screen too small for this, the window starts maximised
_RETRY_CLOSE_MS = 50
_log = logging.getLogger(__name__)


class Remembering(Protocol):
    """A part whose state is saved with the session."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


class Window(QMainWindow):
    def __init__(self, settings: QSettings, recovery_folder: Path | None = None) -> None:
        """With no `recovery_folder`, autosave uses one beside the settings."""
        guard_overrides()
        super().__init__()
        self.bench = bench = Bench(self, settings)
        self.theme = str(settings.value("theme", "system"))
        apply_theme(self, self.theme)
        self.setWindowIcon(QIcon(str(files("freerun_resources") / "icon.svg")))
        self.setAcceptDrops(True)
        self.notice = Notice(closable=True)
        self.start, self.tabs = StartScreen(bench.files, self.windowIcon()), ViewTabs(bench)
        self.data, self.model, self.results = (
            DataPanel(bench),
            ModelPanel(bench),
            ResultsPanel(bench),
        )
        self.import_view = ImportView(bench)
        self.studies = cast(StudiesView, self.tabs.views[StudiesView.title])
        self._put_away: QByteArray | None = None  # the docks' places, while a view needs their room
        self._hidden_docks: tuple[str, ...] = ()
        self.jobs = JobBar(bench.runner)
        self.prompts = Prompts(self, bench, self.state_to_save)
        folder = recovery_folder or Path(settings.fileName()).with_name("recovery")
        self.autosaver = Autosaver(bench, folder, self.state_to_save)
        self.recovery = RecoveryOffer(bench.runner, self.autosaver, self.prompts, self._recover)
        self._parts: dict[str, Remembering] = {
            "selection": bench.document,
            "form": self.model,
            "results": self.results,
            "views": self.tabs,
        }
        self._may_close = False
        self._lay_out()
        self.menus = Menus(self)
        self.menus.restyle()
        self._connect()
        self._restore_layout()
        self._refresh()
        self.recovery.offer_next()

    def view_state(self) -> dict[str, Any]:
        return {name: part.state() for name, part in self._parts.items()}

    def state_to_save(self) -> dict[str, Any]:
        try:
            return self.view_state()
        except Exception:
            _log.exception("The state of the window is left out of the session")
            return {}  # a fault in a view must not stand in the way of saving

    def load(self, session: Session, path: Path | None, revision: str = "") -> None:
        """Replace the open session, once its work is safe."""
        self.prompts.before_losing_work(partial(self._replace, session, Origin(path, revision)))

    @property
    def is_importing(self) -> bool:
        return bool(self.bench.importer.files)

    def take_files(self, paths: Sequence[Path]) -> None:
        """One file goes straight in if it can. Several go to the import view."""
        if len(paths) == 1 and not self.is_importing:
            self.bench.files.open(paths[0])
        elif paths:
            self.bench.files.open_together(paths)

    def take(self, content: QMimeData) -> None:
        """What was dropped or pasted."""
        if paths := _paths_in(content):
            self.take_files(paths)
        elif content.text().strip():
            self.bench.importer.add([File(Pasted(content.text()))])
        else:
            self.notice.say("There is no table to paste. Copy some cells or lines of text first.")

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData() or QMimeData())

    def open_files(self) -> None:
        self.take_files(self.prompts.choose_files("Open"))

    def import_files(self) -> None:
        self.bench.files.open_together(self.prompts.choose_files("Import"))

    def source_files(self) -> list[Path]:
        """Of the current data set."""
        session, setup = self.bench.document.session, self.bench.document.setup
        recordings = recordings_of(session, setup) if setup else []
        return [Path(each.source) for each in recordings if each.source]

    def import_again(self) -> None:
        if setup := self.bench.document.setup:
            self.bench.importer.add(files_as_imported(self.bench.document.session, setup))

    def escape(self) -> None:
        if not self.jobs.cancel():
            self.bench.importer.close()

    def reuse_options(self) -> None:
        document = self.bench.document
        method = document.session.result(document.selection.result).method
        if method.kind in METHODS:  # a saved model has no options
            self.model.show_method(method)

    def go_to_view(self, title: str) -> None:
        view = self.tabs.show_view(title)
        (view.focusProxy() or view.canvas).setFocus()

    def show_studies(self) -> None:
        self.go_to_view(StudiesView.title)

    def go_to_dock(self, title: str) -> None:
        if title in self._hidden_docks:
            self.tabs.setCurrentIndex(0)
        dock = self.docks[title]
        dock.show()
        dock.raise_()
        dock.activateWindow()
        {"Data": self.data, "Model": self.model, "Results": self.results}[title].setFocus()

    def set_theme(self, choice: str) -> None:
        self.theme = choice
        self.bench.settings.setValue("theme", choice)
        self._restyle()

    def reset_layout(self) -> None:
        data, model, results = self.docks.values()
        self._hidden_docks, self._put_away = (), None
        for dock, area in ((data, _LEFT), (model, _LEFT), (results, _BOTTOM)):
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.show()
        line = self.fontMetrics().height()
        self.resizeDocks([data], [21 * line], Qt.Orientation.Horizontal)
        self.resizeDocks(
            [data, model, results], [23 * line, 18 * line, 14 * line], Qt.Orientation.Vertical
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        content = event.mimeData()
        if _paths_in(content) or (event.source() is None and "\n" in content.text().strip()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # first, so that a fault in what follows leaves the window open
        if self.bench.files.is_saving:
            QTimer.singleShot(_RETRY_CLOSE_MS, self, self.close)
        elif not self._may_close:
            self.prompts.before_losing_work(self.close_without_asking)
        event.setAccepted(self._may_close)
        if self._may_close:
            self.bench.settings.setValue("geometry", self.saveGeometry())
            self.bench.settings.setValue("docks", self._put_away or self.saveState())
            self.hide()  # a job may take a moment to notice that it is cancelled
            self.bench.close()
            self.autosaver.close()
            self.recovery.withdraw()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def _replace(self, session: Session, origin: Origin, *, is_saved: bool = True) -> None:
        self.notice.clear()
        self.bench.importer.close()
        self.bench.document.reset(session, origin.path, origin.revision, is_saved=is_saved)
        for name, part in self._parts.items():
            try:
                part.restore(session.view.get(name, {}))
            except (AttributeError, KeyError, TypeError, ValueError):
                part.restore({})  # a view that cannot be shown must not cost the session
        if session.studies and not session.datasets:
            self.tabs.setCurrentWidget(self.studies)

    def _recover(self, session: Session, origin: Origin) -> None:
        self._replace(session, origin, is_saved=False)

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        # A page that is not on show must not set the window's least size.
        self.import_view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.addWidget(self.start)
        self._pages.addWidget(self.tabs)
        self._pages.addWidget(self.import_view)
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.recovery)
        layout.addWidget(self.notice)
        layout.addWidget(self._pages, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(self.jobs)
        self.setCorner(Qt.Corner.BottomLeftCorner, _LEFT)
        panels = {
            "Data": scrolled(self.data),
            "Model": scrolled(self.model),
            "Results": self.results,
        }
        self.docks = {title: QDockWidget(title, self) for title in panels}
        for title, panel in panels.items():
            self.docks[title].setObjectName(title)
            self.docks[title].setWidget(panel)

    def _connect(self) -> None:
        bench = self.bench
        bench.document.changed.connect(self._refresh)
        self.tabs.currentChanged.connect(self._refresh)
        self.studies.sources.chosen.connect(self.show_studies)
        bench.files.failed.connect(self.notice.say)
        bench.files.data_added.connect(self.notice.clear)
        bench.files.saved.connect(self.notice.clear)
        bench.files.saved.connect(self.jobs.say)
        bench.files.session_read.connect(self.load)
        bench.files.clashed.connect(self.prompts.settle_clash)
        self.autosaver.failed.connect(self.notice.say)
        bench.fitter.dropped.connect(self.jobs.say)
        bench.importer.changed.connect(self._refresh)
        bench.preparer.method_advised.connect(self._fit_as_advised)
        bench.preparer.reread.connect(self.import_again)
        self.start.browse.connect(self.open_files)
        self.import_view.browse.connect(self.import_files)
        self.results.reused.connect(self.reuse_options)
        self.results.details.expanded.connect(self.tabs.show_model_tables)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)

    def _fit_as_advised(self, remedy: Remedy) -> None:
        """The other options in the form, such as the delay, carry over."""
        state = self.model.state()
        advised = {name: format_option(value) for name, value in remedy.options.items()}
        self.model.restore(state | {"method": remedy.method, "options": state["options"] | advised})
        self.model.fit()

    def _restore_layout(self) -> None:
        room = self.screen().availableSize() * 0.92
        self.resize(room.boundedTo(_ROOMY))
        if self.size() != _ROOMY:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset_layout()
        for key, restore in (("geometry", self.restoreGeometry), ("docks", self.restoreState)):
            if isinstance(stored := self.bench.settings.value(key), QByteArray):
                restore(stored)

    def _restyle(self) -> None:
        apply_theme(self, self.theme)
        self.menus.restyle()
        self.data.channels.refresh()
        self.results.refresh()
        self.import_view.preview.restyle()
        for view in self.tabs.views.values():
            view.restyle()

    def _refresh(self) -> None:
        document = self.bench.document
        usual = self.tabs if document.setup or self.tabs.current is self.studies else self.start
        self._make_room()
        self._pages.setCurrentWidget(self.import_view if self.is_importing else usual)
        name = document.path.name if document.path else "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Freerun")
        self.setWindowModified(document.modified)

    def _make_room(self) -> None:
        """An import gets the whole window. A study gets the room of the docks it does not use."""
        hidden: tuple[str, ...] = ()
        if self.is_importing or self.tabs.current is self.studies:
            has_data = self.bench.document.setup and not self.is_importing
            hidden = ("Results",) if has_data else tuple(self.docks)
        if hidden == self._hidden_docks:
            return
        if self._put_away is not None:
            self.restoreState(self._put_away)
        self._hidden_docks, self._put_away = hidden, self.saveState() if hidden else None
        if self.is_importing:
            self.notice.clear()
        for title in hidden:
            self.docks[title].hide()


def _paths_in(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]
