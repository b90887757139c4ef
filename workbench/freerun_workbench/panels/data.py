"""The Data panel: which data set, its channels, its sample time and its ranges."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from freerun.core import FreerunError
from freerun.core.option_text import format_option
from freerun.scoring.holdout import RowSplit
from freerun.scoring.split import Span
from freerun.scoring.trial import WARM_UP
from freerun.session.setup import Prepared, Setup, Source
from freerun_workbench.forms.editors import Choice, Entry
from freerun_workbench.forms.typed import format_range, parse_count, parse_range, parse_sample_time
from freerun_workbench.panels.channels import ChannelList
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import tooltip
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import first_table, recordings_of
from freerun_workbench.work.jobs import Job


@dataclass(frozen=True)
class _Field:
    label: str
    help: str
    parse: Callable[[str], object]
    format: Callable[[Any], str] = format_option


_ROWS = "as rows from 0, such as 0:500 or 500:. Leave it blank for the automatic range."
_FIELDS = {
    "sample_time": _Field(
        "Sample time (s)", "Such as 0.08, 80 ms or 12.5 Hz. Blank is the file's.", parse_sample_time
    ),
    "estimation": _Field("Estimation rows", f"What is fitted, {_ROWS}", parse_range, format_range),
    "validation": _Field("Validation rows", f"What is scored, {_ROWS}", parse_range, format_range),
    "split_seed": _Field(
        "Split seed",
        "With no range chosen, a third of the rows is held out at random. This number sets which.",
        lambda text: parse_count(text) or 0,
    ),
    "warm_up": _Field(
        "Warm-up rows",
        "Where a run needs them, these set its state and are not scored.",
        parse_count,
    ),
}
_ORDERS = {"False": "a time series", "True": "static, in no order"}
_ORDER_HELP = (
    "Static rows, such as one for each batch or test, have no time. Kernel regression fits them, "
    "and a random third is held out to score it."
)
_STARTS = {
    "auto": "automatic",
    "warm-up": "after a warm-up",
    "rest": "at rest",
    "quiet": "first quiet stretch",
}
_START_HELP = (
    "How the validation run gets its state. Automatic carries it on from an estimation range "
    "that comes just before, and otherwise takes a warm-up."
)


class DataPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._document = bench, bench.document
        self._job: Job | None = None
        self._shown: object = None
        self.datasets, self.tables, self.start = Choice(), Choice(), Choice(_STARTS)
        self.order, self._form = Choice(_ORDERS), QFormLayout()
        self.channels = ChannelList(bench.document)
        self.entries = {name: Entry() for name in _FIELDS}
        self.notice = Notice()
        self._lay_out()
        self._show_order(False)
        self.datasets.edited.connect(self._choose_data)
        self.tables.edited.connect(self._choose_table)
        self.order.edited.connect(self._choose_order)
        self.start.edited.connect(self._choose_start)
        for name, entry in self.entries.items():
            entry.edited.connect(partial(self._choose_typed, name))
        self._document.changed.connect(self.refresh)
        self.setFocusProxy(self.channels)
        self.refresh()

    def refresh(self) -> None:
        document, setup = self._document, self._document.setup
        self.setEnabled(setup is not None)
        self.datasets.offer({str(key): s.name for key, s in document.session.datasets.items()})
        self.datasets.set_value(str(document.selection.data))
        scene = self._bench.scene()
        shown = scene and (scene.setup, scene.recording_ids)
        if shown == self._shown:  # a fit that lands must not wipe what is being typed
            return
        self._shown = shown
        self._bench.runner.cancel(self._job)
        self.channels.refresh()
        self.notice.clear()
        for name, entry in self.entries.items():
            entry.set_value(_FIELDS[name].format(getattr(setup, name, None)))
            entry.setPlaceholderText("automatic" if setup else "")
        self.tables.hide()
        self._show_order(bool(setup and setup.static))
        if scene:
            self._show_setup(scene.setup)
            if scene.setup.outputs:
                self._job = self._bench.runner.submit(
                    "drawing", "", lambda _: scene.prepared, self._show_prepared, self.notice.say
                )

    def _lay_out(self) -> None:
        form = self._form
        form.setVerticalSpacing(4)
        form.addRow("Rows are", self.order)
        self.order.setToolTip(tooltip(_ORDER_HELP))
        self.order.shrink_to(10)
        for name, field in _FIELDS.items():
            if name == "warm_up":
                form.addRow("Validation start", self.start)
            self.entries[name].setToolTip(tooltip(field.help))
            form.addRow(field.label, self.entries[name])
        self.start.setToolTip(tooltip(_START_HELP))
        for choice, name in ((self.datasets, "Data set"), (self.tables, "Table"), (self.start, "")):
            choice.shrink_to(10)
            choice.setAccessibleName(name)
        self.datasets.setPlaceholderText("No data yet")
        self.tables.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 2, 8, 8)
        layout.addWidget(self.datasets)
        layout.addWidget(self.tables)
        layout.addWidget(self.channels, 1)
        layout.addLayout(form)
        layout.addWidget(self.notice)

    def _show_order(self, static: bool) -> None:
        self.order.set_value(str(static))
        self._form.setRowVisible(self.entries["split_seed"], static)
        for editor in (self.entries["sample_time"], self.start, self.entries["warm_up"]):
            self._form.setRowVisible(editor, not static)

    def _show_setup(self, setup: Setup) -> None:
        session = self._document.session
        recordings, table = recordings_of(session, setup), first_table(session, setup)
        tables = recordings[0].tables
        self.tables.offer({str(i): t.name or f"table {i + 1}" for i, t in enumerate(tables)})
        self.tables.set_value(str(setup.sources[0].table))
        self.tables.setVisible(
            len(tables) > 1 and len(setup.sources) == 1 and not setup.sources[0].beside
        )
        self.start.set_value(setup.start)
        known = "from the time stamps" if table.time is not None else "not in the file"
        from_file = f"{table.sample_time:g}, from the file" if table.sample_time else known
        self.entries["sample_time"].setPlaceholderText(from_file)
        self.entries["warm_up"].setPlaceholderText(f"up to {WARM_UP}")

    def _show_prepared(self, prepared: Prepared) -> None:
        split = prepared.split
        texts = [_automatic(split.estimation), _automatic(split.validation)]
        if isinstance(split, RowSplit) and not split.estimation:
            texts = [f"{rows.sum()} at random" for rows in (split.fitted, split.scored)]
        for name, text in zip(("estimation", "validation"), texts, strict=True):
            self.entries[name].setPlaceholderText(text)

    def _choose_data(self) -> None:
        self._document.select(data=int(self.datasets.value()))

    def _choose_table(self) -> None:
        if setup := self._document.setup:
            source = Source(recording=setup.sources[0].recording, table=int(self.tables.value()))
            if (source,) != setup.sources:
                self._document.choose("table", **Setup(name=setup.name, sources=(source,)).fields())

    def _choose_order(self) -> None:
        if self.order.value() == "True":
            self._document.choose("static rows", static=True, sample_time=None)
        else:
            self._document.choose("time series", static=False)

    def _choose_start(self) -> None:
        self._document.choose("validation start", start=self.start.value())

    def _choose_typed(self, name: str) -> None:
        try:
            value = _FIELDS[name].parse(self.entries[name].value())
            self._shown = None
            self._document.choose(name.replace("_", " "), **{name: value})
        except FreerunError as error:
            self._bench.runner.cancel(self._job)
            self.notice.say(str(error))
        else:
            self.refresh()


def _automatic(spans: list[Span]) -> str:
    ranges = dict.fromkeys(format_range((span.start, span.stop)) for span in spans)
    return f"{', '.join(ranges)} (auto)"
