"""The Studies view: set a study up, run it, and watch its results fill in."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QPushButton, QSpinBox, QVBoxLayout, QWidget

from freerun.analysis.charts.description import Chart
from freerun.core import FreerunError
from freerun.studies.experiment import Experiment
from freerun.studies.results import Results
from freerun.studies.study import MAX_RUNS, Study
from freerun_workbench.forms.editors import Choice
from freerun_workbench.forms.study import StudyForm
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.views.base import ChartView
from freerun_workbench.views.study_pages import SET_UP, Sheet, make_page, pages_of, standing
from freerun_workbench.views.study_sources import Sources, blank_study
from freerun_workbench.widgets.grid import Grid
from freerun_workbench.widgets.layout import scrolled
from freerun_workbench.widgets.text import plain_label, set_tone, tooltip
from freerun_workbench.work.bench import Bench

_FIRST_RESULTS = ""  # as the wanted page: whichever comes first, once there are runs


class StudiesView(ChartView):
    """It shows the study in its form, with whatever runs there are of exactly that study."""

    title = "Studies"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, lambda *_: Chart(()))  # `refresh` makes the pages, with no scene
        self.study, self._wanted, self._mistake = blank_study(), SET_UP, ""
        self.sources = Sources(bench, self)
        self.form, self.table = StudyForm(self.sources.supply), Grid("Results of the study")
        self._studies = self.add_control("study", "Study", Choice())
        self._page = self.add_control("page", "Show", Choice())
        self._case = self.add_control("case", "Case", Choice())
        self._baseline = self.add_control("baseline", "Baseline", Choice())
        for choice, width in (
            (self._studies, 22),
            (self._page, 21),
            (self._case, 22),
            (self._baseline, 8),
        ):
            choice.shrink_to(width)
            choice.setMaxVisibleItems(25)
            choice.edited.disconnect(self.refresh)
        self._studies.edited.connect(self._switch_study)
        self._page.edited.connect(self._switch_page)
        self._case.edited.connect(self.refresh)
        self._baseline.edited.connect(self.refresh)
        self._add_tools()
        self._add_pages()
        self.form.changed.connect(self._read_form)
        self.sources.chosen.connect(self.take)
        for signal in (self.sources.failed, bench.studier.failed):
            signal.connect(self.notice.say)
        bench.studier.changed.connect(self.refresh)
        self.setFocusProxy(self._studies)
        self.take(self.study)

    @property
    def key(self) -> int | None:
        """Of this study in the session."""
        return self.bench.document.session.study_key(self.study)

    def take(self, study: Study, page: str = SET_UP) -> None:
        self.study, self._wanted, self._mistake = study, page, ""
        self.notice.clear()
        self.form.show_value(study)
        with QSignalBlocker(self.runs):
            self.runs.setValue(study.runs)
        self.canvas.zoom = {}
        self.refresh()

    def run_or_stop(self) -> None:
        self.runs.interpretText()
        if self.bench.studier.is_running(self.study):
            self.bench.studier.stop()
        elif self._mistake:
            self.notice.say(self._mistake)
        else:
            self.notice.clear()
            self._wanted = _FIRST_RESULTS if self._wanted == SET_UP else self._wanted
            self.bench.studier.start(self.study)

    def remove(self) -> None:
        if self.bench.studier.is_running(self.study):
            self.bench.studier.stop()
        if key := self.key:
            self.bench.document.edit("remove study", self.bench.document.session.without_study(key))

    def refresh(self) -> None:
        results = self.bench.studier.results_of(self.study)
        self._offer(results)
        self._show_standing(results)
        if self._page.value() == SET_UP:
            self._forget("")
            self._pages.setCurrentWidget(self._set_up)
            return
        asked = (self._page.value(), int(self._case.value() or 0), self._baseline.value())
        # A page that is being made is finished first, or a quick study would never be drawn.
        is_busy = self._job in self.bench.runner.jobs
        if self.isVisible() and not is_busy and self._drawn != (results, asked):
            self._drawn, work = (results, asked), partial(make_page, results, *asked)
            self._job = self.bench.runner.submit("drawing", "", work, self._land, self._land)

    def state(self) -> dict[str, Any]:
        return super().state() | {"study": self.study}

    def restore(self, state: dict[str, Any]) -> None:
        self._forget("")
        study, controls = state.get("study"), state.get("controls", {})
        stored = [results.study for results in self.bench.document.session.studies.values()]
        if isinstance(study, Study) and not (stored and study == blank_study()):
            self.take(study, str(controls.get("page", SET_UP)))
        else:
            self.take(stored[-1] if stored else blank_study(), _FIRST_RESULTS)
        for name in ("case", "baseline"):
            self.controls[name].set_value(str(controls.get(name, "")))
        self.refresh()

    def _add_tools(self) -> None:
        new = QPushButton("New")
        new.setMenu(self.sources)
        self.from_model = QPushButton("Selected model as truth")
        self.from_model.clicked.connect(self.sources.of_selected_model)
        self.runs = QSpinBox(minimum=1, maximum=MAX_RUNS, singleStep=50, suffix=" runs")
        self.runs.setAccessibleName("Runs of each case")
        self.runs.setKeyboardTracking(False)
        self.runs.valueChanged.connect(self._read_form)
        self.start = QPushButton("Run")
        self.start.setProperty("primary", True)
        self.start.clicked.connect(self.run_or_stop)
        self.save_signal = QPushButton("Save test signal…")
        self.save_signal.clicked.connect(self.ask_to_save_signal)
        self.add_tools(new, self.runs, self.start)
        self.summary, self.standing = plain_label(tone="muted", wrap=True), plain_label()
        self.summary.setMinimumWidth(1)
        line = QHBoxLayout()
        line.setContentsMargins(12, 4, 10, 2)
        line.setSpacing(6)
        line.addWidget(self.summary, 1)
        line.addSpacing(18)
        for widget in (self.standing, self.from_model, self.save_signal):
            line.addWidget(widget)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertLayout(1, line)

    def ask_to_save_signal(self) -> None:
        if self._mistake:
            self.notice.say(self._mistake)
        else:
            self.sources.ask_where_to_save(self.study)

    def _add_pages(self) -> None:
        self._set_up, self._sheet = scrolled(self.form), QWidget()
        self._note = plain_label(tone="muted", wrap=True)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.setAlternatingRowColors(True)
        layout = QVBoxLayout(self._sheet)
        layout.setContentsMargins(12, 4, 12, 4)
        layout.addWidget(self.table, 1)
        layout.addWidget(self._note)
        self._pages.addWidget(self._set_up)
        self._pages.addWidget(self._sheet)

    def _read_form(self) -> None:
        try:
            self.study, self._mistake = self.form.value(self.runs.value()), ""
        except FreerunError as error:
            self._mistake = str(error)
        self.notice.clear()
        self.refresh()

    def _switch_study(self) -> None:
        studier, chosen = self.bench.studier, self._studies.value()
        if chosen.isdecimal():
            self.take(self.bench.document.session.study(int(chosen)).study, self._wanted)
        elif chosen == "running" and studier.live:
            self.take(studier.live.study, self._wanted)

    def _switch_page(self) -> None:
        self._wanted = self._page.value()
        self.refresh()

    def _offer(self, results: Results) -> None:
        session, live = self.bench.document.session, self.bench.studier.live
        titles = {str(key): f"{key}: {kept.study.title}" for key, kept in session.studies.items()}
        if live and not session.study_key(live.study):
            titles["running"] = live.study.title
        own = str(self.key or ("running" if results is live else "draft"))
        self._studies.offer(titles | ({own: self.study.title} if own == "draft" else {}))
        self._studies.set_value(own)
        pages = pages_of(results)
        self._page.offer({title: title for title in pages})
        first = list(pages)[1] if len(results.table) else SET_UP
        self._page.set_value(self._wanted if self._wanted in pages else first)
        page = pages[self._page.value()]
        self._case.offer({str(i): case.label for i, case in enumerate(self.study.cases)})
        self._baseline.offer({name: name for name in self.study.estimators})
        self.show_control("case", page.by_case)
        self.show_control("baseline", page.has_baseline)

    def _show_standing(self, results: Results) -> None:
        document, running = self.bench.document, results is self.bench.studier.live
        is_done = len(results.table) >= self.study.size
        self.start.setText("Stop" if running else "Go on" if len(results.table) else "Run")
        self.start.setEnabled(running or not is_done or bool(self._mistake))
        self.start.setToolTip(tooltip("Raise the runs to go on." * (is_done and not running)))
        self.runs.setEnabled(not running)
        self.standing.setText(standing(results, self.study.runs))
        self.summary.setText(self._mistake or self.study.summary)
        set_tone(self.summary, "warning" if self._mistake else "muted")
        key, setting_up = document.selection.result, self._page.value() == SET_UP
        self.save_signal.setVisible(setting_up and isinstance(self.study.design, Experiment))
        self.from_model.setVisible(setting_up and key is not None)
        self.from_model.setToolTip(tooltip(document.label(key) if key else ""))

    def _land(self, page: Drawing | Sheet | str) -> None:
        if isinstance(page, Drawing):
            self.present(page)
        elif isinstance(page, Sheet):
            self.drawing = None
            self.table.fill(page.header, page.rows)
            self.table.resizeColumnsToContents()
            self._note.setText(page.note)
            self._pages.setCurrentWidget(self._sheet)
        else:
            self._explain(page)
        self.refresh()

    def _show_selection(self) -> None:
        """Colours here are the estimators', not the models'."""
