"""The health check and the chain of steps, with the signals before and after."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QWidget

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.preparation import change_chart
from freerun.session.preview import around_steps
from freerun_workbench.preparing.chain import ChainEditor, Proposal
from freerun_workbench.preparing.findings import FindingList
from freerun_workbench.views.base import Choices
from freerun_workbench.views.paging import PagedView, on_page
from freerun_workbench.widgets.layout import scrolled
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene

_TYPING_MS = 150


class PrepareView(PagedView):
    title = "Prepare"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, partial(_chart, ((), 0, 0)))
        self.add_page_choice()
        self.findings, self.chain = FindingList(bench, most=3), ChainEditor(bench)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self.refresh)
        self.chain.proposed.connect(self._pause.start)
        self.bar.insertWidget(0, self.findings, 1)
        self.bar.setContentsMargins(0, 0, 0, 0)
        chart, side = QWidget(), scrolled(self.chain)
        side.setFixedWidth(20 * self.fontMetrics().height())
        if stacked := self.layout():
            chart.setLayout(stacked)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(side)
        layout.addWidget(chart, 1)
        self.setFocusProxy(self.chain)

    def obstacle(self) -> str:
        return "" if self.bench.document.setup else "Open a data file."

    def depends_on(self, scene: Scene) -> object:
        return scene.setup, self.chain.proposal()

    def refresh(self) -> None:
        self._pause.stop()
        self._recipe = partial(_chart, self.chain.proposal())
        super().refresh()


def _chart(proposal: Proposal, scene: Scene, choices: Choices) -> Chart:
    steps, start, stop = proposal
    before, after = around_steps(scene.setup, steps, start, stop, scene.session.recordings)
    if start == stop:
        what = f"The data that step {start + 1} is given" if start else "The raw data"
        before = after
    elif stop - start > 1:
        what = "The raw data, and what all the steps make of them"
    else:
        what = f"Before and after step {stop}" + ", not yet applied" * (steps != scene.setup.steps)
    run = after[0]
    size = f"{sum(map(len, after)):,} rows" + f", every {run.step:.4g} s" * (run.time_unit == "s")
    return on_page(change_chart(before, after, f"{what}: {size}."), choices)
