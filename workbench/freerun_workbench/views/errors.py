from typing import Any

from PySide6.QtWidgets import QPushButton, QSpinBox

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.errors import errors_chart
from freerun.analysis.charts.scatter import gains_chart, parameters_chart, pole_scatter_chart
from freerun.core import FreerunError
from freerun.studies.refits import RUNS
from freerun.studies.study import MAX_RUNS
from freerun_workbench.forms.editors import Choice
from freerun_workbench.views.base import ChartView, Choices, chosen_channels
from freerun_workbench.widgets.text import tooltip
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene

_ERRORS = {"free": "free-run errors", "one": "1-step errors", "horizon": "k-step errors"}
_SCATTER = {name: f"{name} over refits" for name in ("parameters", "gain", "poles")}


class ErrorsView(ChartView):
    title = "Errors"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _chart)
        self._kind = self.add_control("kind", "Show", Choice(_ERRORS | _SCATTER))
        self.add_channel_choices("output")
        self.runs = QSpinBox(minimum=10, maximum=MAX_RUNS, singleStep=50, suffix=" runs")
        self.runs.setValue(RUNS)
        self.runs.setAccessibleName("Refits for each model")
        self.start = QPushButton("Run refits")
        self.start.setToolTip(
            tooltip(
                "Refit each ticked model to data re-simulated from it. This gives the scatter of "
                "its parameters, gain and poles, and a band about its free run."
            )
        )
        self.start.clicked.connect(self.run_refits)
        self.add_tools(self.runs, self.start)
        bench.fitter.refits_failed.connect(self.notice.say)
        bench.document.replaced.connect(self.notice.clear)

    def run_refits(self) -> None:
        self.notice.clear()
        self.bench.fitter.run_refits(self.runs.value())
        if self._kind.value() not in _SCATTER:
            self._kind.set_value("parameters")
        self.refresh()

    def refresh(self) -> None:
        self.start.setEnabled(bool(self.bench.document.drawn))
        super().refresh()

    def depends_on(self, scene: Scene) -> object:
        return super().depends_on(scene), self._kind.value() == "parameters" and scene.selected

    def state(self) -> dict[str, Any]:
        return super().state() | {"runs": self.runs.value()}

    def restore(self, state: dict[str, Any]) -> None:
        self.runs.setValue(min(int(state.get("runs", RUNS)), MAX_RUNS))
        super().restore(state)


def _chart(scene: Scene, choices: Choices) -> Chart:
    kind, channels = choices["kind"], chosen_channels(choices)
    if kind in _ERRORS:
        basis = scene.prepared.split.basis
        return errors_chart(scene.subjects, basis, scene.horizon(kind), channels)
    refits = {key: result.refits for key, result in scene.results.items() if result.refits}
    if not refits:
        raise FreerunError("Run refits to see how far each parameter, gain and pole may be off.")
    if kind == "parameters":
        key = scene.selected if scene.selected in refits else next(iter(refits))
        assert key is not None
        fitted = scene.results[key].fit.parameters
        return parameters_chart(scene.subject(key), fitted, refits[key].parameters)
    gains = [(scene.subject(key), r.gains) for key, r in refits.items() if r.gains is not None]
    poles = [(scene.subject(key), r.poles) for key, r in refits.items() if r.poles is not None]
    if not gains:
        raise FreerunError("Only a linear model has a gain and poles.")
    return gains_chart(gains, channels) if kind == "gain" else pole_scatter_chart(poles)
