"""A read-only table whose cells may carry a tick box."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from freerun_workbench.widgets.text import tooltip


@dataclass(frozen=True)
class Cell:
    text: str = ""
    tip: str = ""
    ticked: bool | None = None  # None for no box
    swatch: QColor | None = None
    ink: QColor | None = None
    bold: bool = False
    numeric: bool = False

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.numeric else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class Grid(QTableWidget):
    toggled = Signal(int, int)  # row and column; the owner answers by calling `fill`

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.itemChanged.connect(self._item_changed)

    def fill(self, header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> None:
        """Items are reused, which keeps the focus and the scroll position."""
        with QSignalBlocker(self):
            self.setColumnCount(len(header))
            self.setRowCount(len(rows))
            for column, cell in enumerate(header):
                if self.horizontalHeaderItem(column) is None:
                    self.setHorizontalHeaderItem(column, QTableWidgetItem())
                self._dress(self.horizontalHeaderItem(column), cell)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if self.item(row, column) is None:
                        self.setItem(row, column, QTableWidgetItem())
                    self._dress(self.item(row, column), cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        whole_rows = self.selectionBehavior() == QTableWidget.SelectionBehavior.SelectRows
        if event.key() == Qt.Key.Key_Space and whole_rows and self.currentRow() >= 0:
            self.toggled.emit(self.currentRow(), 0)
        else:
            super().keyPressEvent(event)

    def _dress(self, item: QTableWidgetItem | None, cell: Cell) -> None:
        assert item is not None
        font, role = self.font(), Qt.ItemDataRole
        font.setBold(cell.bold)
        item.setFont(font)
        item.setText(cell.text)
        item.setToolTip(tooltip(cell.tip))
        item.setTextAlignment(cell.alignment)
        item.setData(role.DecorationRole, cell.swatch)
        item.setData(role.ForegroundRole, cell.ink)
        if cell.ticked is None:
            item.setData(role.CheckStateRole, None)
        else:
            item.setCheckState(Qt.CheckState.Checked if cell.ticked else Qt.CheckState.Unchecked)

    def _item_changed(self, item: QTableWidgetItem) -> None:
        self.toggled.emit(item.row(), item.column())
