"""Text that Qt must not take for markup, since users name their own files and channels."""

from html import escape
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from freerun.analysis.wording import number as number

Tone = Literal["normal", "muted", "warning", "note"]


def plain_label(text: str = "", tone: Tone = "normal", *, wrap: bool = False) -> QLabel:
    label = QLabel(wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setText(text)
    label.setProperty("tone", tone)
    return label


def set_tone(widget: QWidget, tone: Tone) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().polish(widget)  # a style sheet does not watch properties


def scale_font(widget: QWidget, factor: float, *, bold: bool = False) -> None:
    font = widget.font()
    font.setPointSizeF(font.pointSizeF() * factor)
    font.setBold(bold)
    widget.setFont(font)


def as_html(text: str) -> str:
    return escape(text).replace("\n", "<br>")


def tooltip(text: str) -> str:
    """Tooltips have no plain mode, so the text is made into markup that shows it as it is."""
    return f"<p>{as_html(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    return text.replace("&", "&&")
