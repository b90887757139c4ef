"""The menus, the tool bar and their shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import qtawesome
from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

from freerun.search.auto import Auto
from freerun.session.document import Session
from freerun.session.examples import examples
from freerun_workbench.exporting.menu import ExportMenu
from freerun_workbench.help.showing import show_about, show_manual
from freerun_workbench.panels.score_table import COLUMNS
from freerun_workbench.theme import CHOICES, current_theme
from freerun_workbench.widgets.text import menu_text
from freerun_workbench.work.datasets import unused_name

if TYPE_CHECKING:
    from freerun_workbench.window import Window

_Keys = QKeySequence.StandardKey
_TOOLS = {
    "Open": "folder-open-outline",
    "Import": "table-arrow-left",
    "Save": "content-save-outline",
    "Undo": "undo",
    "Redo": "redo",
    "Auto-identify": "auto-fix",
    "Fit": "play-outline",
    "Studies": "chart-histogram",
    "Export": "export-variant",
}


class Menus(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._bench, self._document = window, window.bench, window.bench.document
        self.actions: dict[str, QAction] = {}  # by plain title
        self._conditions: dict[QAction, Callable[[], object]] = {}
        bar = window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._model_menu(bar.addMenu("&Model"))
        self._study_menu(bar.addMenu("&Study"))
        self.export = ExportMenu(self._bench, window.prompts, window.tabs, window.results, window)
        bar.addMenu(self.export)
        self.actions |= {"Export": QAction("Export", self), **self.export.entries}
        self.actions["Export"].setMenu(self.export)
        self._view_menu(bar.addMenu("&View"))
        self._help_menu(bar.addMenu("&Help"))
        self._tool_bar()
        self._document.changed.connect(self._enable)
        self._bench.importer.changed.connect(self._enable)
        self._bench.studier.changed.connect(self._enable)
        window.tabs.currentChanged.connect(self._enable)
        self._enable()

    def restyle(self) -> None:
        theme = current_theme()
        for name, icon in _TOOLS.items():
            picture = qtawesome.icon(f"mdi6.{icon}", color=theme.text, color_disabled=theme.border)
            self.actions[name].setIcon(picture)

    def _add(
        self,
        menu: QMenu,
        title: str,
        slot: Callable[[], object],
        keys: str | _Keys = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = menu.addAction(title)
        action.triggered.connect(lambda: slot())
        action.setShortcut(QKeySequence(keys))
        self.actions[title.replace("&", "").rstrip("…")] = action
        if when:
            self._conditions[action] = when
        return action

    def _file_menu(self, menu: QMenu) -> None:
        window, prompts, files = self._window, self._window.prompts, self._bench.files
        self._add(menu, "&New session", lambda: window.load(Session(), None), _Keys.New)
        self._add(menu, "&Open…", window.open_files, _Keys.Open)
        self._add(menu, "&Import…", window.import_files, "Ctrl+I")
        self._add(menu, "Import a&gain…", window.import_again, "Ctrl+Shift+I", window.source_files)
        self.recent = menu.addMenu("Open &recent")
        files.recent_changed.connect(self._list_recent)
        self._list_recent()
        simulated = menu.addMenu("Open simulated &example")
        for name, example in examples().items():
            self._add(simulated, example.title, partial(files.open_example, name))
        menu.addSeparator()
        self._add(menu, "&Save", prompts.save, _Keys.Save, self._has_work)
        self._add(menu, "Save &as…", prompts.save_as, "Ctrl+Shift+S", self._has_work)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        history = self._document.history
        for name, action, keys in (
            ("Undo", history.createUndoAction(self), _Keys.Undo),
            ("Redo", history.createRedoAction(self), _Keys.Redo),
        ):
            action.setShortcuts(keys)
            self.actions[name] = action
            menu.addAction(action)
        self._add(menu, "&Paste data", self._window.paste, _Keys.Paste)
        menu.addSeparator()
        for title, slot in {
            "Re&name data set…": self._window.prompts.rename_data,
            "&Duplicate data set": self._duplicate_data,
            "Re&move data set": self._remove_data,
        }.items():
            self._add(menu, title, slot, when=self._shows_data)

    def _model_menu(self, menu: QMenu) -> None:
        window, document, fitter = self._window, self._document, self._bench.fitter
        self._add(menu, "Auto-&identify", lambda: window.model.fit(Auto()), "F4", self._shows_data)
        fit = self._add(menu, "&Fit", window.model.fit, when=self._shows_data)
        fit.setShortcuts([QKeySequence("Ctrl+Return"), QKeySequence("F5")])
        self._add(menu, "Refit &stale models", fitter.refit_stale, "Ctrl+R", lambda: document.stale)
        self._add(menu, "&Cancel running work", window.escape, "Esc")
        menu.addSeparator()
        selected = partial(getattr, document, "results")
        of_selected = [
            self._add(menu, "Copy &options to the form", window.reuse_options, when=selected),
            self._add(
                menu,
                "Refit on &all data",
                fitter.refit_on_all_data,
                when=lambda: document.can_refit_on_all_data,
            ),
            self._add(menu, "Re&move model", self._remove_model, _Keys.Delete, selected),
        ]
        of_selected[-1].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        window.results.table.addActions(of_selected)
        order = menu.addMenu("Sort &by")
        for name, title in {"": "Rank", **{n: c.title for n, c in COLUMNS.items()}}.items():
            order.addAction(title, partial(window.results.sort_by, name))

    def _study_menu(self, menu: QMenu) -> None:
        view = self._window.studies
        menu.addMenu(view.sources)
        self._add(
            menu,
            "Take the selected &model as the truth",
            view.sources.of_selected_model,
            when=lambda: self._document.results,
        )
        menu.addSeparator()
        self._add(menu, "&Run or stop", view.run_or_stop, "F6", self._shows_studies)
        self._add(menu, "Save test &signal…", view.ask_to_save_signal, when=self._shows_studies)
        self._add(menu, "Remove study", view.remove, when=self._shows_studies)

    def _view_menu(self, menu: QMenu) -> None:
        window = self._window
        of_data = (title for title in window.tabs.views if title != window.studies.title)
        for number, title in enumerate(of_data, 1):
            go = partial(window.go_to_view, title)
            self._add(menu, title, go, f"Ctrl+{number}", self._shows_data)
        self._add(menu, "Studies", window.show_studies, "Ctrl+M", self._shows_panels)
        self._add(menu, "Reset &zoom", lambda: window.tabs.current.canvas.show_all(), "Ctrl+0")
        menu.addSeparator()
        for number, title in enumerate(window.docks, 1):
            go = partial(window.go_to_dock, title)
            self._add(menu, f"&{title} panel", go, f"Alt+{number}", self._shows_panels)
        self._add(menu, "Reset &layout", window.reset_layout, when=self._shows_panels)
        menu.addSeparator()
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for choice in CHOICES:
            action = self._add(themes, f"&{choice.title()}", partial(window.set_theme, choice))
            action.setCheckable(True)
            action.setChecked(choice == window.theme)
            group.addAction(action)

    def _help_menu(self, menu: QMenu) -> None:
        self._add(menu, "&Manual", partial(show_manual, self._window), "F1")
        self._add(menu, "&About Freerun", partial(show_about, self._window))

    def _tool_bar(self) -> None:
        bar = self._window.addToolBar("Tools")
        bar.setObjectName("tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for name in _TOOLS:
            if name in ("Undo", "Auto-identify", "Export"):
                bar.addSeparator()
            self.actions[name].setIconText(name)
            self.actions[name].setIconVisibleInMenu(False)
            bar.addAction(self.actions[name])
        if isinstance(button := bar.widgetForAction(self.actions["Export"]), QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._bench.files.recent:
            self.recent.addAction(menu_text(str(path)), partial(self._bench.files.open, path))
        self.recent.setEnabled(not self.recent.isEmpty())

    def _enable(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def _shows_panels(self) -> bool:
        return not self._window.is_importing

    def _shows_data(self) -> bool:
        return self._document.setup is not None and self._shows_panels()

    def _shows_studies(self) -> bool:
        return self._window.tabs.current is self._window.studies and self._shows_panels()

    def _has_work(self) -> bool:
        document = self._document
        has_studies = document.session.studies or self._bench.studier.live
        return bool(document.setup or document.modified or has_studies)

    def _duplicate_data(self) -> None:
        document = self._document
        if setup := document.setup:
            copy = setup.replace(name=unused_name(document.session, setup.name))
            document.add_data("duplicate data set", document.session.with_setup(copy))

    def _remove_data(self) -> None:
        if (key := self._document.selection.data) is not None:
            self._document.edit("remove data set", self._document.session.without_data(key))

    def _remove_model(self) -> None:
        if (key := self._document.selection.result) is not None:
            self._document.edit("remove model", self._document.session.without_result(key))
