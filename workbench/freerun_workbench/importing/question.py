"""Why a file cannot be read yet, with a button for each way in which it could be."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from freerun.core import FreerunError
from freerun.readers import Ambiguous
from freerun_workbench.widgets.notice import Notice

_TITLES = {
    "dmy": "Day first",
    "mdy": "Month first",
    "ymd": "Year first",
    "point": "Decimal point",
    "comma": "Decimal comma",
    "d": "Days",
    "s": "Seconds",
    "UTC": "Take as written",
}
_CLOCK_TITLES = {"min": "Hours and minutes", "s": "Minutes and seconds"}
_MOST_ANSWERS = 3


class Question(Notice):
    answered = Signal(str, str)  # an option and its value

    def __init__(self) -> None:
        buttons = [QPushButton(autoDefault=True) for _ in range(_MOST_ANSWERS)]
        super().__init__(*buttons)
        self.buttons, self._asked = buttons, Ambiguous("")
        for place, button in enumerate(buttons):
            button.clicked.connect(partial(self._answer, place))

    def ask(self, problem: FreerunError | None) -> None:
        self._asked = problem if isinstance(problem, Ambiguous) else Ambiguous("")
        self.say(str(problem or ""))
        for place, button in enumerate(self.buttons):
            button.setVisible(place < len(self._asked.answers))
        titles = _CLOCK_TITLES if self._asked.answers == tuple(_CLOCK_TITLES) else _TITLES
        for button, answer in zip(self.buttons, self._asked.answers, strict=False):
            button.setText(titles.get(answer, answer))

    def _answer(self, place: int, _checked: bool = False) -> None:
        self.answered.emit(self._asked.option, self._asked.answers[place])
