"""A table whose cells may carry a tick box, or be typed in."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from freerun_workbench.widgets.text import tooltip

_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _PLAIN | Qt.ItemFlag.ItemIsEditable
_CHECKABLE = _PLAIN | Qt.ItemFlag.ItemIsUserCheckable
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROWS_MEASURED = 200  # for the width of a column
_HEADER = -1  # as a row
_CHECK_STATES = {None: None, True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


@dataclass(frozen=True)
class Cell:
    text: str = ""
    tip: str = ""
    ticked: bool | None = None  # None for no box
    swatch: QColor | None = None
    ink: QColor | None = None
    bold: bool = False
    numeric: bool = False
    editable: bool = False

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        return _RIGHT if self.numeric else _LEFT

    @property
    def flags(self) -> Qt.ItemFlag:
        return _EDITABLE if self.editable else _CHECKABLE if self.text else _PLAIN


_BLANK = Cell()  # how a new item looks, but for its flags


class Grid(QTableWidget):
    toggled = Signal(int, int)  # row and column; the owner answers by calling `fill`
    retyped = Signal(int, int, str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        tighten(self)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setResizeContentsPrecision(_ROWS_MEASURED)
        self._cells: dict[tuple[int, int], Cell] = {}  # as the items show them
        self.itemChanged.connect(self._item_changed)
        self.cellClicked.connect(self._toggle_bare_box)

    def fill(self, header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> None:
        """Items are reused, which keeps the focus and the scroll position, and is quick."""
        with QSignalBlocker(self):
            self.setColumnCount(len(header))
            self.setRowCount(len(rows))
            for column, cell in enumerate(header):
                before = self._cells.get((_HEADER, column))
                if self.horizontalHeaderItem(column) is None:
                    self.setHorizontalHeaderItem(column, QTableWidgetItem())
                    before = None
                self._dress(self.horizontalHeaderItem(column), cell, before)
                self._cells[_HEADER, column] = cell
            # The model speaks once, or the columns would be measured again for each cell.
            # But that would reset an open editor.
            model, is_editing = self.model(), self.state() == self.State.EditingState
            with nullcontext() if is_editing else QSignalBlocker(model):
                changes = [
                    self._put(row, column, cell)
                    for row, cells in enumerate(rows)
                    for column, cell in enumerate(cells)
                ]
            if any(changes) and not is_editing:
                last = model.index(len(rows) - 1, len(header) - 1)
                model.dataChanged.emit(model.index(0, 0), last)

    def choose_row(self, row: int) -> None:
        """Without telling anyone."""
        with QSignalBlocker(self):
            self.setCurrentCell(row, 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        whole_rows = self.selectionBehavior() == QTableWidget.SelectionBehavior.SelectRows
        if event.key() != Qt.Key.Key_Space or self.currentRow() < 0:
            super().keyPressEvent(event)
        elif whole_rows:
            self.toggled.emit(self.currentRow(), 0)
        else:
            self._toggle_bare_box(self.currentRow(), self.currentColumn())

    def _put(self, row: int, column: int, cell: Cell) -> bool:
        """Whether it differs from what was there."""
        if (item := self.item(row, column)) is None:
            # Not a clone, which Qt would delete without PySide's knowledge.
            self._dress(item := QTableWidgetItem(), cell, _BLANK)
            self.setItem(row, column, item)
        elif (before := self._cells.get((row, column))) != cell:
            self._dress(item, cell, before)
        else:
            return False
        self._cells[row, column] = cell
        return True

    def _dress(self, item: QTableWidgetItem | None, cell: Cell, before: Cell | None) -> None:
        """Only what differs from `before` is set, since each call into Qt costs."""
        assert item is not None
        role = Qt.ItemDataRole
        if not before or cell.bold != before.bold:
            font = self.font()
            font.setBold(cell.bold)
            item.setFont(font)
        if not before or before is _BLANK or cell.flags is not before.flags:
            item.setFlags(cell.flags)
        if not before or cell.text != before.text:
            item.setText(cell.text)
        if not before or cell.tip != before.tip:
            item.setToolTip(tooltip(cell.tip))
        if not before or cell.numeric != before.numeric:
            item.setTextAlignment(cell.alignment)
        if not before or cell.swatch != before.swatch:
            item.setData(role.DecorationRole, None if cell.swatch is None else _swatch(cell.swatch))
        if not before or cell.ink != before.ink:
            item.setData(role.ForegroundRole, cell.ink)
        if not before or cell.ticked != before.ticked:
            item.setData(role.CheckStateRole, _CHECK_STATES[cell.ticked])

    def _toggle_bare_box(self, row: int, column: int) -> None:
        """A box with no text beside it answers anywhere in its cell."""
        item = self.item(row, column)
        if item and not item.text() and item.data(Qt.ItemDataRole.CheckStateRole) is not None:
            self.toggled.emit(row, column)

    def _item_changed(self, item: QTableWidgetItem) -> None:
        self._cells.pop((item.row(), item.column()), None)
        if item.flags() & Qt.ItemFlag.ItemIsEditable:
            self.retyped.emit(item.row(), item.column(), item.text())
        else:
            self.toggled.emit(item.row(), item.column())


def tighten(table: QTableView) -> None:
    """Low rows with no lines or numbers, which Tab leaves at once."""
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(1)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 8)
    table.horizontalHeader().setHighlightSections(False)


def _swatch(colour: QColor) -> QIcon:
    square = QPixmap(32, 32)
    square.fill(colour)
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)  # or Qt would tint it in a selected row
    return icon
