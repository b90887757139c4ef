"""The legend, in a strip of its own so that it covers no data."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from freerun.analysis.charts.curve import Curve
from freerun.analysis.charts.description import Band, Bars, Line, Mark, Points, Region, Rule
from freerun_workbench.plots.painting import Viewport, paint_mark
from freerun_workbench.theme import current_theme

_SAMPLE, _GAP, _SPACE = 20, 5, 16
_UNIT = np.array([0.0, 1.0])


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.marks: list[Mark] = []

    def show_marks(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.setAccessibleDescription(", ".join(mark.label for mark in marks))
        self._fit()
        self.update()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for mark, box in zip(self.marks, self._boxes(), strict=True):
                _paint_sample(painter, mark, QRectF(box.left(), box.center().y() - 5, _SAMPLE, 10))
                painter.setPen(QColor(current_theme().text))
                words = box.adjusted(_SAMPLE + _GAP, 0, 0, 0)
                painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, mark.label)

    def _fit(self) -> None:
        self.setFixedHeight(int(max((box.bottom() for box in self._boxes()), default=0)))

    def _boxes(self) -> list[QRectF]:
        metrics, boxes = self.fontMetrics(), []
        left, top, height = _SPACE, 4, metrics.height() + 4
        for mark in self.marks:
            width = _SAMPLE + _GAP + metrics.horizontalAdvance(mark.label) + _SPACE
            if left > _SPACE and left + width > self.width():
                left, top = _SPACE, top + height
            boxes.append(QRectF(left, top, width, height))
            left += width
        return boxes


def _paint_sample(painter: QPainter, mark: Mark, box: QRectF) -> None:
    level = np.full(2, 0.5)
    curves: tuple[Curve, ...] = ()
    match mark:
        case Line():
            curves = (Curve(_UNIT, level),)
        case Points():
            curves = (Curve(level[:1], level[:1]),)
        case Band():
            curves = (Curve(_UNIT, 0 * level), Curve(_UNIT, 2 * level))
        case Bars():
            curves = (Curve(np.array([0.0, 0, 1, 1, 0]), np.array([0.0, 1, 1, 0, 0])),)
        case Region():
            mark = replace(mark, start=0, stop=1)
        case Rule():
            mark = replace(mark, axis="y", value=0.5)
    paint_mark(painter, mark, curves, Viewport(box, (0, 1), (0, 1)))
