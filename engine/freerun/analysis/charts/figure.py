"""Plots made ready to draw, on the screen or in a file."""

from dataclasses import dataclass

import numpy as np

from freerun.analysis.charts.curve import Curve
from freerun.analysis.charts.description import (
    Axis,
    Band,
    Bars,
    Chart,
    Interval,
    Line,
    Mark,
    Offer,
    Plot,
    Points,
    Rule,
)
from freerun.analysis.wording import number
from freerun.core import Floats

_OVERFLOW = 1e100
_MARGIN = 0.06


@dataclass(frozen=True)
class Figure:
    """One plot, with the curves of each mark. On a log axis, x is the logarithm."""

    plot: Plot
    shapes: tuple[tuple[Mark, tuple[Curve, ...]], ...]

    @classmethod
    def of(cls, plot: Plot) -> "Figure":
        return cls(plot, tuple((mark, _curves(mark, plot.x.log)) for mark in plot.marks))

    def x_range(self) -> Interval:
        values = [c.x[[0, -1]] if c.ordered else c.x for _, curves in self.shapes for c in curves]
        return _range(values + self._rules("x"), self.plot.x, 0 if self.plot.x.link else _MARGIN)

    def y_range(self, x: Interval) -> Interval:
        """For what lies in this range of x."""
        values = [c.within(*x, 200)[1] for _, curves in self.shapes for c in curves]
        low, high = _range(values + self._rules("y"), self.plot.y, _MARGIN)
        return (0.0 if any(isinstance(m, Bars) for m in self.plot.marks) else low), high

    def place_of(self, offer: Offer) -> float:
        return float(np.log10(offer.x) if self.plot.x.log else offer.x)

    def readout(self, x: float) -> str:
        """Where the cursor is, and the value of each line there."""
        place, parts = x, []
        for mark, curves in self.shapes:
            if (
                self.plot.x.link
                and isinstance(mark, Line)
                and np.isfinite((sample := curves[0].nearest(x))[1])
            ):
                place, value = sample
                parts.append(f"{mark.label or self.plot.y.label}: {number(value, 5)}")
        where = f"{self.plot.x.label}: {number(10**place if self.plot.x.log else place, 7)}"
        return "     ".join([where, *parts])

    def _rules(self, axis: str) -> list[Floats]:
        rules = (mark for mark in self.plot.marks if isinstance(mark, Rule))
        return [np.array([rule.value]) for rule in rules if rule.axis == axis]


def shares_x_with_next(chart: Chart, row: int) -> bool:
    """Whether the next row has the same x axes and no titles, so that it can label both."""
    plots, *below = chart.rows[row : row + 2]
    if not below or any(plot.title or not plot.x.link for plot in below[0]):
        return False
    return [plot.x for plot in plots] == [plot.x for plot in below[0]]


def _curves(mark: Mark, log: bool) -> tuple[Curve, ...]:
    match mark:
        case Line() | Points():
            x, sides = mark.x, [mark.y]
        case Band():
            x, sides = mark.x, [mark.low, mark.high]
        case Bars():
            x, sides = np.repeat(mark.edges, 2), [np.pad(np.repeat(mark.heights, 2), 1)]
        case _:
            return ()
    return tuple(Curve(np.log10(x) if log else x, y) for y in sides)


def _range(parts: list[Floats], axis: Axis, margin: float) -> Interval:
    values = np.concatenate([np.empty(0), *parts])
    values = values[np.abs(values) < _OVERFLOW]
    if axis.limits:
        values = np.clip(values, *axis.limits)
    if not len(values):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    is_flat = high - low <= 1e-12 * abs(high)
    extra = (0.05 * abs(high) or 1.0) if is_flat else margin * (high - low)
    return low - extra, high + extra
