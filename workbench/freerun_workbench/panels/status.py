"""The status bar: what runs, how far it is, and a way to stop it."""

from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from freerun_workbench.widgets.text import plain_label
from freerun_workbench.work.jobs import Job, JobRunner

_MESSAGE_MS = 8000


class JobBar(QStatusBar):
    def __init__(self, runner: JobRunner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runner = runner
        self.label = plain_label()
        self.label.setMinimumWidth(1)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(180, 10)
        self.cancel_button = QPushButton("Cancel")
        self.cancel_button.clicked.connect(self.cancel)
        for widget in (self.label, self.bar, self.cancel_button):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.cancel_button.sizeHint().height() + 4)
        runner.changed.connect(self._refresh)
        self._refresh()

    def say(self, message: str) -> None:
        self.showMessage(message, _MESSAGE_MS)

    def cancel(self) -> bool:
        """The job on show, and those that wait behind it. False if there is none."""
        if jobs := self._jobs():
            self._runner.cancel(*(job for job in jobs if job.lane == jobs[0].lane))
            self.say(f"Cancelled: {jobs[0].title}")
        return bool(jobs)

    def _jobs(self) -> list[Job]:
        """Fits and then studies come last, since the rest is soon done."""
        shown = (job for job in self._runner.jobs if job.title)
        return sorted(shown, key=lambda job: (job.lane == "studying", job.lane == "fitting"))

    def _refresh(self) -> None:
        jobs = self._jobs()
        for widget in (self.label, self.bar, self.cancel_button):
            widget.setVisible(bool(jobs))
        if jobs:
            job, waiting = jobs[0], len(jobs) - 1
            begun = job.future.running() or job.future.done()
            detail = job.report.message if begun else "getting ready"
            text = ", ".join(filter(None, dict.fromkeys([job.title, detail])))
            self.label.setText(text + f" ({waiting} more queued)" * bool(waiting))
            self.bar.setValue(int(100 * job.report.fraction))
