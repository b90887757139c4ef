"""The estimation and validation ranges as bars above the signals, to be dragged."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from freerun.analysis.charts.description import Interval, Region, Role
from freerun_workbench.plots.canvas import Canvas
from freerun_workbench.plots.frame import Frame
from freerun_workbench.plots.painting import Viewport
from freerun_workbench.theme import current_theme

_LANES: tuple[Role, ...] = ("estimation", "validation")
_GRIP = 8  # pixels


@dataclass(frozen=True)
class _Drag:
    frame: Frame
    role: Role
    span: Interval  # as it was
    moves: tuple[bool, bool]  # the start, the stop
    origin: float
    shift: float = 0.0

    @property
    def result(self) -> Interval:
        first, last = self.frame.figure.x_range()
        shift = self.shift
        if all(self.moves):  # a whole range keeps its length at the record's ends
            shift = min(max(shift, first - self.span[0]), max(last - self.span[1], 0))
        ends = [end + shift * moves for end, moves in zip(self.span, self.moves, strict=True)]
        return max(min(ends), first), max(ends)


class RangeBar(QWidget):
    """Drag an end to move it, the middle to move both, or an empty part to draw a new range."""

    dragged = Signal(str, float, float)  # the role, and the times of its ends

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._drag: _Drag | None = None
        self._lane = self.fontMetrics().height() + 5
        self.setFixedHeight(len(_LANES) * self._lane)
        self.setMouseTracking(True)
        canvas.moved.connect(self.update)

    def box(self, frame: Frame, role: Role, span: Interval) -> QRectF:
        view = self._viewport(frame)
        left, right = (float(view.across(end)) for end in span)
        return QRectF(left, _LANES.index(role) * self._lane + 1, right - left, self._lane - 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, drag = current_theme(), self._drag
        with QPainter(self) as painter:
            for frame in self._columns():
                for role in _LANES:
                    lane = self.box(frame, role, frame.pane.viewport.x)
                    painter.setClipRect(lane)
                    painter.fillRect(lane, theme.colour("guide", 0.1))
                    dragged = [drag.result] if drag and drag.role == role else []
                    for span in dragged or _spans(frame, role):
                        _paint_bar(painter, self.box(frame, role, span), lane, role)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag = self._grab(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if drag := self._drag:
            x = self._viewport(drag.frame).x_at(event.position().x())
            self._drag = replace(drag, shift=x - drag.origin)
            self._canvas.point_at(drag.frame, self._drag.result[0] if all(drag.moves) else x)
            self.update()
        elif grab := self._grab(event.position()):
            shapes = Qt.CursorShape
            self.setCursor(shapes.OpenHandCursor if all(grab.moves) else shapes.SizeHorCursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        self._canvas.point_at(None, None)
        self.update()
        if drag and self.box(drag.frame, drag.role, (0, abs(drag.shift))).width() >= 2:
            self.dragged.emit(drag.role, *drag.result)

    def _columns(self) -> list[Frame]:
        return list(
            {frame.figure.plot.x.link: frame for frame in self._canvas.frames[::-1]}.values()
        )

    def _viewport(self, frame: Frame) -> Viewport:
        view = self._canvas.viewport_of(frame)
        offset = self.mapFromGlobal(self._canvas.mapToGlobal(QPoint())).x()
        return replace(view, area=view.area.translated(offset, 0))

    def _grab(self, point: QPointF) -> _Drag | None:
        role = _LANES[min(max(int(point.y() // self._lane), 0), len(_LANES) - 1)]
        for frame in self._columns():
            view = self._viewport(frame)
            if not view.area.left() - _GRIP <= point.x() <= view.area.right() + _GRIP:
                continue
            x = view.x_at(point.x())
            for span in _spans(frame, role):
                box = self.box(frame, role, span)
                if box.left() - _GRIP <= point.x() <= box.right() + _GRIP:
                    to_start, to_stop = point.x() - box.left(), box.right() - point.x()
                    inside = min(to_start, to_stop) > _GRIP
                    moves = (inside or to_start < to_stop, inside or to_start >= to_stop)
                    return _Drag(frame, role, span, moves, x)
            return _Drag(frame, role, (x, x), (False, True), x)
        return None


def _spans(frame: Frame, role: Role) -> list[Interval]:
    marks = frame.figure.plot.marks
    return [(m.start, m.stop) for m in marks if isinstance(m, Region) and m.colour == role]


def _paint_bar(painter: QPainter, box: QRectF, lane: QRectF, role: Role) -> None:
    theme, shown = current_theme(), box & lane
    painter.fillRect(shown, theme.colour(role, 0.3))
    # A range ends one sample after its last, which may lie just outside the lane.
    right = lane.right() if 0 < box.right() - lane.right() < _GRIP else box.right()
    for left in (box.left(), right - 4):
        painter.fillRect(QRectF(left, box.top(), 4, box.height()), theme.colour(role))
    painter.setPen(QColor(theme.text))
    if painter.fontMetrics().horizontalAdvance(role) + 2 * _GRIP < shown.width():
        painter.drawText(shown, Qt.AlignmentFlag.AlignCenter, role.capitalize())
