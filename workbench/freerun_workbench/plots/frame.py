"""One plot on the canvas: its pane, its axes and their labels."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsLineItem, QGraphicsWidget

from freerun.analysis.charts.description import Band, Interval, Mark
from freerun.analysis.charts.figure import Figure
from freerun_workbench.plots.axes import Ticks
from freerun_workbench.plots.painting import Viewport, paint_mark
from freerun_workbench.theme import current_theme

_LOG_LIMITS = (-30, 30)  # decades; zooming out further would overflow
_LIMITS = (-1e101, 1e101)
_TICK_ROOM = 4.2  # in lines of text


class Pane(pg.ViewBox):  # type: ignore[misc]
    """pyqtgraph pans and zooms it. It paints its marks itself, thinned to its pixels."""

    def __init__(self, frame: "Frame") -> None:
        super().__init__(frame, enableMenu=False, defaultPadding=0)
        self.figure: Figure | None = None
        self.foremost: int | None = None  # the colour of the model that is drawn over the others
        self.bottom, self.left = Ticks("bottom", frame), Ticks("left", frame)
        self.bottom.linkToView(self)
        self.left.linkToView(self)
        self.disableAutoRange()
        # The cursor moves over a cached picture.
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    @property
    def viewport(self) -> Viewport:
        x, y = self.viewRange()
        return Viewport(self.rect(), (x[0], x[1]), (y[0], y[1]))

    def paint(self, painter: QPainter, *_: Any) -> None:
        view, theme = self.viewport, current_theme()
        area = view.area
        if self.figure is None or area.isEmpty():
            return
        painter.setPen(QPen(theme.colour("guide", 0.2), 0))
        for tick in self.bottom.tickValues(*view.x, area.width())[0][1]:
            x = float(view.across(tick))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        for tick in self.left.tickValues(*view.y, area.height())[0][1]:
            y = float(view.up(tick))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        for mark, curves in sorted(self.figure.shapes, key=self._is_foremost):
            paint_mark(painter, mark, curves, view)

    def _is_foremost(self, shape: tuple[Mark, object]) -> bool:
        return shape[0].colour == self.foremost and not isinstance(shape[0], Band)


class Frame(QGraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pane = Pane(self)
        self.figure: Figure
        self._labels_x, self._level_label = True, False
        self._cursor = QGraphicsLineItem(self)
        self._cursor.setZValue(1)
        self._cursor.hide()
        self.pane.setZValue(0)

    def show_figure(self, figure: Figure, labels_x: bool, level_label: bool) -> None:
        self.figure = self.pane.figure = figure
        plot, pane = figure.plot, self.pane
        self._labels_x, self._level_label = labels_x, level_label
        pane.bottom.logarithmic = plot.x.log
        pane.bottom.names, pane.left.names = dict(plot.x.ticks), dict(plot.y.ticks)
        pane.bottom.setVisible(labels_x)
        pane.setMouseEnabled(x=True, y=not plot.x.link)
        pane.setAspectLocked(plot.equal_scales)
        low, high = _LOG_LIMITS if plot.x.log else _LIMITS
        pane.setLimits(xMin=low, xMax=high, yMin=_LIMITS[0], yMax=_LIMITS[1])
        for ticks in (pane.bottom, pane.left):
            ticks.recolour()
        self._cursor.setPen(QPen(QColor(current_theme().muted), 0))
        self.show()
        self.update()

    def place(self, area: QRectF, margins: QMarginsF) -> None:
        """Put the pane at `area` of the scene, with `margins` around it for the labels."""
        self.setGeometry(area.marginsAdded(margins))
        inner = QRectF(margins.left(), margins.top(), area.width(), area.height())
        self.pane.setGeometry(inner)
        self.pane.left.setWidth(margins.left())
        self.pane.left.setGeometry(QRectF(0, inner.top(), inner.left(), inner.height()))
        self.pane.bottom.setHeight(20)  # or it keeps the 0 that it took while hidden
        self.pane.bottom.setGeometry(QRectF(inner.left(), inner.bottom(), inner.width(), 20))

    def show_range(self, x: Interval, y: Interval) -> None:
        self.pane.setRange(xRange=x, yRange=y, padding=0)
        self.pane.update()

    def show_cursor(self, x: float | None) -> None:
        view = self.pane.viewport
        self._cursor.setVisible(x is not None and view.x[0] <= x <= view.x[1])
        if x is not None:
            area = self.pane.geometry()
            at = area.left() + float(view.across(x))
            self._cursor.setLine(at, area.top(), at, area.bottom())

    def paint(self, painter: QPainter, *_: Any) -> None:
        theme, plot, area = current_theme(), self.figure.plot, self.pane.geometry()
        line = QFontMetricsF(self.font()).height()
        painter.setPen(QPen(QColor(theme.border), 0))
        painter.drawRect(area.adjusted(-1, -1, 0, 0))
        painter.setPen(QColor(theme.text))
        painter.setFont(self.font())
        if self._labels_x:
            _write_across(painter, area, area.bottom() + line + 7, plot.x.label)
        if self._level_label:
            self._write_level(painter, area, line)
        else:
            self._write_upright(painter, area, line)
        bold = QFont(self.font())
        bold.setBold(True)
        painter.setFont(bold)
        _write_across(painter, area, area.top() - line - 3, plot.title)

    def _write_level(self, painter: QPainter, area: QRectF, line: float) -> None:
        room = area.left() - _TICK_ROOM * line
        lines = _lines(self.figure.plot.y.label, painter.font(), room)
        top = area.center().y() - len(lines) * line / 2
        for row, text in enumerate(lines):
            _write(painter, QRectF(6, top + row * line, room, line), text)

    def _write_upright(self, painter: QPainter, area: QRectF, line: float) -> None:
        painter.save()
        painter.rotate(-90)
        room = area.height() + 8
        lines = _lines(self.figure.plot.y.label, painter.font(), room)
        left = line * (1.2 - len(lines) / 2)
        for row, text in enumerate(lines):
            _write(painter, QRectF(-area.bottom() - 4, left + row * line, room, line), text)
        painter.restore()


def _write_across(painter: QPainter, pane: QRectF, top: float, text: str) -> None:
    """Centred on the pane, reaching into the left margin if it must."""
    metrics = QFontMetricsF(painter.font())
    left = max(min(pane.left(), pane.right() - metrics.horizontalAdvance(text) - 2), 0)
    _write(painter, QRectF(left, top, pane.right() - left, metrics.height()), text)


def _write(painter: QPainter, box: QRectF, text: str) -> None:
    metrics = QFontMetricsF(painter.font())
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shown)


def _lines(label: str, font: QFont, room: float) -> list[str]:
    """One line, or two: with the unit on the second if the name fits, and else split evenly."""
    width, words = QFontMetricsF(font).horizontalAdvance, label.split(" ")
    if width(label) <= room or len(words) == 1:
        return [label]
    splits = ([" ".join(words[:n]), " ".join(words[n:])] for n in range(1, len(words)))
    return min(splits, key=lambda two: (max(*map(width, two), room), not two[1].startswith("(")))
