"""The dialog for an error that Freerun did not expect."""

import logging
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from freerun_workbench.safety.log import versions
from freerun_workbench.widgets.text import plain_label, scale_font

_ADVICE = (
    "Your work is intact, and you can save it and go on. If you report the error, include the "
    "details below and say what you were doing."
)
_MOST_LINES = 2000


class FaultDialog(QDialog):
    """It opens for each exception that its `handler` is given, and blocks nothing."""

    _reported = Signal(str)

    def __init__(self, parent: QWidget, save: Callable[[], object], log: Path | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected error")
        self.handler = _Relay(self._reported.emit)
        self._log = log
        heading = plain_label("Freerun met a fault of its own")
        scale_font(heading, 1.15, bold=True)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setMaximumBlockCount(_MOST_LINES)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("Copy details", buttons.ButtonRole.ActionRole)
        self.save_button = buttons.addButton("Save session", buttons.ButtonRole.AcceptRole)
        layout = QVBoxLayout(self)
        for widget in (heading, plain_label(_ADVICE, wrap=True), self.details, buttons):
            layout.addWidget(widget)
        line = self.fontMetrics().height()
        self.resize(44 * line, 24 * line)
        self.copy_button.clicked.connect(self._copy)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: save())
        # Later, since the fault may be in the middle of a paint, or on another thread.
        self._reported.connect(self._add, Qt.ConnectionType.QueuedConnection)

    def _add(self, report: str) -> None:
        if not self.isVisible():
            self.details.setPlainText(versions() + (f"\nLog: {self._log}" if self._log else ""))
        self.details.appendPlainText(f"\n{report}")
        self.show()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())


class _Relay(logging.Handler):
    def __init__(self, report: Callable[[str], object]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self._report(self.format(record))
