"""Many experiments are drawn a few at a time, since each has a column of plots."""

from dataclasses import dataclass, fields
from typing import Any

from freerun.analysis.charts.description import Chart
from freerun.session.setup import Setup
from freerun_workbench.forms.editors import Choice
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.views.base import ChartView, Choices

_PER_PAGE = 3


@dataclass(frozen=True)
class Page(Chart):
    parts: int = 0  # on all the pages


class PagedView(ChartView):
    """Its recipe must end in `on_page`."""

    _counted: tuple[Setup | None, int] = (None, 0)

    def add_page_choice(self) -> None:
        self._page = self.add_control("page", "Parts", Choice())
        if group := self._page.parentWidget():
            group.setContentsMargins(12, 0, 0, 0)
        self.offer_choices()

    def present(self, drawing: Drawing) -> None:
        """Steps and ranges change the number of parts, so only the chart knows it."""
        chart = drawing.chart
        self._counted = (self.bench.document.setup, chart.parts if isinstance(chart, Page) else 0)
        self.offer_choices()
        super().present(drawing)

    def offer_choices(self) -> None:
        super().offer_choices()
        setup = self.bench.document.setup
        counted_for, count = self._counted
        if setup != counted_for:  # a guess meanwhile, which keeps the page that was chosen
            count = max(len(setup.sources), int(self._page.value() or 0) + 1) if setup else 0
        starts = range(0, count, _PER_PAGE)
        self._page.offer({str(i): f"{i + 1} to {min(i + _PER_PAGE, count)}" for i in starts})
        self.show_control("page", len(starts) > 1)


def on_page(chart: Chart, choices: Choices) -> Chart:
    first, parts = int(choices["page"] or 0), max(map(len, chart.rows), default=0)
    first = first if first < parts else 0
    rows = tuple(row[first : first + _PER_PAGE] for row in chart.rows)
    whole: dict[str, Any] = {field.name: getattr(chart, field.name) for field in fields(chart)}
    whole.update(rows=rows, parts=parts)
    return Page(**whole)
