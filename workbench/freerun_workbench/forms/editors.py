"""Editors that all hold their value as text, so that one piece of code saves and restores them."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
)

from freerun_workbench.widgets.text import menu_text


class Entry(QLineEdit):
    """Up and Down step a whole number."""

    edited = Signal()  # on Enter, or on leaving it changed

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.editingFinished.connect(self.commit)

    def value(self) -> str:
        return self.text().strip()

    def set_value(self, value: str) -> None:
        if value != self.text():
            self.setText(value)

    def commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()

    def event(self, event: QEvent) -> bool:
        # With no typing of its own to take back, it leaves undo and redo to the window.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
            if not self.isModified() and any(map(event.matches, keys)):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up.value: 1, Qt.Key.Key_Down.value: -1}.get(event.key())
        if step and self.value().isdecimal() and len(self.value()) < 18:
            self.setText(str(max(int(self.value()) + step, 0)))
            self.edited.emit()
        else:
            super().keyPressEvent(event)


class Choice(QComboBox):
    edited = Signal()

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._options: list[tuple[str, str]] = []
        self.offer(options or {})
        self.activated.connect(self.edited)

    def offer(self, options: Mapping[str, str]) -> None:
        """Values with their titles. The current value stays if it is among them."""
        if list(options.items()) != self._options:
            self._options, value = list(options.items()), self.value()
            self.clear()
            for key, title in self._options:
                self.addItem(title, key)
            self.set_value(value)

    def shrink_to(self, characters: int) -> None:
        """Keep a long title from widening the panel."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)

    def value(self) -> str:
        return str(self.currentData() or "")

    def set_value(self, value: str) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))


class Switch(QCheckBox):
    edited = Signal()

    def __init__(self, title: str = "") -> None:
        super().__init__(title)
        self.clicked.connect(self.edited)

    def value(self) -> str:
        return str(self.isChecked())

    def set_value(self, value: str) -> None:
        self.setChecked(value == "True")


class Several(QPushButton):
    """Any number of names, ticked in a menu. As text they stand one to a line."""

    edited = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self._placeholder, self._menu = placeholder, QMenu(self)
        self.setMenu(self._menu)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._menu.triggered.connect(self._ticked)

    def offer(self, names: Sequence[str]) -> None:
        self._menu.clear()
        for name in names:
            action = self._menu.addAction(menu_text(name))
            action.setCheckable(True)
            action.setData(name)

    def names(self) -> list[str]:
        return [action.data() for action in self._menu.actions() if action.isChecked()]

    def value(self) -> str:
        return "\n".join(self.names())

    def set_value(self, value: str) -> None:
        wanted = value.casefold().splitlines()
        for action in self._menu.actions():
            action.setChecked(action.data().casefold() in wanted)
        self.setText(menu_text(", ".join(self.names())) or self._placeholder)

    def _ticked(self) -> None:
        self.set_value(self.value())
        self.edited.emit()


Editor = Entry | Choice | Switch | Several


def commit_typing() -> None:
    """Shortcuts and tool buttons leave the focus where it is, so typing there is still open."""
    if isinstance(focused := QApplication.focusWidget(), Entry):
        focused.commit()
