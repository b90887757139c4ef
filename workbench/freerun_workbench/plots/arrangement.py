"""Where each plot of a chart goes."""

from dataclasses import dataclass

from PySide6.QtCore import QMarginsF, QRectF, QSize

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.figure import shares_x_with_next

_GAP = 6
# In lines of text.
_LEFT, _RIGHT = 5.8, 1.3
_LEAST_WIDTH, _LEAST_STRIP, _LEAST_HEIGHT, _LEAST_SQUARE = 8, 3, 6, 9
_LEVEL_LABEL = 6.5  # the added width for y labels that are written level
_ROWS_PER_AXIS = 6  # a tall stack scrolls, so it repeats its x axis


@dataclass(frozen=True)
class Arrangement:
    chart: Chart
    line: float  # the height of a line of text

    @property
    def is_stack(self) -> bool:
        """Of strips that are too low for upright labels."""
        rows = self.chart.rows
        return len(rows) > 3 and self._columns < 3 and not (self.labels_x(1) or self.labels_x(0))

    def labels_x(self, row: int) -> bool:
        """A row leaves its x axis to the next, if that has the same one and no titles."""
        repeats = (row + 1) % _ROWS_PER_AXIS == 0 and len(self.chart.rows) > _ROWS_PER_AXIS + 1
        return repeats or not shares_x_with_next(self.chart, row)

    def margins(self, row: int) -> QMarginsF:
        titled = any(plot.title for plot in self.chart.rows[row])
        top = self.line + _GAP if titled else _GAP
        bottom = 2 * self.line + _GAP + 4 if self.labels_x(row) else _GAP
        left = _LEFT + _LEVEL_LABEL * self.is_stack
        return QMarginsF(round(left * self.line), top, round(_RIGHT * self.line), bottom)

    @property
    def least_size(self) -> QSize:
        """Below this the plots would not be legible, so the canvas scrolls."""
        square = any(plot.equal_scales for plot in self.chart.plots)
        height = self.line * (
            _LEAST_STRIP if self.is_stack else _LEAST_SQUARE if square else _LEAST_HEIGHT
        )
        width = self.margins(0).left() + (_LEAST_WIDTH + _RIGHT) * self.line
        rows = len(self.chart.rows)
        return QSize(int(self._columns * width), int(rows * height + self._margin_height))

    def areas(self, size: QSize) -> list[tuple[QRectF, QMarginsF]]:
        """For each plot in turn. All of them get the same size."""
        height = (size.height() - self._margin_height) // len(self.chart.rows)
        cell, top, areas = size.width() // self._columns, 0.0, []
        for number, row in enumerate(self.chart.rows):
            margins = self.margins(number)
            top += margins.top()
            width = cell - margins.left() - margins.right()
            for column in range(len(row)):
                areas.append((QRectF(column * cell + margins.left(), top, width, height), margins))
            top += height + margins.bottom()
        return areas

    @property
    def _columns(self) -> int:
        return max(map(len, self.chart.rows))

    @property
    def _margin_height(self) -> float:
        margins = map(self.margins, range(len(self.chart.rows)))
        return sum(each.top() + each.bottom() for each in margins)
