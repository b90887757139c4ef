"""The import view: on the left what to read and how, on the right what comes of it."""

from typing import cast

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from freerun.core import FreerunError
from freerun.readers import Ambiguous, ReadOptions
from freerun_workbench.forms.editors import Choice, Switch
from freerun_workbench.forms.options import OptionsForm
from freerun_workbench.importing.preview import PartPreview
from freerun_workbench.importing.question import Question
from freerun_workbench.importing.tables import SourceList
from freerun_workbench.widgets.layout import order_tabs, scrolled
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label, scale_font
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.draft import Combination, File, Part

_TYPING_MS = 300
_COMBINATIONS: dict[Combination, str] = {
    "experiments": "Experiments of one data set",
    "channels": "Channels of one experiment",
    "apart": "Separate data sets",
}
_HELP = "A blank field is the reader's guess. Rows and columns count from 1."


class ImportView(QWidget):
    browse = Signal()

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._importer = importer = bench.importer
        self._file: File | None = None  # whose options the form holds
        self.sources, self.preview = SourceList(importer), PartPreview(bench)
        self.combination = Choice({str(key): title for key, title in _COMBINATIONS.items()})
        self.form, self.for_alike = (
            OptionsForm(ReadOptions, blank="not set"),
            Switch("For all files of this kind"),
        )
        self.question, self.option_notice, self.notice = Question(), Notice(), Notice()
        self.help, self.summary = plain_label(_HELP, "muted", wrap=True), plain_label(tone="muted")
        self.add_button = QPushButton("Add files…", autoDefault=True)
        self.cancel_button = QPushButton("Cancel", autoDefault=True)
        self.import_button = QPushButton("Import", autoDefault=True)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._lay_out()
        self._connect()

    def finish(self) -> None:
        self.import_button.setFocus()  # which ends any typing in the list of channels
        if self._take_options():
            QTimer.singleShot(0, self, self._importer.finish)

    def showEvent(self, _event: QShowEvent) -> None:
        self.sources.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        in_channels = self.preview.channels.isAncestorOf(self.focusWidget())
        insists = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (insists or not in_channels):
            self.finish()
        else:
            super().keyPressEvent(event)

    def refresh(self) -> None:
        importer = self._importer
        self.notice.clear()
        self.sources.refresh()
        self.combination.set_value(importer.combination)
        self.combination.setVisible(len(importer.ticked) > 1)
        self.for_alike.setVisible(len(importer.files) > 1)
        self._show_part()

    def _show_part(self) -> None:
        part = self.sources.current
        file = part.file if part else None
        if file is not self._file:
            self._file = file
            self.form.show_value(file.options if file else None)
            self.option_notice.clear()
        outcome = file and file.outcome
        given = list(self.form.texts())  # or an option that no longer applies could not be cleared
        self.form.show_only([*(outcome.applicable if outcome else ()), *given])
        self.form.suggest(outcome.preview.options if outcome and outcome.preview else None)
        self._how.setVisible(bool(outcome and outcome.applicable))
        self.help.setVisible(self._how.isVisibleTo(self))
        self.question.ask(outcome.problem if outcome else None)
        self.preview.show_part(part)
        self.summary.setText(_summary(part) if part else "")

    def _take_options(self) -> bool:
        self._pause.stop()
        try:
            options = self.form.value()
        except FreerunError as error:
            self.option_notice.say(str(error))
            return False
        self.option_notice.clear()
        if self._file and options != self._file.options:
            self._importer.set_options(self._file, options, for_alike=self.for_alike.isChecked())
        return True

    def _take_answer(self, option: str, value: str) -> None:
        self.form.editors[option].set_value(value)
        self.import_button.setFocus()
        self._take_options()

    def _point_out(self, file: File) -> None:
        self.sources.show_part(file.parts[0])
        self.notice.say(f"{file.origin.name} is not read yet. Settle what stops it, or untick it.")
        if file.outcome and isinstance(file.outcome.problem, Ambiguous):
            self.question.buttons[0].setFocus()

    def _combine(self) -> None:
        self._importer.combine(cast(Combination, self.combination.value()))

    def _connect(self) -> None:
        importer = self._importer
        importer.changed.connect(self.refresh)
        importer.refused.connect(self.notice.say)
        importer.asked.connect(self._point_out)
        self.preview.channels.refused.connect(self.notice.say)
        self.sources.currentCellChanged.connect(self._show_part)
        self.combination.edited.connect(self._combine)
        self.form.changed.connect(self._pause.start)
        self.form.explained.connect(self.help.setText)
        self._pause.timeout.connect(self._take_options)
        self.question.answered.connect(self._take_answer)
        self.add_button.clicked.connect(self.browse)
        self.cancel_button.clicked.connect(importer.close)
        self.import_button.clicked.connect(self.finish)

    def _lay_out(self) -> None:
        self.import_button.setProperty("primary", True)
        self.combination.setAccessibleName("The ticked tables become")
        self.for_alike.setChecked(True)
        self.summary.setMinimumWidth(1)
        self._how, options, top = _heading("How to read it"), QWidget(), QHBoxLayout()
        top.addWidget(_heading("Import", 1.3), 1)
        top.addWidget(self.add_button)
        left = QVBoxLayout(options)
        left.setContentsMargins(0, 0, 8, 0)
        left.addLayout(top)
        left.addWidget(self.sources)
        left.addWidget(self.combination)
        left.addSpacing(6)
        for widget in (self._how, self.for_alike, self.form, self.option_notice, self.help):
            left.addWidget(widget)
        left.addStretch()
        side = scrolled(options)
        side.setFixedWidth(21 * self.fontMetrics().height())
        buttons, right, layout = QHBoxLayout(), QVBoxLayout(), QHBoxLayout(self)
        buttons.addWidget(self.summary, 1)
        buttons.addWidget(self.cancel_button)
        buttons.addWidget(self.import_button)
        right.addWidget(self.question)
        right.addWidget(self.preview, 1)
        right.addWidget(self.notice)
        right.addLayout(buttons)
        layout.addWidget(side)
        layout.addLayout(right, 1)
        order_tabs(self.add_button, self.sources, self.combination, self.for_alike)
        self.form.come_after(self.for_alike)


def _heading(text: str, scale: float = 1.0) -> QLabel:
    label = plain_label(text)
    scale_font(label, scale, bold=True)
    return label


def _summary(part: Part) -> str:
    if (table := part.table) is None:
        return "" if part.file.settled else "Reading…"
    rows, channels = table.values.shape
    if table.sample_time:
        timing = f"a sample every {table.sample_time:.6g} s"
    elif table.time is not None:
        timing = "unevenly timed"
    else:
        timing = "no time: give a sample time, or mark the rows static, after the import"
    if table.time_channel is not None:
        timing += f" by column {table.columns[table.time_channel]}"
    first = "" if part.file.settled else "The first "
    return f"{first}{rows:,} rows of {channels} channel{'s' * (channels > 1)}, {timing}."
