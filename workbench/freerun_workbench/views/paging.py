"""Many experiments are drawn a few at a time, since each has a column of plots."""

from dataclasses import replace

from freerun.analysis.charts.description import Chart
from freerun_workbench.forms.editors import Choice
from freerun_workbench.views.base import ChartView, Choices

_PER_PAGE = 3


class PagedView(ChartView):
    """Its recipe must end in `on_page`."""

    def add_page_choice(self) -> None:
        self._page = self.add_control("page", "Parts", Choice())
        if group := self._page.parentWidget():
            group.setContentsMargins(12, 0, 0, 0)
        self.offer_choices()

    def offer_choices(self) -> None:
        super().offer_choices()
        setup = self.bench.document.setup
        count = len(setup.sources) if setup else 0
        starts = range(0, count, _PER_PAGE)
        self._page.offer({str(i): f"{i + 1} to {min(i + _PER_PAGE, count)}" for i in starts})
        self.show_control("page", len(starts) > 1)


def on_page(chart: Chart, choices: Choices) -> Chart:
    first = int(choices["page"] or 0)
    return replace(chart, rows=tuple(row[first : first + _PER_PAGE] for row in chart.rows))
