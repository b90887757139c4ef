"""What a chart shows, with nothing about how it is drawn. All text is plain."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from freerun.core import Floats
from freerun.methods.base import Method

Role = Literal["measured", "input", "guide", "estimation", "validation"]
Colour = Role | int
"""A role, or a model's index from 0."""
Interval = tuple[float, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class Mark:
    colour: Colour
    label: str = ""  # in the legend; empty for none


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """Broken wherever `y` is not finite."""

    x: Floats
    y: Floats
    dashed: bool = False
    held: bool = False  # each value lasts until the next


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    edges: Floats  # one more than the heights
    heights: Floats


@dataclass(frozen=True, eq=False)
class Points(Mark):
    x: Floats
    y: Floats
    symbol: Literal["dot", "cross", "ring"] = "dot"


@dataclass(frozen=True, eq=False)
class Region(Mark):
    """A stretch of the x axis, over the plot's whole height."""

    start: float
    stop: float


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A dashed line across the whole plot, at this value of one axis."""

    axis: Literal["x", "y"]
    value: float


@dataclass(frozen=True)
class Offer:
    """A method that a click near this point fits."""

    x: float
    y: float
    method: Method


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False  # for x axes
    link: str = ""  # x axes with the same link show the same range
    limits: Interval | None = None  # the automatic range stays inside, whatever diverges
    ticks: tuple[tuple[float, str], ...] = ()  # places with their names, instead of round numbers


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]  # back to front
    title: str = ""
    equal_scales: bool = False
    offers: tuple[Offer, ...] = ()


@dataclass(frozen=True)
class Chart:
    rows: tuple[tuple[Plot, ...], ...]
    caption: str = ""  # on which data it was taken, and how to read it

    @classmethod
    def grid(cls, rows: Iterable[Iterable[Plot]], caption: str = "") -> "Chart":
        return cls(tuple(tuple(row) for row in rows), caption)

    @classmethod
    def wrapped(cls, plots: list[Plot], most_columns: int, caption: str = "") -> "Chart":
        """In as few rows as will do, filled evenly."""
        rows = -(-len(plots) // most_columns)
        columns = -(-len(plots) // rows)
        return cls.grid((plots[i : i + columns] for i in range(0, len(plots), columns)), caption)

    @property
    def plots(self) -> Iterator[Plot]:
        return (plot for row in self.rows for plot in row)

    @property
    def legend(self) -> list[Mark]:
        """One mark for each label and colour: the data, then model by model, then the guides."""
        marks = (mark for plot in self.plots for mark in plot.marks if mark.label)
        return sorted({(mark.label, mark.colour): mark for mark in marks}.values(), key=_place)


def _place(mark: Mark) -> tuple[int, int, bool]:
    if isinstance(mark.colour, int):
        return 1, mark.colour, isinstance(mark, Band)
    return (2 if mark.colour == "guide" else 0), 0, False
