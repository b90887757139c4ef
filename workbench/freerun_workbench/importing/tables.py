"""The import view's three tables: the sources, their channels and their first rows."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QTableWidget

from freerun.core import FreerunError
from freerun.readers.job import PREVIEW_ROWS
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.grid import Cell, Grid, tighten
from freerun_workbench.widgets.text import number
from freerun_workbench.work.draft import Part, Role
from freerun_workbench.work.importer import Importer

_Index = QModelIndex | QPersistentModelIndex
_Data = Qt.ItemDataRole
_ROLES: dict[int, Role] = {2: "in", 3: "out"}  # by column


class SourceList(Grid):
    """A row for each table of each file."""

    def __init__(self, importer: Importer) -> None:
        super().__init__("Files and tables")
        self._importer = importer
        self._parts: list[Part] = []
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.toggled.connect(lambda row, _: importer.toggle(self._parts[row]))
        self.refresh()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    @property
    def current(self) -> Part | None:
        return self._parts[max(self.currentRow(), 0)] if self._parts else None

    def show_part(self, part: Part) -> None:
        self.setCurrentCell(self._parts.index(part), 0)

    def refresh(self) -> None:
        current, self._parts = self.current, self._importer.parts
        rows = [[Cell(part.title, part.title, part.ticked), _size(part)] for part in self._parts]
        self.fill([Cell("File"), Cell("Rows", numeric=True)], rows)
        if self._parts:
            same_file = [i for i, p in enumerate(self._parts) if current and p.file is current.file]
            self.choose_row(
                same_file[min(current.index, len(same_file) - 1)] if current and same_file else 0
            )
        line = self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height() + line * min(len(rows), 6) + 4
        )


def _size(part: Part) -> Cell:
    if not part.file.settled:
        return Cell("…", numeric=True)
    if part.table is None:
        return Cell("not read", ink=QColor(current_theme().warning), numeric=True)
    return Cell(f"{len(part.table.values):,}", numeric=True)


class LabelList(Grid):
    """The names, units and roles that a table's channels are to have."""

    refused = Signal(str)

    def __init__(self, importer: Importer) -> None:
        super().__init__("Channels")
        self._importer = importer
        self._part: Part | None = None
        self.toggled.connect(self._mark)
        # Queued, since the answer fills the table while Qt is still closing the cell's editor.
        self.retyped.connect(self._retype, Qt.ConnectionType.QueuedConnection)
        self.show_part(None)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(1, 5 * self.fontMetrics().height())

    def show_part(self, part: Part | None) -> None:
        self._part, rows = part, []
        if part and (table := part.table):
            for i, (label, name) in enumerate(zip(part.labels, part.names, strict=True)):
                is_time = i == table.time_channel
                ink = QColor(current_theme().muted) if is_time else None
                tip = f"Column {table.columns[i]}: {name}" + "\nThe time stamps" * is_time
                texts = (Cell(x, tip, ink=ink, editable=True) for x in (label.name, label.unit))
                rows.append([*texts, *(Cell(ticked=label.role == r) for r in _ROLES.values())])
        header = Cell("Channel (type to rename)"), Cell("Unit"), Cell("In"), Cell("Out")
        self.fill(header, rows)

    def _mark(self, row: int, column: int) -> None:
        if self._part:
            has_it = self._part.labels[row].role == _ROLES[column]
            self._importer.relabel(self._part, row, role="" if has_it else _ROLES[column])

    def _retype(self, row: int, column: int, text: str) -> None:
        try:
            if self._part and row < len(self._part.names):
                self._importer.relabel(self._part, row, **{("name", "unit")[column]: text.strip()})
        except FreerunError as error:
            self.show_part(self._part)
            self.refused.emit(str(error))


class ValueTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._values = _Values(self)
        self.setModel(self._values)
        self.setAccessibleName("First rows")
        self.setAlternatingRowColors(True)
        tighten(self)
        header = self.horizontalHeader()
        header.setDefaultSectionSize(9 * self.fontMetrics().height())
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def show_part(self, part: Part | None) -> None:
        self._values.show_part(part)


class _Values(QAbstractTableModel):
    """Only the cells in view are ever made into text."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self._titles: list[str] = []
        self._rows = np.empty((0, 0))

    def show_part(self, part: Part | None) -> None:
        self.beginResetModel()
        self._titles, self._rows = [], np.empty((0, 0))
        if part and (table := part.table):
            self._titles = [
                f"{n}: {x.name}" for n, x in zip(table.columns, part.labels, strict=True)
            ]
            self._rows = table.values[:PREVIEW_ROWS]
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self._rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self._titles)

    def data(self, index: _Index, role: int = _Data.DisplayRole) -> Any:
        if role == _Data.DisplayRole:
            return number(float(self._rows[index.row(), index.column()]), 10)
        if role == _Data.TextAlignmentRole:
            return Cell(numeric=True).alignment
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Data.DisplayRole
    ) -> Any:
        is_title = role == _Data.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._titles[section] if is_title else None
