"""The settings over which a study is swept, each with its values."""

import contextlib
from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QWidget

from freerun.core import FreerunError
from freerun.data.per_sample import split_list
from freerun.studies.study import setting_text
from freerun_workbench.forms.editors import Choice, Entry
from freerun_workbench.forms.parts import Section
from freerun_workbench.widgets.text import tooltip

Sweep = dict[str, tuple[Any, ...]]
_NOTHING = {"": "Add a setting"}


class SweepRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.path, self.values = Choice(_NOTHING), Entry("100, 1000, 10000")
        self.path.shrink_to(11)
        self.path.setAccessibleName("Swept setting")
        self.values.setAccessibleName("Its values")
        self.values.setToolTip(tooltip("With commas between. A list goes in brackets: (1, -0.8)."))
        self.given: tuple[Any, ...] = ()  # they may hold what cannot be typed, such as whole parts
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.path, 1)
        layout.addWidget(self.values, 1)

    def value(self) -> tuple[Any, ...]:
        text = self.values.value()
        if not text:
            raise FreerunError(f"Give the values of {self.path.value()} to sweep over.")
        return self.given if text == _text(self.given) else tuple(map(_parsed, split_list(text)))


class SweepForm(Section):
    """There is always one empty row, with which to add a setting."""

    def __init__(self) -> None:
        super().__init__("Sweep")
        self.rows: list[SweepRow] = []
        self._paths: Sequence[str] = ()
        self._tidy()

    def offer(self, paths: Sequence[str]) -> None:
        self._paths = paths
        for row in self.rows:
            own = row.path.value()
            first = {"": "Remove", own: own} if own else _NOTHING
            row.path.offer(first | {path: path for path in paths})

    def value(self) -> Sweep:
        used = [row for row in self.rows if row.path.value()]
        if len({row.path.value() for row in used}) < len(used):
            raise FreerunError("A setting is swept twice. Put all its values in one row.")
        return {row.path.value(): row.value() for row in used}

    def show_value(self, sweep: Sweep) -> None:
        for row in self.rows:
            row.path.set_value("")
        for path, values in sweep.items():
            row = self._new_row()
            row.path.offer({path: path})
            row.given = values
            row.values.set_value(_text(values))
            row.values.setCursorPosition(0)
        self._tidy()

    def _new_row(self) -> SweepRow:
        self.rows.append(row := SweepRow())
        self.column.addWidget(row)
        row.path.edited.connect(self._tidy)
        row.path.edited.connect(self.changed)
        row.values.textEdited.connect(self.changed)
        return row

    def _tidy(self) -> None:
        for row in [row for row in self.rows if not row.path.value()]:
            self.rows.remove(row)
            row.hide()
            row.deleteLater()
        for row in self.rows:
            row.values.setEnabled(True)
        self._new_row().values.setEnabled(False)
        self.offer(self._paths)


def _text(values: tuple[Any, ...]) -> str:
    return ", ".join(map(setting_text, values))


def _parsed(text: str) -> Any:
    if text.startswith("(") and text.endswith(")"):
        return tuple(map(_parsed, split_list(text[1:-1])))
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return None if text.casefold() == "none" else text
