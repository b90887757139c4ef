from freerun.analysis.charts.description import Chart
from freerun.analysis.details import charts_of
from freerun.export.forecasts import ForecastTable, forecast
from freerun.models.forecast import Forecasting
from freerun_workbench.forms.editors import Choice
from freerun_workbench.panels.details import ModelDetails
from freerun_workbench.views.base import ChartView, Choices, chosen_channels
from freerun_workbench.views.forecasts import ForecastPage
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.scene import Scene

TABLES, FORECASTS = "Equations and tables", "Forecasts for a table"


class DetailsView(ChartView):
    """The selected model in full, and the charts that it and its estimation bring with them."""

    title = "Details"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, _chart)
        self._kind = self.add_control("kind", "Show", Choice())
        self._kind.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.add_channel_choices("output", "input")
        self._tables = self.add_control("table", "Table", Choice())
        self._tables.shrink_to(18)
        self.forecasts = page = ForecastPage(bench)
        self.add_tools(page.open_button, page.save_button)
        self._pages.addWidget(page)
        self.text = ModelDetails(bench)
        self._pages.addWidget(self.text)
        page.opened.connect(self._choose_table)
        page.failed.connect(self.notice.say)

    def refresh(self) -> None:
        self.offer_choices()
        if self._kind.value() not in (TABLES, FORECASTS) or self.obstacle():
            self.forecasts.show_table(None)
            super().refresh()
        elif self._kind.value() == TABLES:
            self.forecasts.show_table(None)
            self._forget("")
            self._pages.setCurrentWidget(self.text)
            if self.isVisible():
                self.text.refresh()
        elif self.isVisible():
            self._forecast()

    def show_tables(self) -> None:
        self._kind.set_value(TABLES)
        self.refresh()

    def restyle(self) -> None:
        super().restyle()
        self.forecasts.show_table(self.forecasts.table)
        self.refresh()

    def _forecast(self) -> None:
        session, key = self.bench.document.session, self.bench.document.selection.result
        source = session.datasets[int(self._tables.value())].sources[0]
        recording = session.recordings[source.recording]
        wanted = (session.result(key), id(recording), source)
        if wanted != self._drawn:
            self._drawn = wanted
            self.forecasts.show_table(None)
            self.bench.runner.cancel(self._job)
            alone = recording.replace(tables=(recording.tables[source.table],))
            self._job = self.bench.runner.submit(
                "drawing",
                "",
                lambda _: forecast(session, alone, result=key),
                self._land,
                self._explain,
            )

    def _land(self, table: ForecastTable) -> None:
        self.drawing = None
        self.forecasts.show_table(table)
        self._pages.setCurrentWidget(self.forecasts)

    def _choose_table(self, key: int) -> None:
        self.notice.clear()
        self._tables.set_value(str(key))
        self.refresh()

    def obstacle(self) -> str:
        if self._kind.value() == TABLES:  # a stale or unticked model has them too
            return ""
        if general := super().obstacle():
            return general
        if self.bench.document.selection.result not in self.bench.document.drawn:
            return "Select a ticked model in the Results panel."
        return ""

    def depends_on(self, scene: Scene) -> object:
        return super().depends_on(scene), scene.selected

    def offer_choices(self) -> None:
        super().offer_choices()
        document = self.bench.document
        result = document.drawn.get(document.selection.result or 0)
        titles = list(charts_of(result.fit)) if result else []
        titles += [FORECASTS] * bool(result and isinstance(result.fit.model, Forecasting))
        titles += [TABLES] * (document.selection.result is not None)
        had_no_choice = self._kind.count() == 1
        self._kind.offer({title: title for title in titles})
        if had_no_choice:  # the tables stay on show only if they were chosen
            self._kind.setCurrentIndex(0)
        self.show_control("kind", bool(titles))
        self._tables.offer({str(key): s.name for key, s in document.session.datasets.items()})
        forecasting = self._kind.value() == FORECASTS
        self.show_control("table", forecasting)
        for button in (self.forecasts.open_button, self.forecasts.save_button):
            button.setVisible(forecasting)
        for side in ("output", "input") if self._kind.value() in (TABLES, FORECASTS) else ():
            self.show_control(side, False)


def _chart(scene: Scene, choices: Choices) -> Chart:
    assert scene.selected is not None
    make = charts_of(scene.results[scene.selected].fit)[choices["kind"]]
    return make(scene.subject(scene.selected), chosen_channels(choices))
