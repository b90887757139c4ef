"""Marks to pixels."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from freerun.analysis.charts.curve import Curve
from freerun.analysis.charts.description import (
    Band,
    Bars,
    Interval,
    Line,
    Mark,
    Points,
    Region,
    Rule,
)
from freerun.core import Floats
from freerun.numerics.regressors import runs_of
from freerun_workbench.theme import current_theme

_FAR = 1e5  # pixels; Qt's rasteriser misbehaves far outside the screen
# Line length in pixels. Qt's cost for a wide or smooth stroke grows much faster than this.
_WIDE_UP_TO, _SMOOTH_UP_TO = 9_000, 60_000
_MOST_DOTS = 5000


@dataclass(frozen=True)
class Viewport:
    """A range of data, and the rectangle of pixels that shows it."""

    area: QRectF
    x: Interval
    y: Interval

    def across(self, x: Floats | float) -> Floats:
        return _scaled(x, self.x, self.area.left(), self.area.width())

    def up(self, y: Floats | float) -> Floats:
        return _scaled(y, self.y, self.area.bottom(), -self.area.height())

    def x_at(self, pixel: float) -> float:
        return self.x[0] + (pixel - self.area.left()) / self.area.width() * (self.x[1] - self.x[0])


def paint_mark(painter: QPainter, mark: Mark, curves: tuple[Curve, ...], view: Viewport) -> None:
    theme, area = current_theme(), view.area
    pixels = int(area.width() * painter.device().devicePixelRatioF())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    colour = theme.colour(mark.colour)
    match mark:
        case Line():
            x, y = curves[0].within(*view.x, pixels)
            if mark.held and len(x) < pixels:
                x, y = np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]
            width = 1.7 if isinstance(mark.colour, int) and not mark.dashed else 1.0
            _stroke(painter, view.across(x), view.up(y), colour, width, mark.dashed)
        case Band():
            x, low, _ = curves[0].envelope(*view.x, pixels)
            high = curves[1].envelope(*view.x, pixels)[2]
            _fill(
                painter,
                view.across(x),
                view.up(low),
                view.up(high),
                theme.colour(mark.colour, 0.22),
            )
        case Bars():
            x, y = view.across(curves[0].x), view.up(curves[0].y)
            painter.fillPath(_path(x, y), theme.colour(mark.colour, 0.2))
            _stroke(painter, x, y, colour, 1.4, dashed=False)
        case Points():
            _symbols(painter, mark, view.across(curves[0].x), view.up(curves[0].y), colour)
        case Region():
            left, right = view.across(np.array([mark.start, mark.stop]))
            shade = theme.colour(mark.colour, 0.22 if mark.colour == "guide" else 0.09)
            painter.fillRect(QRectF(left, area.top(), right - left, area.height()) & area, shade)
        case Rule():
            painter.setPen(QPen(colour, 1.2, Qt.PenStyle.DashLine))
            if mark.axis == "x":
                at = float(view.across(mark.value))
                painter.drawLine(QLineF(at, area.top(), at, area.bottom()))
            else:
                at = float(view.up(mark.value))
                painter.drawLine(QLineF(area.left(), at, area.right(), at))


def _scaled(values: Floats | float, span: Interval, origin: float, size: float) -> Floats:
    with np.errstate(all="ignore"):
        pixels = origin + (np.asarray(values) - span[0]) / (span[1] - span[0]) * size
    return np.asarray(np.clip(pixels, -_FAR, _FAR))


def _path(x: Floats, y: Floats) -> QPainterPath:
    path: QPainterPath = pg.arrayToQPath(x, y, connect="finite")
    return path


def _stroke(
    painter: QPainter, x: Floats, y: Floats, colour: QColor, width: float, dashed: bool
) -> None:
    known = np.isfinite(y)
    if not known.any():
        return
    length = float(np.nansum(np.abs(np.diff(y))))
    smooth = length < _SMOOTH_UP_TO
    # A width of 0 is Qt's fast line of one device pixel.
    pen = QPen(colour, width if length < _WIDE_UP_TO else 0)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if dashed and smooth:
        pen.setDashPattern([4, 3])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
    painter.setPen(pen)
    painter.drawPath(_path(x, y))
    # A sample between two gaps has no segment to show it.
    alone = known & ~np.append(known[1:], False) & ~np.append(False, known[:-1])
    painter.setPen(QPen(colour, 2.5))
    painter.drawPoints([QPointF(*point) for point in zip(x[alone], y[alone], strict=True)])


def _fill(painter: QPainter, x: Floats, low: Floats, high: Floats, colour: QColor) -> None:
    for start, stop in runs_of(np.isfinite(low + high)):
        part = slice(start, stop)
        outline = _path(np.append(x[part], x[part][::-1]), np.append(low[part], high[part][::-1]))
        painter.fillPath(outline, colour)


def _symbols(painter: QPainter, mark: Points, x: Floats, y: Floats, colour: QColor) -> None:
    known, step = np.isfinite(x + y), len(x) // _MOST_DOTS + 1
    points = [QPointF(*point) for point in zip(x[known][::step], y[known][::step], strict=True)]
    if mark.symbol == "dot":
        colour.setAlphaF(0.6)
        painter.setPen(QPen(colour, 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)
        return
    painter.setPen(QPen(colour, 1.8))
    for point in points:
        if mark.symbol == "ring":
            painter.drawEllipse(point, 4.5, 4.5)
        else:
            for arm in (QPointF(4.5, 4.5), QPointF(4.5, -4.5)):
                painter.drawLine(point - arm, point + arm)
