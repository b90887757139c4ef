"""What one table looks like as it is read now: channels, rows, text, plot and notes."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QTabWidget, QVBoxLayout, QWidget

from freerun.analysis.charts.preparation import table_chart
from freerun.core import Progress
from freerun.data.dataset import Channel
from freerun.data.recording import Table
from freerun_workbench.importing.tables import LabelList, ValueTable
from freerun_workbench.plots.canvas import Canvas
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.widgets.layout import Pile, scrolled
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.draft import Label, Outcome, Part
from freerun_workbench.work.jobs import Job

_LONGEST_LINE = 400


class PartPreview(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._runner = bench.runner
        self._job: Job | None = None
        self._outcome: Outcome | None = None
        self._shown: object = None
        self.drawing: Drawing | None = None
        self.channels, self.values = LabelList(bench.importer), ValueTable()
        self.text, self.tabs = QPlainTextEdit(readOnly=True), QTabWidget()
        self.canvas, self.warnings, self.notes = Canvas(), Notice(), Notice()
        self._plot, self._said = scrolled(self.canvas), Pile("What the reader found", lines=7)
        self._blank = plain_label(
            "The first rows and a plot appear once the file is read.", "muted"
        )
        self._lay_out()
        self._show_file(None)
        self._show_notes(None)
        self.channels.hide()
        self._plot.hide()

    def show_part(self, part: Part | None) -> None:
        outcome, table = (part.file.outcome, part.table) if part else (None, None)
        shown = part and (part, part.labels)
        if outcome is self._outcome and shown == self._shown:
            return
        if outcome is not self._outcome:
            self._show_file(outcome)
        self._outcome, self._shown = outcome, shown
        self._show_notes(part)
        self.channels.show_part(part)
        self.values.show_part(part)
        self.channels.setVisible(table is not None)
        self._runner.cancel(self._job)
        if part and table:
            work = partial(_drawing, table, part.labels)
            self._job = self._runner.submit("drawing", "", work, self._draw, self.warnings.say)
        else:
            self._draw(None)

    def restyle(self) -> None:
        self._draw(self.drawing)

    def _show_file(self, outcome: Outcome | None) -> None:
        lines = enumerate(outcome.lines if outcome else [], 1)
        self.text.setPlainText("\n".join(f"{n:>4}  {line[:_LONGEST_LINE]}" for n, line in lines))
        preview = outcome and outcome.preview
        self.tabs.setTabVisible(1, bool(outcome and outcome.lines))
        was_unread = not self.tabs.isTabVisible(0)
        self.tabs.setTabVisible(0, preview is not None)
        if was_unread or preview is None:
            self.tabs.setCurrentIndex(preview is None)
        self._blank.setVisible(not (outcome and (preview or outcome.lines)))
        self.tabs.setVisible(self._blank.isHidden())

    def _show_notes(self, part: Part | None) -> None:
        recording = part and part.file.recording
        notes = recording.notes_about([part.index]) if part and recording else ()
        for notice, tone in ((self.warnings, "warning"), (self.notes, "note")):
            messages = [note.message for note in notes if note.severity == tone]
            notice.say("\n".join(messages), "warning" if tone == "warning" else "note")
        self._said.setVisible(bool(notes))

    def _draw(self, drawing: Drawing | None) -> None:
        self.drawing, self.canvas.zoom = drawing, {}
        self._plot.setVisible(drawing is not None)
        if drawing:
            self.canvas.draw(drawing)

    def _lay_out(self) -> None:
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setAccessibleName("The file's first lines")
        self.text.setTabChangesFocus(True)
        self.tabs.addTab(self.values, "As read")
        self.tabs.addTab(self.text, "As written")
        self.channels.setFixedWidth(23 * self.fontMetrics().height())
        self._said.column.addWidget(self.warnings)
        self._said.column.addWidget(self.notes)
        self._blank.setAlignment(Qt.AlignmentFlag.AlignCenter)
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        top.addWidget(self.channels)
        top.addWidget(self.tabs, 1)
        top.addWidget(self._blank, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top, 2)
        layout.addWidget(self._said)
        layout.addWidget(self._plot, 3)


def _drawing(table: Table, labels: list[Label], _progress: Progress) -> Drawing:
    channels = tuple(Channel(name=label.name, unit=label.unit) for label in labels)
    chosen = [i for i, label in enumerate(labels) if label.role]
    return Drawing.of(table_chart(table.replace(channels=channels), chosen))
