"""What the window shows while it has no data."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from freerun.session.examples import Example, examples
from freerun_workbench.widgets.text import menu_text, plain_label, scale_font, tooltip
from freerun_workbench.work.files import Files

_RECENT = 4


class StartScreen(QWidget):
    browse = Signal()

    def __init__(self, files: Files, icon: QIcon) -> None:
        super().__init__()
        self._files = files
        self.open_button = QPushButton("Open data or a session…", autoDefault=True)
        self.open_button.setProperty("primary", True)
        self.open_button.clicked.connect(self.browse)
        self.cards = {name: _card(example) for name, example in examples().items()}
        for name, card in self.cards.items():
            card.clicked.connect(partial(self._open_example, name))
        self._recent_title = plain_label("Recent", "muted")
        self.recent = [QPushButton(flat=True, autoDefault=True) for _ in range(_RECENT)]
        for place, button in enumerate(self.recent):
            button.clicked.connect(partial(self._open_recent, place))
        column = QVBoxLayout()
        column.setSpacing(8)
        column.addStretch(2)
        column.addLayout(_heading(icon))
        column.addSpacing(10)
        column.addLayout(_row(self.open_button, plain_label("or drop a file here", "muted")))
        column.addSpacing(14)
        column.addWidget(plain_label("Simulated examples", "muted"))
        column.addLayout(_row(*self.cards.values()))
        column.addSpacing(6)
        column.addLayout(_row(self._recent_title, *self.recent))
        column.addStretch(3)
        layout = QHBoxLayout(self)
        layout.addStretch()
        layout.addLayout(column)
        layout.addStretch()
        files.recent_changed.connect(self._show_recent)
        self._show_recent()

    def _show_recent(self) -> None:
        paths: list[Path] = self._files.recent
        self._recent_title.setVisible(bool(paths))
        for place, button in enumerate(self.recent):
            button.setVisible(place < len(paths))
        for button, path in zip(self.recent, paths, strict=False):
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 130)
            button.setText(menu_text(name))
            button.setToolTip(tooltip(str(path)))

    def _open_example(self, name: str, _checked: bool = False) -> None:
        self._files.open_example(name)

    def _open_recent(self, place: int, _checked: bool = False) -> None:
        self._files.open(self._files.recent[place])


def _row(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setSpacing(10)
    for widget in widgets:
        row.addWidget(widget)
    row.addStretch()
    return row


def _heading(icon: QIcon) -> QHBoxLayout:
    logo = QLabel()
    logo.setPixmap(icon.pixmap(QSize(56, 56)))
    name, words = plain_label("Freerun"), QWidget()
    scale_font(name, 2.2, bold=True)
    layout = QVBoxLayout(words)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    layout.addWidget(name)
    layout.addWidget(plain_label("From a lab recording to a model that you can trust.", "muted"))
    return _row(logo, words)


def _card(example: Example) -> QPushButton:
    card, title = QPushButton(autoDefault=True), plain_label(example.title)
    card.setObjectName("card")
    card.setAccessibleName(f"{example.title}, simulated")
    line = card.fontMetrics().height()
    card.setFixedSize(14 * line, 6 * line)
    scale_font(title, 1.1, bold=True)
    layout = QVBoxLayout(card)
    layout.setContentsMargins(12, 10, 12, 10)
    layout.addWidget(title)
    layout.addWidget(plain_label(example.summary, "muted", wrap=True))
    layout.addStretch()
    return card
