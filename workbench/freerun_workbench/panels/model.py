"""The Model panel: a method, its options and its equation."""

import inspect
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from freerun.core import FreerunError
from freerun.core.option_text import format_option
from freerun.methods.base import Method
from freerun.registry import FAMILIES, METHODS
from freerun_workbench.forms.editors import Entry, commit_typing
from freerun_workbench.forms.grouped_choice import GroupedChoice
from freerun_workbench.forms.options import OptionsForm
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label, set_tone
from freerun_workbench.work.bench import Bench


class ModelPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._setup = bench, bench.document.setup
        self.methods = GroupedChoice(
            {name: {m.kind: m.title for m in family} for name, family in FAMILIES.items()}
        )
        self.methods.setAccessibleName("Method")
        self.methods.shrink_to(10)
        self.fit_button = QPushButton("Fit", autoDefault=True)
        self.fit_button.setProperty("primary", True)
        self.equation = plain_label(wrap=True)
        self.help = plain_label(tone="muted", wrap=True)
        self.notice = Notice(closable=True)
        self._forms = {name: self._new_form(method) for name, method in METHODS.items()}
        self._typed: dict[str, str] = {}  # by option, so that orders carry over between methods
        self.form = self._forms[self.methods.value()]
        self._lay_out()
        self.methods.edited.connect(self._switch)
        self.fit_button.clicked.connect(lambda: self.fit())
        bench.fitter.fit_failed.connect(self.notice.say)
        bench.fitter.offered.connect(self.show_method)
        bench.document.changed.connect(self._follow_data)
        self.setFocusProxy(self.methods)
        self._show_form()
        self._follow_data()

    def fit(self, method: Method | None = None) -> None:
        """With the method in the form, unless one is given."""
        commit_typing()
        setup = self._bench.document.setup
        try:
            if setup is None or not setup.outputs:
                raise FreerunError("Mark at least one channel as an output, in the Data panel.")
            method = method or self.form.value()
        except FreerunError as error:
            self.notice.say(str(error))
        else:
            self.notice.clear()
            self._bench.fitter.fit(method)

    def show_method(self, method: Method) -> None:
        options = {name: format_option(value) for name, value in method.fields().items()}
        self.restore(self.state() | {"method": method.kind, "options": options})

    def state(self) -> dict[str, Any]:
        return {
            "method": self.methods.value(),
            "options": self._options(),
            "advanced": self.form.fold.isChecked(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.notice.clear()
        self._typed = {name: str(text) for name, text in state.get("options", {}).items()}
        self.methods.set_value(str(state.get("method")))
        self._show_form()
        self.form.fold.setChecked(bool(state.get("advanced")))

    def _new_form(self, method: type[Method]) -> OptionsForm[Method]:
        form = OptionsForm(method)
        form.changed.connect(self._show_equation)
        form.explained.connect(self.help.setText)
        for editor in form.editors.values():
            if isinstance(editor, Entry):
                editor.returnPressed.connect(lambda: self.fit())
        return form

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.methods, 1)
        top.addWidget(self.fit_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 2, 8, 8)
        layout.addLayout(top)
        for widget in (self.notice, self.equation, *self._forms.values(), self.help):
            layout.addWidget(widget)
        layout.addStretch()

    def _options(self) -> dict[str, str]:
        others = {name: text for name, text in self._typed.items() if name not in self.form.editors}
        return others | self.form.texts()

    def _switch(self) -> None:
        self.restore(self.state())

    def _show_form(self) -> None:
        self.form = self._forms[self.methods.value()]
        for form in self._forms.values():
            form.setVisible(form is self.form)
        self.form.fill(self._typed)
        # A method's docstring gives its equation, then its advice.
        paragraphs = (inspect.getdoc(METHODS[self.methods.value()]) or "").split("\n\n")
        self.help.setText(" ".join(paragraphs[-1].split()))
        self._show_equation()

    def _show_equation(self) -> None:
        try:
            self.equation.setText(self.form.value().equation)
            set_tone(self.equation, "normal")
        except FreerunError as error:
            self.equation.setText(str(error))
            set_tone(self.equation, "warning")

    def _follow_data(self) -> None:
        setup = self._bench.document.setup
        self.fit_button.setEnabled(setup is not None)
        if setup != self._setup:
            self._setup = setup
            if setup and setup.static and not METHODS[self.methods.value()].static:
                fitting = next(name for name, method in METHODS.items() if method.static)
                self.restore(self.state() | {"method": fitting})
            self.notice.clear()
