from dataclasses import replace

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.rows import rows_chart
from freerun.analysis.charts.signals import signals_chart
from freerun.core import FreerunError
from freerun.scoring.holdout import RowSplit
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.plots.range_bar import RangeBar
from freerun_workbench.preparing.findings import FindingList
from freerun_workbench.views.base import Choices, chosen_channels
from freerun_workbench.views.paging import PagedView, on_page
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import first_table
from freerun_workbench.work.scene import Scene

_MOST_UNMARKED = 16
_FEWEST_ROWS = 5  # a shorter drag is a slip of the hand


class SignalsView(PagedView):
    title = "Signals"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _chart)
        self.add_page_choice()
        self.add_channel_choices("output")
        if group := self.controls["output"].parentWidget():
            group.setContentsMargins(12, 0, 0, 0)
        self.ranges = RangeBar(self.canvas)
        self.ranges.dragged.connect(self._choose_range)
        self.chart_layout.insertWidget(0, self.ranges)
        self.chart_layout.setContentsMargins(0, 8, 0, 0)
        self.findings = FindingList(bench, most=2, terse=True)
        self.bar.insertWidget(0, self.findings, 1)
        self.bar.setContentsMargins(0, 0, 0, 0)

    def offer_choices(self) -> None:
        super().offer_choices()
        if self._static:
            self.show_control("page", False)
        elif "output" in self.controls:
            self.show_control("output", False)

    @property
    def _static(self) -> bool:
        return bool((setup := self.bench.document.setup) and setup.static)

    def obstacle(self) -> str:
        return "" if self.bench.document.setup else "Open a data file."

    def depends_on(self, scene: Scene) -> object:
        return scene.setup

    def present(self, drawing: Drawing) -> None:
        self.ranges.setVisible(bool(drawing.chart.legend) and not self._static)
        self.legend.setVisible(self._static)  # or else the bars name the ranges
        super().present(drawing)

    def _choose_range(self, role: str, start: float, stop: float) -> None:
        if self.drawing is None:
            return
        times = [figure.shapes[-1][1][0].x for figure in self.drawing.rows[0]]
        time = max(times, key=len)
        step = float(time[1] - time[0]) if len(time) > 1 else 1.0
        first, last = max(round(start / step), 0), min(round(stop / step), len(time))
        if last - first >= _FEWEST_ROWS:
            self.bench.document.choose(f"{role} range", **{role: (first, last)})


def _chart(scene: Scene, choices: Choices) -> Chart:
    if scene.setup.outputs:
        split = scene.prepared.split
        if isinstance(split, RowSplit):
            return rows_chart(split.data, split, chosen_channels(choices))
        caption = "Drag the bars to choose the ranges. Scroll to zoom; double-click to see all."
        return replace(on_page(signals_chart(split.data, split), choices), caption=caption)
    table = first_table(scene.session, scene.setup)
    channels = scene.setup.channels(scene.session.recordings)
    names = [c.name for i, c in enumerate(channels) if i != table.time_channel]
    if not names:
        raise FreerunError("This table holds only time stamps. Open a file with signals in it.")
    everything = scene.setup.replace(
        inputs=(), outputs=tuple(names[:_MOST_UNMARKED]), estimation=None, validation=None
    )
    shown = "All" if len(names) <= _MOST_UNMARKED else f"The first {_MOST_UNMARKED}"
    caption = f"{shown} channels. Mark the inputs and outputs in the Data panel."
    data = replace(scene, setup=everything).prepared.data
    chart = rows_chart(data) if everything.static else on_page(signals_chart(data), choices)
    return replace(chart, caption=caption)
