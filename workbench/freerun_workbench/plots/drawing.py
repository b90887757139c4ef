"""A chart made ready to draw. Nothing here touches Qt, so it is built on a job's thread."""

from dataclasses import dataclass

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.figure import Figure


@dataclass(frozen=True)
class Drawing:
    chart: Chart
    rows: tuple[tuple[Figure, ...], ...]

    @classmethod
    def of(cls, chart: Chart) -> "Drawing":
        return cls(chart, tuple(tuple(map(Figure.of, row)) for row in chart.rows))
