from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy, QToolButton

from freerun_workbench.widgets.text import Tone, plain_label, set_tone


class Notice(QFrame):
    """A message that sits beside its cause, and is hidden while it has nothing to say."""

    def __init__(self, *remedies: QPushButton, closable: bool = False) -> None:
        super().__init__()
        self._label = plain_label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path must not widen the dock.
        self._label.setMinimumWidth(1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 4, 4, 4)
        layout.addWidget(self._label, 1)
        for remedy in remedies:
            layout.addWidget(remedy)
        if closable:
            close = QToolButton(autoRaise=True)
            close.setText("×")
            close.setAccessibleName("Dismiss")
            close.clicked.connect(self.clear)
            layout.addWidget(close, 0, Qt.AlignmentFlag.AlignTop)
        self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, tone: Tone = "warning") -> None:
        self._label.setText(text)
        set_tone(self, tone)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.say("")
