"""Tick marks that stay readable at any zoom."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QFontMetricsF

from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import number

_PIXELS_PER_TICK = {"left": 42, "bottom": 80}


class Ticks(pg.AxisItem):  # type: ignore[misc]
    """One level of ticks, and no label: pyqtgraph would take a channel's name for HTML."""

    def __init__(self, side: str, parent: Any) -> None:
        self.logarithmic = False
        self.names: dict[float, str] = {}  # by place; if there are any, they are the ticks
        super().__init__(side, parent=parent, maxTickLength=0)
        self.setStyle(hideOverlappingLabels=30, tickTextOffset=5, textFillLimits=[(0, 2.0)])

    def recolour(self) -> None:
        self.setPen(pg.mkPen(None))
        self.setTextPen(current_theme().muted)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if self.names:
            return [(1.0, self._named_places(low, high, size))]
        count = max(size / _PIXELS_PER_TICK[self.orientation], 2.0)
        return [tick_values(low, high, count, self.logarithmic)]

    def tickStrings(self, values: list[float], _scale: float, spacing: float) -> list[str]:
        if self.names:
            return [self.names[value] for value in values]
        if self.logarithmic:
            return [number(10**value, 6) for value in values]
        largest = max(map(abs, values), default=0) or spacing
        digits = math.floor(math.log10(largest)) - math.floor(math.log10(spacing)) + 1
        return [number(value, max(digits, 7 if largest < 1e7 else 1)) for value in values]

    def _named_places(self, low: float, high: float, size: float) -> list[float]:
        """Those in view, thinned until their names fit."""
        places = [place for place in self.names if low <= place <= high]
        metrics, room = QFontMetricsF(self.font()), _PIXELS_PER_TICK["left"] / 2
        if self.orientation == "bottom":
            room = max(map(metrics.horizontalAdvance, self.names.values())) + 6
        return places[:: max(math.ceil(len(places) * room / max(size, 1)), 1)]


def tick_values(low: float, high: float, count: float, log: bool) -> tuple[float, list[float]]:
    """A round spacing that gives about `count` ticks, and those ticks."""
    if not 0 < high - low < math.inf:
        return 1.0, []
    if log and high - low < 1:
        spacing, values = tick_values(10**low, 10**high, count, log=False)
        return spacing, [math.log10(value) for value in values]
    if log and high - low < count / 3:
        decades = range(math.floor(low), math.ceil(high))
        values = [decade + math.log10(factor) for decade in decades for factor in (1, 2, 5)]
        return 1.0, [value for value in values if low <= value <= high]
    rough = max((high - low) / count, float(log))
    power = 10.0 ** math.floor(math.log10(rough))
    spacing = next(power * f for f in (1, 2, 5, 10) if power * f >= 0.75 * rough)
    steps = range(math.ceil(low / spacing - 1e-9), math.floor(high / spacing + 1e-9) + 1)
    if len(steps) < 2 and count < 8:  # one tick gives no scale
        return tick_values(low, high, 1.3 * count, log)
    return spacing, [step * spacing for step in steps]
