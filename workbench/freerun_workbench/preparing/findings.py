"""The health check's findings, each beside the button that deals with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from freerun.data.health import Finding
from freerun.readers.options import named_options
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import menu_text, plain_label
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import recordings_of


class FindingList(QScrollArea):
    """As high as its findings need, up to `lines` of text. `terse` hides it while all is well."""

    def __init__(self, bench: Bench, lines: float, *, terse: bool = False) -> None:
        super().__init__(widgetResizable=True)
        self._document, self._preparer = bench.document, bench.preparer
        self._lines, self._terse = lines, terse
        self.rows: list[tuple[Notice, QPushButton]] = []
        self._actions: list[Callable[[], object] | None] = []
        self.status = plain_label(tone="muted", wrap=True)
        self.status.setContentsMargins(4, 4, 4, 4)
        self._content = QWidget()
        self._layout = QVBoxLayout(self._content)
        self._layout.setContentsMargins(8, 6, 8, 0)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.status)
        self.setWidget(self._content)
        self.setAccessibleName("Health check")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._preparer.changed.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        needed = self._layout.totalHeightForWidth(self.width())
        return QSize(200, min(needed, int(self._lines * self.fontMetrics().height())))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()

    def _refresh(self) -> None:
        findings = self._preparer.findings
        while len(self.rows) < len(findings):
            self._add_row()
        self._actions = []
        for finding, (notice, button) in zip(findings, self.rows, strict=False):
            title, action = self._offer(finding)
            self._actions.append(action)
            notice.say(finding.diagnostic.message, finding.diagnostic.severity)
            button.setText(menu_text(title))
            button.setVisible(action is not None)
            button.setEnabled(not self._preparer.is_busy)
        for notice, _ in self.rows[len(findings) :]:
            notice.clear()
        self.status.setText(self._status())
        self.status.setVisible(bool(self.status.text()) and not self._terse)
        self.setVisible(bool(findings) or not self._terse)
        self.updateGeometry()

    def _status(self) -> str:
        setup = self._document.setup
        if setup and not setup.outputs:
            return "Mark the inputs and outputs in the Data panel, and they are checked."
        if self._preparer.findings:
            return ""
        return "Checking the data…" if self._preparer.is_busy else "The health check found nothing."

    def _offer(self, finding: Finding) -> tuple[str, Callable[[], object] | None]:
        if finding.remedy:
            return finding.remedy.label, partial(self._preparer.apply, finding.remedy)
        session, setup = self._document.session, self._document.setup
        from_files = setup and all(each.source for each in recordings_of(session, setup))
        if from_files and named_options(finding.diagnostic.message):
            return "Import again…", self._preparer.reread.emit
        return "", None

    def _add_row(self) -> None:
        button = QPushButton(autoDefault=True)
        button.clicked.connect(partial(self._act, len(self.rows)))
        notice = Notice(button)
        self._layout.insertWidget(len(self.rows), notice)
        self.setTabOrder(self.rows[-1][1] if self.rows else self, button)
        self.rows.append((notice, button))

    def _act(self, row: int, _checked: bool = False) -> None:
        self.setFocus()  # the button is about to go
        if action := self._actions[row]:
            action()
