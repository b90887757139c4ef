"""What the data say before a model is chosen: responses, spectra, delays and orders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.estimates import delays_chart, frequency_chart, impulse_chart
from freerun.analysis.charts.spectra import distortion_chart, spectra_chart
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.nonparametric.distortion import estimate_distortion
from freerun.analysis.nonparametric.frequency import estimate_frequency_response
from freerun.analysis.nonparametric.impulse import estimate_impulse_response
from freerun.analysis.nonparametric.spectra import estimate_spectra
from freerun.core import FreerunError, Progress
from freerun.search.chart import orders_chart
from freerun.search.options import OrderOptions
from freerun.session.setup import Prepared
from freerun_workbench.forms.editors import Choice, Entry, commit_typing
from freerun_workbench.forms.typed import parse_count
from freerun_workbench.views.base import ChartView, Choices, chosen_channels
from freerun_workbench.widgets.text import tooltip
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.explorer import Estimator, Explorer
from freerun_workbench.work.scene import Scene


def _frequency(prepared: Prepared, smoothing: str, progress: Progress) -> object:
    return estimate_frequency_response(prepared.estimation, float(smoothing), progress)


def _spectra(prepared: Prepared, smoothing: str, progress: Progress) -> object:
    return estimate_spectra(prepared.estimation, float(smoothing), progress)


def _impulse(prepared: Prepared, _setting: str, progress: Progress) -> object:
    return estimate_impulse_response(prepared.estimation, progress)


def _distortion(prepared: Prepared, period: str, progress: Progress) -> object:
    """It chooses no model, and a split would cut its few periods short."""
    return estimate_distortion(prepared.data, parse_count(period), progress)


@dataclass(frozen=True)
class _Topic:
    title: str
    chart: Callable[[Any, Sequence[Subject], Channels], Chart]
    estimator: Estimator | None = None  # None is the order search, which the session keeps
    setting: str = ""  # the name of the control that the estimator takes
    overlays: bool = True


_TOPICS = {
    "frequency": _Topic("frequency response", frequency_chart, _frequency, "smoothing"),
    "impulse": _Topic("impulse response", impulse_chart, _impulse),
    "step": _Topic("step response", partial(impulse_chart, step=True), _impulse),
    "spectra": _Topic("spectra", spectra_chart, _spectra, "smoothing"),
    "distortion": _Topic("noise and distortion", distortion_chart, _distortion, "period"),
    "delays": _Topic("delays", lambda x, _, c: delays_chart(x, c), _impulse, overlays=False),
    "orders": _Topic("order search", lambda x, *_: orders_chart(x), overlays=False),
}
_SMOOTHING = {"1": "usual", "0.4": "less", "3": "more"}
_MEASURES = {"auto": "automatic", "free-run": "free run", "prediction": "prediction"}
_RANGES = ("na", "nb", "nk")


class ExploreView(ChartView):
    title = "Explore"

    def __init__(self, bench: Bench) -> None:
        # Made first, so that it hears of a change to the data before this view does.
        explorer = Explorer(bench.document, bench.runner)
        super().__init__(bench, partial(_chart, None))
        self._explorer, self._outcome = explorer, object()
        titles = {key: topic.title for key, topic in _TOPICS.items()}
        self._topic = self.add_control("topic", "Show", Choice(titles))
        self.add_control("smoothing", "Smoothing", Choice(_SMOOTHING))
        self._add_entry("period", "Period", "In samples. Left blank, it is found from the inputs")
        self.add_channel_choices("output", "input")
        for name in _RANGES:
            entry = self._add_entry(name, name, OrderOptions.model_fields[name].description or "")
            entry.returnPressed.connect(self.search)
        self.add_control("measure", "Judge by", Choice(_MEASURES))
        self.start = QPushButton("Search")
        self.start.clicked.connect(self.search)
        self.add_tools(self.start)
        self._topic.edited.connect(self._topic_chosen)
        explorer.changed.connect(self.refresh)
        explorer.search_failed.connect(self.notice.say)
        bench.document.replaced.connect(self.notice.clear)
        self.offer_choices()

    def search(self) -> None:
        commit_typing()
        self.notice.clear()
        typed: dict[str, Any] = {
            name: self.controls[name].value() or None for name in (*_RANGES, "measure")
        }
        try:
            self._explorer.search(OrderOptions(**typed))
        except FreerunError as error:
            self.notice.say(str(error))

    def obstacle(self) -> str:
        """Also starts the estimate, once the view is on show."""
        document, topic = self.bench.document, _TOPICS[self._topic.value()]
        self._outcome = None
        if not self._has_outputs:
            return "Mark the inputs and outputs in the Data panel."
        if topic.estimator is None:
            self._outcome = document.session.orders(document.selection.data)
            waiting = "Press Search to compare ARX orders and delays on the estimation data."
            waiting = "Searching…" if self._explorer.is_searching else waiting
        elif self.isVisible():
            setting = self.controls[topic.setting].value() if topic.setting else ""
            estimate = self._explorer.estimate(topic.estimator, setting)
            self._outcome, waiting = estimate.outcome, estimate.failure or "Estimating…"
            if self._explorer.is_cancelled(estimate):
                waiting = "Cancelled. Choose it again under Show to start anew."
        else:
            return ""
        self._recipe = partial(_chart, self._outcome)
        return waiting if self._outcome is None else ""

    def depends_on(self, scene: Scene) -> object:
        overlays = _TOPICS[self._topic.value()].overlays
        return _Same(self._outcome), overlays and super().depends_on(scene)

    def offer_choices(self) -> None:
        super().offer_choices()
        topic = _TOPICS[self._topic.value()]
        searching = topic.estimator is None
        for name in ("smoothing", "period"):
            self.show_control(name, name == topic.setting)
        for name in (*_RANGES, "measure"):
            self.show_control(name, searching)
        if searching:
            self.show_control("output", False)
        if searching or topic.setting == "period":
            self.show_control("input", False)
        self.start.setVisible(searching)
        self.start.setEnabled(self._has_outputs)

    def showEvent(self, event: QShowEvent) -> None:
        self._explorer.retry()
        super().showEvent(event)

    @property
    def _has_outputs(self) -> bool:
        setup = self.bench.document.setup
        return bool(setup and setup.outputs)

    def _add_entry(self, name: str, label: str, meaning: str) -> Entry:
        entry = self.add_control(name, label, Entry("auto"))
        entry.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        entry.setFixedWidth(4 * self.fontMetrics().height())
        entry.setToolTip(tooltip(f"{meaning}."))
        return entry

    def _topic_chosen(self) -> None:
        self.notice.clear()
        self._explorer.retry()
        self.refresh()
        idle = self._has_outputs and self._outcome is None and not self._explorer.is_searching
        if self._topic.value() == "orders" and idle:
            self.search()


@dataclass(frozen=True, eq=False)
class _Same:
    """Compares by identity, which spares comparing arrays."""

    item: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.item is self.item


def _chart(outcome: object, scene: Scene, choices: Choices) -> Chart:
    topic = _TOPICS[choices["topic"]]
    return topic.chart(outcome, scene.subjects if topic.overlays else (), chosen_channels(choices))
