"""The list of a data set's channels, in which each is marked as an input or an output."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView

from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.grid import Cell, Grid
from freerun_workbench.work.datasets import first_table
from freerun_workbench.work.document import Document

_HEADER = (Cell("Channel"), Cell("In", "Inputs"), Cell("Out", "Outputs"))


class ChannelList(Grid):
    def __init__(self, document: Document) -> None:
        super().__init__("Channels")
        self._document = document
        self._names: list[str] = []
        self.toggled.connect(self.mark)
        self.refresh()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 4 * self.verticalHeader().defaultSectionSize())

    def refresh(self) -> None:
        setup, rows = self._document.setup, []
        self._names = []
        if setup:
            table = first_table(self._document.session, setup)
            channels = setup.channels(self._document.session.recordings)
            self._names = [channel.name for channel in channels]
            for i, channel in enumerate(channels):
                is_time = i == table.time_channel
                tip = channel.label + "\nThe time stamps" * is_time
                name = Cell(
                    channel.label, tip, ink=QColor(current_theme().muted) if is_time else None
                )
                marks = (channel.name in side for side in (setup.inputs, setup.outputs))
                rows.append([name, *(Cell(ticked=mark) for mark in marks)])
        self.fill(_HEADER, rows)

    def mark(self, row: int, column: int) -> None:
        """Give a channel the role of this column, or take it away. A channel has one role."""
        if setup := self._document.setup:
            name = self._names[row]
            inputs, outputs = set(setup.inputs), set(setup.outputs)
            chosen, other = (inputs, outputs) if column == 1 else (outputs, inputs)
            chosen ^= {name}
            other -= {name}
            self._document.choose(
                "channel roles",
                inputs=tuple(each for each in self._names if each in inputs),
                outputs=tuple(each for each in self._names if each in outputs),
            )
