"""How one type of model or of detail shows itself, with nothing about where."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.methods.base import Fit

Cell = str | int | float | None


@dataclass(frozen=True)
class TextTable:
    """All text is plain. None is a figure that does not apply."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


@dataclass(frozen=True)
class Presenter:
    """Each function gets the item first: the fit's model, or one of its details."""

    of: type
    charts: Mapping[str, Callable[[Any, Subject, Channels], Chart]] = field(default_factory=dict)
    tables: Sequence[Callable[[Any, Fit], TextTable | None]] = ()
