"""What every view has: controls, a legend, a canvas and a caption, or a word on what to do next."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QStackedWidget, QVBoxLayout, QWidget

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.subjects import Channels
from freerun.core import Progress
from freerun_workbench.forms.editors import Choice, Editor
from freerun_workbench.plots.canvas import Canvas
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.plots.legend import Legend
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label, scale_font
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.document import model_colour
from freerun_workbench.work.jobs import Job
from freerun_workbench.work.scene import Scene

Choices = dict[str, str]
Recipe = Callable[[Scene, Choices], Chart]
"""Makes a view's chart on the drawing thread, from the values of the view's controls."""
Control = TypeVar("Control", bound=Editor)


class ChartView(QWidget):
    title: ClassVar[str]

    def __init__(self, bench: Bench, recipe: Recipe) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.bench, self._recipe = bench, recipe
        self.controls: dict[str, Editor] = {}
        self.drawing: Drawing | None = None
        self.canvas, self.legend = Canvas(), Legend()
        self.notice = Notice(closable=True)
        self.caption = plain_label(tone="muted", wrap=True)
        self.hint = plain_label(tone="muted", wrap=True)
        self._job: Job | None = None
        self._drawn: object = None
        self._zooms: dict[str, dict[str, Any]] = {}  # by data set
        self._shown_data = ""
        self._lay_out()
        self.canvas.pointed.connect(self._show_readout)
        self.canvas.picked.connect(bench.fitter.take_offer)
        bench.document.changed.connect(self.refresh)

    def add_control(self, name: str, label: str, control: Control) -> Control:
        self.controls[name] = control
        control.setAccessibleName(label or name)
        control.edited.connect(self.refresh)
        group = _group(plain_label(label, "muted"), control) if label else _group(control)
        self.bar.insertWidget(self.bar.count() - 1, group)
        return control

    def add_tools(self, *tools: QWidget) -> None:
        """At the right of the controls, once those are all added."""
        self.bar.addWidget(_group(*tools))

    def add_channel_choices(self, *sides: str) -> None:
        for side in sides:
            self.add_control(side, side.capitalize(), Choice()).shrink_to(10)

    def show_control(self, name: str, shown: bool) -> None:
        if group := self.controls[name].parentWidget():
            group.setVisible(shown)

    def obstacle(self) -> str:
        """What the user must do before there is anything to draw."""
        document = self.bench.document
        if document.setup is None or not document.setup.outputs:
            return "Mark the inputs and outputs in the Data panel, then fit a model."
        if not document.results:
            return "Press Auto-identify, or choose a method in the Model panel and press Fit."
        if len(document.stale) == len(document.results):
            return "The data have changed since these models were fitted. Refit them, below."
        return "" if document.drawn else "Tick a model in the Results panel to draw it."

    def depends_on(self, scene: Scene) -> object:
        """The chart is made again only when this changes."""
        return scene.setup, scene.labels, scene.results

    def refresh(self) -> None:
        self.offer_choices()
        self._show_selection()
        scene = self.bench.scene()
        if obstacle := self.obstacle():
            self._forget(obstacle)
        elif scene and self.isVisible():
            choices = {name: control.value() for name, control in self.controls.items()}
            wanted = (scene.recording_ids, self.depends_on(scene), choices)
            if wanted != self._drawn:
                self._drawn = wanted
                self.bench.runner.cancel(self._job)
                work = partial(_build, self._recipe, scene, choices)
                done = partial(self._show, str(self.bench.document.selection.data))
                self._job = self.bench.runner.submit("drawing", "", work, done, self._explain)

    def present(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.hint.clear()
        self.legend.show_marks(drawing.chart.legend)
        self._show_readout("")
        self._pages.setCurrentIndex(1)
        self.canvas.draw(drawing)
        self._show_selection()

    def restyle(self) -> None:
        if self.drawing:
            self.present(self.drawing)

    def state(self) -> dict[str, Any]:
        controls = {name: control.value() for name, control in self.controls.items()}
        return {
            "controls": controls,
            "zoom": self._zooms | {self._shown_data: {**self.canvas.zoom}},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._forget("")
        self.offer_choices()
        for name, control in self.controls.items():
            control.set_value(str(state.get("controls", {}).get(name, "")))
        self._shown_data, self.canvas.zoom = "", {}
        self._zooms = {
            data: {axis: (float(low), float(high)) for axis, (low, high) in zoom.items()}
            for data, zoom in state.get("zoom", {}).items()
        }
        self.refresh()

    def showEvent(self, _event: QShowEvent) -> None:
        self.refresh()

    def _lay_out(self) -> None:
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setMargin(30)
        scale_font(self.hint, 1.15)
        self.caption.setContentsMargins(12, 0, 12, 4)
        self.caption.setMinimumWidth(1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(self.canvas)
        scroll.horizontalScrollBar().valueChanged.connect(self.canvas.moved)
        page = QWidget()
        self.chart_layout = QVBoxLayout(page)
        self.chart_layout.setContentsMargins(0, 0, 0, 0)
        self.chart_layout.setSpacing(2)
        self.chart_layout.addWidget(self.legend)
        self.chart_layout.addWidget(scroll, 1)
        self.chart_layout.addWidget(self.caption)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.hint)
        self._pages.addWidget(page)
        self.bar = QHBoxLayout()
        self.bar.setContentsMargins(12, 0, 0, 0)
        self.bar.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(self.bar)
        layout.addWidget(self.notice)
        layout.addWidget(self._pages, 1)

    def offer_choices(self) -> None:
        setup = self.bench.document.setup
        for side in ("output", "input"):
            if isinstance(choice := self.controls.get(side), Choice):
                names = getattr(setup, f"{side}s", ())
                choice.offer({"": "all"} | {str(i): name for i, name in enumerate(names)})
                self.show_control(side, len(names) > 1)

    def _show(self, data: str, drawing: Drawing) -> None:
        self._zooms[self._shown_data] = self.canvas.zoom
        self._shown_data, self.canvas.zoom = data, self._zooms.get(data, {})
        self.present(drawing)

    def _show_selection(self) -> None:
        key = self.bench.document.selection.result
        self.canvas.bring_forward(None if key is None else model_colour(key))

    def _forget(self, reason: str) -> None:
        self.bench.runner.cancel(self._job)
        self._drawn = None
        self._explain(reason)

    def _explain(self, reason: str) -> None:
        self.drawing = None
        self.hint.setText(reason)
        self._pages.setCurrentIndex(0)

    def _show_readout(self, readout: str) -> None:
        # The caption keeps its height meanwhile, or the plot would jump under the pointer.
        if readout:
            self.caption.setFixedHeight(self.caption.height())
        else:
            self.caption.setMinimumHeight(0)
            self.caption.setMaximumHeight(self.maximumHeight())
        self.caption.setText(readout or (self.drawing.chart.caption if self.drawing else ""))


def chosen_channels(choices: Choices) -> Channels:
    output, input = (choices.get(side) for side in ("output", "input"))
    return Channels(int(output) if output else None, int(input) if input else None)


def _group(*widgets: QWidget) -> QWidget:
    group = QWidget()
    layout = QHBoxLayout(group)
    layout.setContentsMargins(0, 6, 10, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return group


def _build(recipe: Recipe, scene: Scene, choices: Choices, progress: Progress) -> Drawing:
    chart = recipe(scene, choices)
    progress.check()
    return Drawing.of(chart)
