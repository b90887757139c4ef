"""The health check's findings, each beside the button that deals with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QToolButton, QVBoxLayout

from freerun.data.health import Finding
from freerun.readers.options import named_options
from freerun_workbench.widgets.layout import Pile, order_tabs
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import menu_text, plain_label
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import recordings_of


class FindingList(Pile):
    """The first `most` findings, and the rest on request. `terse` hides it while all is well."""

    def __init__(self, bench: Bench, most: int, *, terse: bool = False) -> None:
        super().__init__("Health check", lines=14)
        self._document, self._preparer = bench.document, bench.preparer
        self._most, self._terse = most, terse
        self.rows: list[tuple[Notice, QPushButton]] = []
        self._actions: list[Callable[[], object] | None] = []
        self.status = plain_label(tone="muted", wrap=True)
        self.status.setContentsMargins(4, 4, 4, 4)
        self.more = QToolButton(autoRaise=True)
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.column.setContentsMargins(8, 6, 8, 0)
        self._list, beside = QVBoxLayout(), QHBoxLayout()
        beside.addLayout(self._list, 1)
        beside.addWidget(self.more, 0, Qt.AlignmentFlag.AlignTop)
        self.column.addLayout(beside)
        self.column.addWidget(self.status)
        self.more.toggled.connect(self._refresh)
        self._preparer.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        findings, unfolded = self._preparer.findings, self.more.isChecked()
        shown = findings if unfolded else findings[: self._most]
        while len(self.rows) < len(shown):
            self._add_row()
        self._actions = []
        for finding, (notice, button) in zip(shown, self.rows, strict=False):
            title, action = self._offer(finding)
            self._actions.append(action)
            notice.say(finding.diagnostic.message, finding.diagnostic.severity)
            button.setText(menu_text(title))
            button.setVisible(action is not None)
            button.setEnabled(not self._preparer.is_busy)
        for notice, _ in self.rows[len(shown) :]:
            notice.clear()
        self.more.setText("Fewer" if unfolded else f"{len(findings) - self._most} more")
        self.more.setArrowType(Qt.ArrowType.UpArrow if unfolded else Qt.ArrowType.RightArrow)
        self.more.setVisible(len(findings) > self._most)
        self.status.setText(self._status())
        self.status.setVisible(bool(self.status.text()) and not self._terse)
        self.setVisible(bool(findings) or not self._terse)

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
        self._list.addWidget(notice)
        order_tabs(self.rows[-1][1] if self.rows else self, button, self.more)
        self.rows.append((notice, button))

    def _act(self, row: int, _checked: bool = False) -> None:
        self.setFocus()  # the button is about to go
        if action := self._actions[row]:
            action()
