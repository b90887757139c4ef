"""A form for any part of a study: a choice of its kind, its options, and the parts it holds."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from freerun.core import FreerunError
from freerun.studies.base import HELD, Part, family_of
from freerun_workbench.forms.editors import Choice, Entry
from freerun_workbench.forms.options import OptionsForm
from freerun_workbench.widgets.text import plain_label, scale_font, tooltip

Supply = Callable[[type[Part]], Part]
"""Gives a part that cannot be typed, such as the selected model, or raises `FreerunError`."""


class Section(QWidget):
    """A heading, with room for controls beside it and below it."""

    changed = Signal()
    explained = Signal(str)  # the help for the option that has the focus

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, heading = title, plain_label(title)
        scale_font(heading, 1.0, bold=True)
        self.top, self.column = QHBoxLayout(), QVBoxLayout(self)
        self.top.addWidget(heading)
        self.top.addStretch()
        self.column.setContentsMargins(0, 0, 0, 8)
        self.column.addLayout(self.top)


@dataclass
class _Page:
    """Of one kind."""

    form: OptionsForm[Part]
    inner: dict[str, "PartForm"]
    held: dict[str, Any] = field(default_factory=dict)


class PartForm(Section):
    def __init__(
        self, title: str, family: type[Part], supply: Supply, beside: QVBoxLayout, optional: bool
    ) -> None:
        """The forms of the parts that this one holds go into `beside`."""
        super().__init__(title)
        self._kinds, self._supply, self._beside = family.choices(), supply, beside
        titles = {name: kind.title for name, kind in self._kinds.items()}
        self.kinds = Choice({"": "None"} | titles if optional else titles)
        self.kinds.setAccessibleName(title)
        self.kinds.shrink_to(12)
        self.top.addWidget(self.kinds, 3)
        self.kinds.setVisible(self.kinds.count() > 1)
        self._pages: dict[str, _Page] = {}
        self.kinds.edited.connect(self._switch)

    @property
    def form(self) -> OptionsForm[Part]:
        return self._page().form

    @property
    def inner(self) -> dict[str, "PartForm"]:
        return self._page().inner

    def value(self) -> Part | None:
        if not self.kinds.value():
            return None
        page, kind = self._page(), self._kinds[self.kinds.value()]
        inner = {name: form.value() for name, form in page.inner.items()}
        try:
            if not page.held and _held(kind):
                supplied = self._supply(kind)
                page.held = {name: getattr(supplied, name) for name in _held(kind)}
            return page.form.value(**inner, **page.held)
        except FreerunError as error:
            raise FreerunError(f"{self.title}: {error}") from None

    def show_value(self, part: Part | None) -> None:
        self.kinds.set_value(part.name() if part else "")
        if part:
            page = self._page()
            page.form.show_value(part)
            page.held = {name: getattr(part, name) for name in _held(type(part))}
            for name, form in page.inner.items():
                form.show_value(getattr(part, name))
        self._show_page()

    def _switch(self) -> None:
        if self.kinds.value():
            self._page().held = {}  # taken afresh, from what is selected now
        self._show_page()
        self.explained.emit(self._help())
        self.changed.emit()

    def _page(self) -> _Page:
        name = self.kinds.value()
        if name not in self._pages:
            self._pages[name] = self._new_page(self._kinds[name])
        return self._pages[name]

    def _new_page(self, kind: type[Part]) -> _Page:
        inner = {}
        for name, option in kind.model_fields.items():
            if family := family_of(option):
                optional = option.annotation is not family
                part = PartForm(option.title or name, family, self._supply, self._beside, optional)
                self._beside.addWidget(part)
                part.show_value(option.get_default(call_default_factory=True))
                part.changed.connect(self.changed)
                part.explained.connect(self.explained)
                inner[name] = part
        left_out = [*inner, *_held(kind)]
        form = OptionsForm(kind, short_side_by_side=False, leave_out=left_out)
        for name, editor in form.editors.items():
            option = kind.model_fields[name]
            is_plain_none = option.default is None and "automatic" not in (option.description or "")
            if isinstance(editor, Entry) and is_plain_none:
                editor.setPlaceholderText("none")
        form.changed.connect(self.changed)
        form.explained.connect(self.explained)
        self.column.addWidget(form)
        return _Page(form, inner)

    def _show_page(self) -> None:
        shown = self._page() if self.kinds.value() else None
        for page in self._pages.values():
            for widget in (page.form, *page.inner.values()):
                widget.setVisible(page is shown)
        self.kinds.setToolTip(tooltip(self._help()))

    def _help(self) -> str:
        kind = self._kinds.get(self.kinds.value())
        return (inspect.getdoc(kind) or "") if kind else ""


def _held(kind: type[Part]) -> list[str]:
    return [name for name, option in kind.model_fields.items() if option.json_schema_extra == HELD]
