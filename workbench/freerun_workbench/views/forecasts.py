"""The page of the Details view on which a model forecasts for a table."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFileDialog, QHeaderView, QPushButton, QVBoxLayout, QWidget

from freerun.data.recording import Recording
from freerun.export.forecasts import ForecastTable, write_forecasts
from freerun.readers import read
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.grid import Cell, Grid
from freerun_workbench.widgets.text import number, plain_label
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import unused_name

_MOST_CELLS = 12_000


class ForecastPage(QWidget):
    opened = Signal(int)  # the key of the data set that holds a new table
    failed = Signal(str)

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.table: ForecastTable | None = None
        self.grid, self.note = Grid("Forecasts"), plain_label(tone="muted", wrap=True)
        self.grid.setAlternatingRowColors(True)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.open_button, self.save_button = QPushButton("Open table…"), QPushButton("Save CSV…")
        self.open_button.clicked.connect(self._ask_to_open)
        self.save_button.clicked.connect(self._ask_to_save)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 4, 12, 4)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self.note)

    def show_table(self, table: ForecastTable | None) -> None:
        self.table = table
        self.save_button.setEnabled(table is not None)
        if table is None:
            return
        most = _MOST_CELLS // (len(table.data.inputs) + len(table.data.outputs) + 1)
        questions, flags = table.questions(most), table.forecast.flags[:most].tolist()
        names = [*(channel.label for channel in table.data.outputs), *questions]
        rows = [
            [
                Cell(str(n), numeric=True),
                *map(_forecast, table.forecast.values[n].tolist(), own),
                Cell(", ".join(sorted(set(own) - {""})), ink=QColor(current_theme().warning)),
                *(_input(float(column[n])) for column in questions.values()),
            ]
            for n, own in enumerate(flags)
        ]
        header = [Cell(name, numeric=True) for name in ("Row", *names)]
        header.insert(1 + len(table.data.outputs), Cell("Flag"))
        self.grid.fill(header, rows)
        self.grid.resizeColumnsToContents()
        more = f" The first {most} are shown; the CSV file has all." * (len(table.data) > most)
        self.note.setText(f"{table.summary} Forecasts are in bold, and the inputs follow.{more}")

    def open(self, path: Path) -> None:
        """The table joins the session as a data set, and the model stays on show."""
        title = f"Reading {path.name}"
        self._bench.runner.submit("files", title, partial(read, path), self._add, self.failed.emit)

    def save(self, path: Path) -> None:
        if table := self.table:
            self._bench.runner.submit(
                "files",
                f"Writing {path.name}",
                lambda _: write_forecasts(table, path, overwrite=True),  # the dialog has asked
                lambda _: None,
                self.failed.emit,
            )

    def _add(self, recording: Recording) -> None:
        document = self._bench.document
        name = unused_name(document.session, recording.name)
        session = document.session.with_data(recording, name=name)
        document.edit("add a table to forecast", session)
        self.opened.emit(list(session.datasets)[-1])

    def _ask_to_open(self) -> None:
        self._dialog("Forecast for a table", "All files (*)", self.open).open()

    def _ask_to_save(self) -> None:
        dialog = self._dialog("Save the forecasts", "CSV files (*.csv)", self.save)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("csv")
        dialog.open()

    def _dialog(self, title: str, kinds: str, then: Callable[[Path], None]) -> QFileDialog:
        dialog = QFileDialog(self, title, "", kinds)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda name: then(Path(name)))
        return dialog


def _forecast(value: float, flag: str) -> Cell:
    ink = QColor(current_theme().warning) if flag else None
    text = "undefined" if math.isnan(value) else number(value, 5)
    return Cell(text, flag, ink=ink, bold=True, numeric=True)


def _input(value: float) -> Cell:
    return Cell("" if math.isnan(value) else number(value, 5), numeric=True)
