"""The Export menu, whose entries for plots and tables are also on their right click."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from freerun.analysis.details.presenter import TextTable
from freerun.core import Progress
from freerun.export.formats import FORMATS, MODEL_FORMATS, export_to
from freerun.export.pictures import picture
from freerun.export.sheets import Columns, as_csv, as_pasted, chart_columns
from freerun.export.tables import models_table, result_tables
from freerun.export.templates import identifier
from freerun.export.writing import write_files
from freerun_workbench.exporting.applier import Applier
from freerun_workbench.forms.editors import commit_typing
from freerun_workbench.panels.results import ResultsPanel
from freerun_workbench.prompts import Prompts
from freerun_workbench.views.tabs import ViewTabs
from freerun_workbench.widgets.grid import Grid
from freerun_workbench.work.bench import Bench

Numbers = Callable[[], Columns | Sequence[TextTable]]
"""Called on a job's thread."""
_ENDINGS = {"script": "script", "report": "report", "control": "control", "scipy": "scipy"}


class ExportMenu(QMenu):
    def __init__(
        self, bench: Bench, prompts: Prompts, tabs: ViewTabs, results: ResultsPanel, parent: QWidget
    ) -> None:
        super().__init__("E&xport", parent)
        self._bench, self._document = bench, bench.document
        self._prompts, self._tabs = prompts, tabs
        self.entries: dict[str, QAction] = {}  # by plain title
        self._conditions: dict[QAction, Callable[[], object]] = {}
        of_model = self._add_files()
        self.addSeparator()
        of_plot = [
            self._add("Plot as &PNG…", partial(self._save_plot, "png"), self._has_plot),
            self._add("Plot as S&VG…", partial(self._save_plot, "svg"), self._has_plot),
            self._add("&Copy plot", self._copy_plot, self._has_plot, "Ctrl+Shift+C"),
        ]
        of_view = self._add_numbers("numbers in view", self._of_view, self._has_numbers)
        self.addSeparator()
        of_table = self._add_numbers("table of models", self._of_models, self._has_model)
        of_details = self._add_numbers("model details", self._of_details, self._has_model)
        self.addSeparator()
        applier = Applier(bench, prompts)
        self._add("Apply the model to &another recording…", applier.ask_recording, self._has_model)
        self._add("Apply a saved model to &this recording…", applier.ask_model, self._has_data)
        for view in tabs.views.values():
            self._offer(view.canvas, of_plot + of_view)
            for grid in view.findChildren(Grid):
                self._offer(grid, of_view)
        self._offer(results.table, [of_model, *of_table])
        self._offer(results.details, [*of_details, self._copy_selection(results)])
        self.aboutToShow.connect(self._enable)
        bench.document.changed.connect(self._enable)
        bench.runner.changed.connect(self._enable)  # a plot is there once its job has landed
        tabs.currentChanged.connect(self._enable)
        self._enable()

    def _add_files(self) -> QAction:
        models = self.addMenu("Export the &model as")
        self._conditions[models.menuAction()] = self._has_model
        for name, each in MODEL_FORMATS.items():
            self._add(f"{each.title}…", partial(self._export, name), self._has_model, menu=models)
        self._add("&Report…", partial(self._export, "report"), self._has_work, "Ctrl+E")
        self._add("&Script that repeats the work…", partial(self._export, "script"), self._has_data)
        return models.menuAction()

    def _add_numbers(
        self, what: str, numbers: Callable[[], Numbers], when: Callable[[], object]
    ) -> list[QAction]:
        return [
            self._add(f"{what.capitalize()} as CSV…", lambda: self._save(what, numbers()), when),
            self._add(f"Copy {what}", lambda: self._copy(numbers()), when),
        ]

    def _add(
        self,
        title: str,
        slot: Callable[[], object],
        when: Callable[[], object],
        keys: str = "",
        menu: QMenu | None = None,
    ) -> QAction:
        action = (menu or self).addAction(title)
        action.triggered.connect(lambda: slot())
        action.setShortcut(QKeySequence(keys))
        self.entries[title.replace("&", "").rstrip("…")] = action
        self._conditions[action] = when
        return action

    def _offer(self, widget: QWidget, actions: list[QAction]) -> None:
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        widget.addActions(actions)

    def _copy_selection(self, results: ResultsPanel) -> QAction:
        action = QAction("Copy selected text", self)
        action.triggered.connect(results.details.copy)
        return action

    def _enable(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def _has_model(self) -> bool:
        return self._document.selection.result is not None

    def _has_data(self) -> bool:
        return self._document.setup is not None

    def _has_work(self) -> bool:
        return self._has_data() or bool(self._document.session.studies)

    def _has_plot(self) -> bool:
        return self._tabs.isVisible() and self._tabs.current.drawing is not None

    def _has_numbers(self) -> bool:
        return self._has_plot() or bool(self._grids())

    def _grids(self) -> list[Grid]:
        return [grid for grid in self._tabs.current.findChildren(Grid) if grid.isVisible()]

    def _of_view(self) -> Numbers:
        if drawing := self._tabs.current.drawing:
            return partial(chart_columns, drawing.chart)
        tables = list(map(_as_shown, self._grids()))
        return lambda: tables

    def _of_models(self) -> Numbers:
        session, data = self._document.session, self._document.selection.data or 0
        return lambda: [models_table(session, data)]

    def _of_details(self) -> Numbers:
        return partial(
            result_tables, self._document.session.result(self._document.selection.result)
        )

    def _export(self, name: str) -> None:
        commit_typing()
        session, chosen = self._document.session, FORMATS[name]
        key = self._document.selection.result if name in MODEL_FORMATS else None

        def write(path: Path, progress: Progress) -> list[Path]:
            return export_to(session, path, name, result=key, overwrite=True, progress=progress)

        self._ask(chosen.title, _ENDINGS.get(name, "model"), chosen.suffix, write)

    def _save(self, what: str, numbers: Numbers) -> None:
        ending = self._tabs.current.title if "view" in what else what
        self._ask(
            "CSV", ending, ".csv", lambda path, _: write_files({path: as_csv(numbers())}, True)
        )

    def _save_plot(self, kind: Literal["png", "svg"]) -> None:
        draw, title = self._picture(kind), self._tabs.current.title
        self._ask(
            kind.upper(), title, f".{kind}", lambda path, _: write_files({path: draw()}, True)
        )

    def _picture(self, kind: Literal["png", "svg"]) -> Callable[[], bytes]:
        view = self._tabs.current
        assert view.drawing is not None
        return partial(picture, view.drawing.chart, kind, view.canvas.ranges)

    def _ask(
        self, title: str, ending: str, suffix: str, write: Callable[[Path, Progress], list[Path]]
    ) -> None:
        usual = self._prompts.suggestion()
        name = identifier(f"{usual.stem[:24]} {ending.lower()}", "session") + suffix
        self._prompts.ask_where(
            f"Export: {title}",
            usual.with_name(name),
            f"{title} (*{suffix})",
            lambda path: self._bench.files.export(path, partial(write, path)),
        )

    def _copy(self, numbers: Numbers) -> None:
        self._to_clipboard(lambda: as_pasted(numbers()))

    def _copy_plot(self) -> None:
        self._to_clipboard(self._picture("png"))

    def _to_clipboard(self, make: Callable[[], str | bytes]) -> None:
        def land(content: str | bytes) -> None:
            if isinstance(content, str):
                QApplication.clipboard().setText(content)
            else:
                QApplication.clipboard().setImage(QImage.fromData(content))
            files.saved.emit("Copied to the clipboard")

        files = self._bench.files
        self._bench.runner.submit("files", "Copying", lambda _: make(), land, files.failed.emit)


def _as_shown(grid: Grid) -> TextTable:
    columns = range(grid.columnCount())
    items = [[grid.horizontalHeaderItem(column) for column in columns]]
    items += [[grid.item(row, column) for column in columns] for row in range(grid.rowCount())]
    headings, *rows = ([item.text() if item else "" for item in row] for row in items)
    return TextTable(grid.accessibleName(), headings, rows)
