"""The views that need no more than a chart and a choice of channels."""

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.poles import poles_chart
from freerun.analysis.charts.residuals import residuals_chart
from freerun.analysis.charts.responses import bode_chart, time_response_chart
from freerun_workbench.forms.editors import Choice
from freerun_workbench.views.base import ChartView, Choices, chosen_channels
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene


class ResidualsView(ChartView):
    title = "Residuals"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _residuals)
        self.add_channel_choices("output", "input")


class ResponseView(ChartView):
    title = "Response"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _response)
        self.add_control(
            "kind", "Show", Choice({"step": "step", "impulse": "impulse", "bode": "Bode"})
        )
        self.add_channel_choices("output", "input")


class PolesView(ChartView):
    title = "Poles"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _poles)
        self.add_channel_choices("output", "input")


def _residuals(scene: Scene, choices: Choices) -> Chart:
    return residuals_chart(scene.subjects, scene.prepared.split.basis, chosen_channels(choices))


def _response(scene: Scene, choices: Choices) -> Chart:
    subjects, channels = scene.subjects, chosen_channels(choices)
    if choices["kind"] == "bode":
        return bode_chart(subjects, channels)
    return time_response_chart(
        subjects, "step" if choices["kind"] == "step" else "impulse", channels
    )


def _poles(scene: Scene, choices: Choices) -> Chart:
    return poles_chart(scene.subjects, chosen_channels(choices))
