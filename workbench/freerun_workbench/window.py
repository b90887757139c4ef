"""The main window. It only puts the parts together."""

from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QFrame,
    QMainWindow,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from freerun.session.document import Session
from freerun_workbench.menus import Menus
from freerun_workbench.panels.data import DataPanel
from freerun_workbench.panels.model import ModelPanel
from freerun_workbench.panels.results import ResultsPanel
from freerun_workbench.panels.start import StartScreen
from freerun_workbench.panels.status import JobBar
from freerun_workbench.prompts import Prompts
from freerun_workbench.theme import apply_theme
from freerun_workbench.views.tabs import ViewTabs
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.work.bench import Bench

_LEFT, _BOTTOM = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.BottomDockWidgetArea
_ROOMY = QSize(1400, 860)  # on a screen too small for this, the window starts maximised
_RETRY_CLOSE_MS = 50


class Remembering(Protocol):
    """A part whose state is saved with the session."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


class Window(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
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
        self.jobs = JobBar(bench.runner)
        self.prompts = Prompts(self, bench, self.view_state)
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

    def view_state(self) -> dict[str, Any]:
        return {name: part.state() for name, part in self._parts.items()}

    def load(self, session: Session, path: Path | None) -> None:
        """Replace the open session, once its work is safe."""

        def replace() -> None:
            self.notice.clear()
            self.bench.document.reset(session, path)
            for name, part in self._parts.items():
                try:
                    part.restore(session.view.get(name, {}))
                except (AttributeError, KeyError, TypeError, ValueError):
                    part.restore({})  # a view that cannot be shown must not cost the session

        self.prompts.before_losing_work(replace)

    def reuse_options(self) -> None:
        document = self.bench.document
        self.model.show_method(document.session.result(document.selection.result).method)

    def go_to_view(self, title: str) -> None:
        self.tabs.show_view(title).canvas.setFocus()

    def go_to_dock(self, title: str) -> None:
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
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.bench.files.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.bench.files.is_saving:
            QTimer.singleShot(_RETRY_CLOSE_MS, self, self.close)
        elif not self._may_close:
            self.prompts.before_losing_work(self.close_without_asking)
        event.setAccepted(self._may_close)
        if self._may_close:
            self.bench.settings.setValue("geometry", self.saveGeometry())
            self.bench.settings.setValue("docks", self.saveState())
            self.hide()  # a job may take a moment to notice that it is cancelled
            self.bench.close()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self._pages.addWidget(self.tabs)
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.notice)
        layout.addWidget(self._pages, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(self.jobs)
        self.setCorner(Qt.Corner.BottomLeftCorner, _LEFT)
        panels = {
            "Data": _scrolled(self.data),
            "Model": _scrolled(self.model),
            "Results": self.results,
        }
        self.docks = {title: QDockWidget(title, self) for title in panels}
        for title, panel in panels.items():
            self.docks[title].setObjectName(title)
            self.docks[title].setWidget(panel)

    def _connect(self) -> None:
        bench = self.bench
        bench.document.changed.connect(self._refresh)
        bench.files.failed.connect(self.notice.say)
        bench.files.data_added.connect(self.notice.clear)
        bench.files.saved.connect(self.notice.clear)
        bench.files.saved.connect(self.jobs.say)
        bench.files.session_read.connect(self.load)
        bench.fitter.dropped.connect(self.jobs.say)
        self.data.found.connect(self.tabs.views["Signals"].notice.say)
        self.start.browse.connect(self.prompts.open)
        self.results.reused.connect(self.reuse_options)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)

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
        for view in self.tabs.views.values():
            view.restyle()

    def _refresh(self) -> None:
        document = self.bench.document
        self._pages.setCurrentWidget(self.tabs if document.setup else self.start)
        name = document.path.name if document.path else "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Freerun")
        self.setWindowModified(document.modified)


def _scrolled(panel: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(panel)
    return area
