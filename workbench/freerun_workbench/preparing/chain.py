"""The chain of steps: a list, and a form for the step that is selected or being added."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QPushButton,
    QTableWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from freerun.core import FreerunError
from freerun.data.preparation import STEPS, Step
from freerun.data.preparation.base import channels_at_each
from freerun_workbench.forms.options import OptionsForm
from freerun_workbench.widgets.grid import Cell, Grid
from freerun_workbench.widgets.layout import order_tabs
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label, tooltip
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import first_table

Proposal = tuple[tuple[Step, ...], int, int]
"""A chain, and the start and stop of the part of it to look at."""


class ChainEditor(QWidget):
    proposed = Signal()

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._document, self._preparer = bench.document, bench.preparer
        self._steps: tuple[Step, ...] = ()
        self._data: object = None
        self._place: int | None = None  # of the step in the form; one past the last for a new one
        self._forms: dict[type[Step], OptionsForm[Step]] = {}
        self.form: OptionsForm[Step] | None = None
        self.list, self.notice = Grid("Steps"), Notice()
        self.help = plain_label(tone="muted", wrap=True)
        self.add_button = QPushButton("Add step")
        self.apply_button = QPushButton("Apply", autoDefault=True)
        self.apply_button.setProperty("primary", True)
        self.tools = {
            "Move up": self._tool("Move up", "↑", "Ctrl+Up", partial(self.move_step, -1)),
            "Move down": self._tool("Move down", "↓", "Ctrl+Down", partial(self.move_step, 1)),
            "Remove": self._tool("Remove", "Remove", "Del", self.remove),
        }
        self.menu = QMenu("Add &step", self)
        self.menu.setToolTipsVisible(True)
        for kind in STEPS.values():
            self.menu.addAction(kind.title, partial(self.begin, kind)).setToolTip(kind.summary())
        self.add_button.setMenu(self.menu)
        self._lay_out()
        self.list.currentCellChanged.connect(self._picked)
        self.apply_button.clicked.connect(self.apply)
        self._preparer.changed.connect(self._follow)
        self._preparer.refused.connect(self.notice.say)
        self.setFocusProxy(self.list)
        self._select(None)

    def proposal(self) -> Proposal:
        """The chain with what the form holds. While that is no step, what comes before it."""
        if self._place is None or self.form is None:
            return self._steps, 0, len(self._steps)
        try:
            return self._with(self.form.value()), self._place, self._place + 1
        except FreerunError:
            return self._steps, self._place, self._place

    def begin(self, kind: type[Step]) -> None:
        self._show(len(self._steps), kind, None)
        assert self.form is not None
        self.form.setFocus()

    def apply(self) -> None:
        if self.form is None:
            return
        try:
            step = self.form.value()
        except FreerunError as error:
            self.notice.say(str(error))
            return
        steps, verb = self._with(step), "add" if self._is_new else "edit"
        if steps != self._steps:
            self._set(f"{verb} step {step.title}", steps, self._place)

    def remove(self) -> None:
        if self._is_new:
            self._select(None)
        elif (place := self._place) is not None:
            steps = self._steps[:place] + self._steps[place + 1 :]
            self._set("remove step", steps, min(place, len(steps) - 1) if steps else None)

    def move_step(self, by: int) -> None:
        if self._place is not None and self._can_move(by):
            steps = list(self._steps)
            steps.insert(self._place + by, steps.pop(self._place))
            self._set("move step", tuple(steps), self._place + by)

    @property
    def _is_new(self) -> bool:
        return self._place == len(self._steps)

    def _can_move(self, by: int) -> bool:
        place = self._place
        return place is not None and not self._is_new and 0 <= place + by < len(self._steps)

    def _with(self, step: Step) -> tuple[Step, ...]:
        place = self._place or 0
        return (*self._steps[:place], step, *self._steps[place + 1 :])

    def _set(self, text: str, steps: tuple[Step, ...], place: int | None) -> None:
        """The list changes once the new chain is known to run. Until then the form stays."""
        self.notice.clear()
        self._preparer.set_steps(text, steps, partial(self._select, place))

    def _follow(self) -> None:
        setup = self._document.setup
        steps, data = (
            setup.steps if setup else (),
            (self._document.selection.data, setup and setup.sources),
        )
        if (steps, data) != (self._steps, self._data):
            self._steps, self._data = steps, data
            self._select(None)

    def _picked(self, row: int, _column: int, earlier: int, _earlier_column: int) -> None:
        if row != earlier and row >= 0:
            self._select(row - 1 if row else None)

    def _select(self, place: int | None) -> None:
        step = None if place is None else self._steps[place]
        self._show(place, type(step) if step else None, step)

    def _show(self, place: int | None, kind: type[Step] | None, step: Step | None) -> None:
        self._place, self.form = place, None
        form = self._form_for(kind) if kind else None
        if form and self.isAncestorOf(self.focusWidget()) and not form.isVisible():
            self.list.setFocus()
        for each in self._forms.values():
            each.setVisible(each is form)
        if form:
            form.offer_channels(self._channels_at(place or 0))
            form.show_value(step)
        self.form = form
        labels = [f"{n}. {each.label}" for n, each in enumerate(self._steps, 1)]
        labels += [f"{len(labels) + 1}. {kind.title} (new)"] if kind and self._is_new else []
        first = Cell("All steps" if labels else "No steps yet", bold=True)
        self.list.fill([Cell()], [[first], *([Cell(label, label)] for label in labels)])
        self.list.choose_row(0 if place is None else place + 1)
        self.help.setText(
            kind.summary() if kind else "Steps run in order. The raw data stay as they are."
        )
        self.apply_button.setText("Add" if self._is_new else "Apply")
        self.apply_button.setVisible(form is not None)
        enabled = (self._can_move(-1), self._can_move(1), place is not None)
        for tool, on in zip(self.tools.values(), enabled, strict=True):
            tool.setEnabled(on)
        self._typed()

    def _channels_at(self, place: int) -> list[str]:
        """Outputs first and the time stamps last, since a form starts with the first."""
        session, setup = self._document.session, self._document.setup
        if setup is None:
            return []
        channels = channels_at_each(self._steps, setup.raw_channels(session.recordings))[place]
        time = first_table(session, setup).time_channel
        order = sorted(
            enumerate(channels), key=lambda x: (x[0] == time, x[1].name not in setup.outputs)
        )
        return [channel.name for _, channel in order]

    def _typed(self) -> None:
        self.notice.clear()
        self.proposed.emit()

    def _form_for(self, kind: type[Step]) -> OptionsForm[Step]:
        if kind not in self._forms:
            form = self._forms[kind] = OptionsForm(kind, short_side_by_side=False, blank="optional")
            form.changed.connect(self._typed)
            form.entered.connect(self.apply)
            form.explained.connect(self.help.setText)
            self._form_layout.addWidget(form)
            form.come_after(self.tools["Remove"])
        return self._forms[kind]

    def _tool(self, name: str, text: str, keys: str, slot: Callable[[], None]) -> QToolButton:
        tool = QToolButton()
        tool.setText(text)
        tool.setAccessibleName(name)
        tool.setToolTip(tooltip(f"{name} ({keys})"))
        tool.clicked.connect(lambda: slot())
        action = self.list.addAction(name, QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: slot())
        return tool

    def _lay_out(self) -> None:
        self.list.horizontalHeader().hide()
        self.list.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.list.setFixedHeight(5 * self.list.verticalHeader().defaultSectionSize() + 2)
        tools, self._form_layout, layout = QHBoxLayout(), QVBoxLayout(), QVBoxLayout(self)
        tools.addWidget(self.add_button)
        tools.addStretch()
        for tool in self.tools.values():
            tools.addWidget(tool)
        last = QHBoxLayout()
        last.addWidget(self.help, 1, Qt.AlignmentFlag.AlignTop)
        last.addWidget(self.apply_button, 0, Qt.AlignmentFlag.AlignTop)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.addWidget(self.list)
        for part in (tools, self._form_layout, last):
            layout.addLayout(part)
        layout.addWidget(self.notice)
        layout.addStretch()
        order_tabs(self.list, self.add_button, *self.tools.values(), self.apply_button)
