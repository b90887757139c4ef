"""A form made from the fields of any `Value`."""

from itertools import pairwise
from typing import Generic, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QGridLayout, QToolButton, QVBoxLayout, QWidget

from freerun.core import Value
from freerun.core.option_text import format_option, parse_option
from freerun.methods.base import ADVANCED
from freerun_workbench.forms.editors import Choice, Editor, Entry, Switch
from freerun_workbench.widgets.text import plain_label, tooltip

Options = TypeVar("Options", bound=Value)
_SHORT_NAME = 3  # letters; options such as orders stand side by side
_SHORT_PER_ROW = 5


class OptionsForm(QWidget, Generic[Options]):
    changed = Signal()
    explained = Signal(str)  # the help for the option that has the focus

    def __init__(self, options: type[Options]) -> None:
        super().__init__()
        self._options = options
        self.editors = {name: _editor(field) for name, field in options.model_fields.items()}
        self.fold = QToolButton(autoRaise=True)
        self.fold.setText("Advanced")
        self.fold.setCheckable(True)
        self.fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.fold.toggled.connect(self._unfold)
        self._advanced = QWidget()
        short, plain, advanced = QGridLayout(), QFormLayout(), QFormLayout(self._advanced)
        layout = QVBoxLayout(self)
        for each in (layout, advanced):
            each.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(short)
        layout.addLayout(plain)
        layout.addWidget(self.fold)
        layout.addWidget(self._advanced)
        short.setVerticalSpacing(1)
        for name, field in options.model_fields.items():
            editor, label = self._wired(name, field), plain_label(name)
            label.setToolTip(editor.toolTip())
            if field.json_schema_extra == ADVANCED:
                advanced.addRow(label, editor)
            elif len(name) > _SHORT_NAME:
                plain.addRow(label, editor)
            else:
                row, column = divmod(short.count() // 2, _SHORT_PER_ROW)
                short.addWidget(label, 2 * row, column)
                short.addWidget(editor, 2 * row + 1, column)
        self.fold.setVisible(advanced.rowCount() > 0)
        self._unfold(False)
        self.fill({})
        self._order_tabs()

    def value(self) -> Options:
        """Raises `FreerunError` for an option that is not allowed. A blank takes the default."""
        typed = {name: parse_option(editor.value()) for name, editor in self.editors.items()}
        return self._options(**{name: v for name, v in typed.items() if v is not None})

    def texts(self) -> dict[str, str]:
        """Of the options that differ from their defaults."""
        texts = {name: editor.value() for name, editor in self.editors.items()}
        return {name: text for name, text in texts.items() if text != self._default(name)}

    def fill(self, texts: dict[str, str]) -> None:
        for name, editor in self.editors.items():
            editor.set_value(texts.get(name, self._default(name)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, QWidget):
            self.explained.emit(f"{watched.accessibleName()}: {watched.accessibleDescription()}")
        return False

    def _default(self, name: str) -> str:
        field = self._options.model_fields[name]
        return "" if field.is_required() else format_option(field.get_default())

    def _wired(self, name: str, field: FieldInfo) -> Editor:
        editor = self.editors[name]
        editor.setAccessibleName(name)
        editor.setAccessibleDescription(field.description or "")
        editor.setToolTip(tooltip(field.description or ""))
        editor.installEventFilter(self)
        if isinstance(editor, Entry):
            editor.setPlaceholderText(self._default(name) or "automatic")
            editor.textChanged.connect(self.changed)
        else:
            editor.edited.connect(self.changed)
        return editor

    def _order_tabs(self) -> None:
        folded = [e for e in self.editors.values() if e.parent() is self._advanced]
        shown = [e for e in self.editors.values() if e not in folded]
        for first, second in pairwise([*shown, self.fold, *folded]):
            self.setTabOrder(first, second)

    def _unfold(self, unfolded: bool) -> None:
        self.fold.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)
        self._advanced.setVisible(unfolded)


def _editor(field: FieldInfo) -> Editor:
    if field.annotation is bool:
        return Switch()
    if get_origin(field.annotation) is Literal:
        return Choice({str(option): str(option) for option in get_args(field.annotation)})
    return Entry()
