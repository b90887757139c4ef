from dataclasses import replace

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.signals import free_run_chart
from freerun.analysis.validation import Validation
from freerun_workbench.forms.editors import Choice, Switch
from freerun_workbench.views.base import Choices, chosen_channels
from freerun_workbench.views.paging import PagedView, on_page
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene


class FreeRunView(PagedView):
    title = "Free run"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _chart)
        self.add_control("data", "Data", Choice({"": "validation", "estimation": "estimation"}))
        predictions = {"": "none", "one": "1-step", "horizon": "k-step"}
        self.add_control("prediction", "Prediction", Choice(predictions))
        self.add_channel_choices("output")
        self.add_control("inputs", "", Switch("Show inputs"))
        self.add_page_choice()

    def offer_choices(self) -> None:
        super().offer_choices()
        setup = self.bench.document.setup
        for name in ("prediction", "inputs"):  # both are drawn against time
            self.show_control(name, not (setup and setup.static))


def _chart(scene: Scene, choices: Choices) -> Chart:
    split, results = scene.prepared.split, list(scene.results.values())
    pairs = list(zip(scene.subjects, results, strict=True))
    if choices["data"] == "estimation":
        basis, bands = "estimation data", {}
        subjects = [
            replace(s, validation=Validation(s.model, split.estimation_trial(r.fit.rest_levels)))
            for s, r in pairs
        ]
    else:
        basis, subjects = split.basis, scene.subjects
        bands = {s.colour: r.refits.band(s.validation.simulated) for s, r in pairs if r.refits}
    chart = free_run_chart(
        subjects,
        basis,
        horizon=scene.horizon(choices["prediction"]),
        bands=bands,
        with_inputs=choices["inputs"] == "True",
        channels=chosen_channels(choices),
    )
    return chart if scene.setup.static else on_page(chart, choices)
