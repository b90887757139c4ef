from freerun.analysis.charts.description import Chart
from freerun.analysis.details import charts_of
from freerun_workbench.forms.editors import Choice
from freerun_workbench.views.base import ChartView, Choices, chosen_channels
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene


class DetailsView(ChartView):
    """The charts that the selected model and its estimation bring with them."""

    title = "Details"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _chart)
        self._kind = self.add_control("kind", "Show", Choice())
        self._kind.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.add_channel_choices("output", "input")

    def obstacle(self) -> str:
        if general := super().obstacle():
            return general
        if self.bench.document.selection.result not in self.bench.document.drawn:
            return "Select a ticked model in the Results panel."
        if not self._kind.count():
            return "This model has no charts of its own. A state-space fit, for one, has some."
        return ""

    def depends_on(self, scene: Scene) -> object:
        return super().depends_on(scene), scene.selected

    def offer_choices(self) -> None:
        super().offer_choices()
        document = self.bench.document
        result = document.drawn.get(document.selection.result or 0)
        self._kind.offer({title: title for title in charts_of(result.fit)} if result else {})
        self.show_control("kind", self._kind.count() > 0)


def _chart(scene: Scene, choices: Choices) -> Chart:
    assert scene.selected is not None
    make = charts_of(scene.results[scene.selected].fit)[choices["kind"]]
    return make(scene.subject(scene.selected), chosen_channels(choices))
