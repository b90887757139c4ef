"""A chart on the screen, with linked zoom and a shared cursor."""

import math
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from freerun.analysis.charts.description import Interval, Offer
from freerun_workbench.plots.arrangement import Arrangement
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.plots.frame import Frame
from freerun_workbench.plots.painting import Viewport
from freerun_workbench.theme import current_theme

_Key = Qt.Key
_MOVES: dict[int, tuple[float, float, float]] = {  # pan across, pan up, scale
    _Key.Key_Left: (-0.1, 0, 1),
    _Key.Key_Right: (0.1, 0, 1),
    _Key.Key_Up: (0, 0.1, 1),
    _Key.Key_Down: (0, -0.1, 1),
    _Key.Key_Plus: (0, 0, 0.8),
    _Key.Key_Equal: (0, 0, 0.8),
    _Key.Key_Minus: (0, 0, 1.25),
}
_CURSOR_STEPS: dict[int, float] = {_Key.Key_Comma: -0.01, _Key.Key_Period: 0.01}
_REACH = 24  # pixels within which the pointer is on an offer
_FINEST = 1e-11  # of the values on an axis; closer than this, ticks lose their digits


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """Along a linked axis only x zooms, and y follows the data in view."""

    moved = Signal()
    pointed = Signal(str)  # the values under the cursor; empty when it leaves
    picked = Signal(object)  # the method of an offer that was clicked

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._arrangement: Arrangement | None = None
        super().__init__()
        self.zoom: dict[str, Interval] = {}  # by axis; one that is not here shows everything
        self._spare: list[Frame] = []  # pyqtgraph's items are safer reused than deleted
        self._whole: dict[str, Interval] = {}
        self._cursor: float | None = None
        self._offer: Offer | None = None  # under the cursor
        self._pressed_at = QPointF()
        self.setAccessibleName("Chart")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def draw(self, drawing: Drawing) -> None:
        self.setBackground(current_theme().base)
        self._arrangement = Arrangement(drawing.chart, self.fontMetrics().height())
        figures = [(row, figure) for row, each in enumerate(drawing.rows) for figure in each]
        pool = self.frames + self._spare
        pool += [self._new_frame() for _ in range(len(figures) - len(pool))]
        self.frames, self._spare = pool[: len(figures)], pool[len(figures) :]
        for frame in self._spare:
            frame.hide()
        for frame, (row, figure) in zip(self.frames, figures, strict=True):
            frame.show_figure(figure, self._arrangement.labels_x(row), self._arrangement.is_stack)
        self._whole, self._offer = {}, None
        for frame in self.frames:
            key, (low, high) = self._key(frame, "x"), frame.figure.x_range()
            before = self._whole.get(key, (low, high))
            self._whole[key] = (min(low, before[0]), max(high, before[1]))
        self.setMinimumSize(self._arrangement.least_size)
        self._arrange()

    def bring_forward(self, colour: int | None) -> None:
        for frame in self.frames:
            frame.pane.foremost = colour
            frame.pane.update()

    def show_all(self) -> None:
        self.zoom = {}
        self._apply_zoom()

    @property
    def ranges(self) -> list[tuple[Interval, Interval]] | None:
        """The x and y in view for each plot, if the user has zoomed."""
        views = [frame.pane.viewport for frame in self.frames]
        return [(view.x, view.y) for view in views] if self.zoom else None

    def viewport_of(self, frame: Frame) -> Viewport:
        """In this widget's pixels."""
        view = frame.pane.viewport
        return Viewport(QRectF(frame.pane.mapRectToScene(view.area)), view.x, view.y)

    def point_at(self, frame: Frame | None, x: float | None, offer: Offer | None = None) -> None:
        x = frame.figure.place_of(offer) if frame and offer else x
        self._cursor, self._offer = x, offer
        shapes = Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if offer else shapes.ArrowCursor)
        for other in self.frames:
            linked = frame is not None and self._key(other, "x") == self._key(frame, "x")
            other.show_cursor(x if linked else None)
        if offer:
            self.pointed.emit(f"Click, or press Enter, to fit {offer.method.label}.")
        else:
            self.pointed.emit("" if frame is None or x is None else frame.figure.readout(x))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._arrange()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._follow(event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        dragged = (event.position() - self._pressed_at).manhattanLength() > 4
        if event.button() == Qt.MouseButton.LeftButton and not dragged:
            self._follow(event.position())
            self._pick()
        self._pressed_at = QPointF()  # so that a double click picks once

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.show_all()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.point_at(None, None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._frame_at(event.position()):
            QGraphicsView.wheelEvent(self, event)
        else:
            event.ignore()  # beside the plots, the wheel scrolls

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == _Key.Key_Home:
            self.show_all()
        elif event.key() in _MOVES:
            self.move_view(*_MOVES[event.key()])
        elif event.key() in _CURSOR_STEPS and self.frames:
            self._step_cursor(_CURSOR_STEPS[event.key()])
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter) and self._offer:
            self._pick()
        else:
            event.ignore()

    def move_view(self, across: float, up: float, scale: float) -> None:
        """Pan all plots by shares of their ranges, and scale those ranges."""
        for frame in self.frames:
            view = frame.pane.viewport
            self._remember(frame, _moved(view.x, across, scale), _moved(view.y, up, scale))
        self._apply_zoom()

    def _follow(self, point: QPointF) -> None:
        if (frame := self._frame_at(point)) is None:
            self.point_at(None, None)
            return
        view, figure = self.viewport_of(frame), frame.figure

        def distance(offer: Offer) -> float:
            x, y = view.across(figure.place_of(offer)), view.up(offer.y)
            return math.hypot(x - point.x(), y - point.y())

        near = [offer for offer in figure.plot.offers if distance(offer) <= _REACH]
        self.point_at(frame, view.x_at(point.x()), min(near, key=distance, default=None))

    def _step_cursor(self, share: float) -> None:
        """From offer to offer where there are any, and else by a share of the range."""
        if offers := [(f, offer) for f in self.frames for offer in f.figure.plot.offers]:
            now = next((i for i, (_, offer) in enumerate(offers) if offer is self._offer), None)
            frame, offer = offers[0 if now is None else (now + (share > 0 or -1)) % len(offers)]
            self.point_at(frame, None, offer)
            return
        low, high = self.frames[0].pane.viewport.x
        x = ((low + high) / 2 if self._cursor is None else self._cursor) + share * (high - low)
        self.point_at(self.frames[0], min(max(x, low), high))

    def _pick(self) -> None:
        if self._offer:
            self.picked.emit(self._offer.method)

    def _new_frame(self) -> Frame:
        frame = Frame()
        self.scene().addItem(frame)
        frame.pane.sigRangeChangedManually.connect(partial(self._dragged, frame))
        return frame

    def _frame_at(self, point: QPointF | QPoint) -> Frame | None:
        return next((f for f in self.frames if self.viewport_of(f).area.contains(point)), None)

    def _key(self, frame: Frame, axis: str) -> str:
        """It holds the label, so that a zoom is forgotten when the axis shows something else."""
        plot = frame.figure.plot
        if axis == "x" and plot.x.link:
            return f"{plot.x.link}: {plot.x.label}"
        return f"{axis} {self.frames.index(frame)}: {plot.title} {plot.x.label} {plot.y.label}"

    def _dragged(self, frame: Frame, _axes: object) -> None:
        self._remember(frame, frame.pane.viewport.x, frame.pane.viewport.y)
        self._apply_zoom()

    def _remember(self, frame: Frame, x: Interval, y: Interval) -> None:
        for axis, (low, high) in {"x": x, "y": y}.items():
            follows_data = axis == "y" and frame.figure.plot.x.link
            if not follows_data and high - low > _FINEST * max(abs(low), abs(high), 1e-200):
                self.zoom[self._key(frame, axis)] = (float(low), float(high))

    def _arrange(self) -> None:
        if self._arrangement:
            for frame, place in zip(self.frames, self._arrangement.areas(self.size()), strict=True):
                frame.place(*place)
            self._apply_zoom()

    def _apply_zoom(self) -> None:
        for frame in self.frames:
            key = self._key(frame, "x")
            x = self.zoom.get(key, self._whole[key])
            if frame.figure.plot.x.link:
                x = _inside(x, self._whole[key])
            frame.show_range(x, self.zoom.get(self._key(frame, "y")) or frame.figure.y_range(x))
        self.moved.emit()


def _moved(span: Interval, pan: float, scale: float) -> Interval:
    width = span[1] - span[0]
    middle = span[0] + (0.5 + pan) * width
    return middle - scale * width / 2, middle + scale * width / 2


def _inside(span: Interval, whole: Interval) -> Interval:
    width = min(span[1] - span[0], whole[1] - whole[0])
    start = min(max(span[0], whole[0]), whole[1] - width)
    return start, start + width
