"""A form made from the fields of any `Value`."""

from collections.abc import Collection, Sequence
from typing import Generic, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QGridLayout, QToolButton, QVBoxLayout, QWidget

from freerun.core import Value
from freerun.core.option_text import format_option, parse_option
from freerun.data.preparation.base import CHANNEL, LEARNT
from freerun.methods.base import ADVANCED
from freerun_workbench.forms.editors import Choice, Editor, Entry, Several, Switch
from freerun_workbench.widgets.layout import order_tabs
from freerun_workbench.widgets.text import plain_label, tooltip

Options = TypeVar("Options", bound=Value)
_SHORT_NAME = 3  # letters; options such as orders stand side by side
_SHORT_PER_ROW = 5
_AUTOMATIC = "automatic"


class OptionsForm(QWidget, Generic[Options]):
    changed = Signal()
    entered = Signal()  # Enter was pressed in a field
    explained = Signal(str)  # the help for the option that has the focus

    def __init__(
        self,
        options: type[Options],
        *,
        short_side_by_side: bool = True,
        blank: str = _AUTOMATIC,
        leave_out: Collection[str] = (),
    ) -> None:
        """`blank` stands in an empty field that has no default."""
        super().__init__()
        self._options, self._blank = options, blank
        fields = {n: f for n, f in options.model_fields.items() if f.json_schema_extra != LEARNT}
        fields = {name: field for name, field in fields.items() if name not in leave_out}
        self.editors = {name: _editor(field) for name, field in fields.items()}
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
        self._plain = plain
        for name, field in fields.items():
            editor, label = self._wired(name, field), plain_label(_title(name, field))
            label.setToolTip(editor.toolTip())
            if field.json_schema_extra == ADVANCED:
                advanced.addRow(label, editor)
            elif len(name) > _SHORT_NAME or not short_side_by_side:
                plain.addRow(label, editor)
            else:
                row, column = divmod(short.count() // 2, _SHORT_PER_ROW)
                short.addWidget(label, 2 * row, column)
                short.addWidget(editor, 2 * row + 1, column)
        self.fold.setVisible(advanced.rowCount() > 0)
        self._unfold(False)
        self.fill({})
        order_tabs(*self._in_order())
        self.setFocusProxy(self._in_order()[0])

    def value(self, **left_out: object) -> Options:
        """Raises `FreerunError` for an option that is not allowed. A blank takes the default."""
        typed = {name: self._parsed(name) for name in self.editors} | left_out
        return self._options(**{name: v for name, v in typed.items() if v is not None})

    def texts(self) -> dict[str, str]:
        """Of the options that differ from their defaults."""
        texts = {name: editor.value() for name, editor in self.editors.items()}
        return {name: text for name, text in texts.items() if text != self._default(name)}

    def fill(self, texts: dict[str, str]) -> None:
        for name, editor in self.editors.items():
            editor.set_value(texts.get(name, self._default(name)))

    def show_value(self, value: Options | None) -> None:
        """None shows the defaults."""
        texts = {}
        for name, option in value.fields().items() if value else ():
            if editor := self.editors.get(name):
                is_names = isinstance(editor, Several)
                texts[name] = "\n".join(option) if is_names else format_option(option)
        self.fill(texts)

    def suggest(self, guesses: Options | None) -> None:
        """Show in each blank field what is taken in its place."""
        for name, editor in self.editors.items():
            guess = format_option(getattr(guesses, name, None))
            text = f"{guess} (auto)" if guess else self._blank
            if isinstance(editor, Entry):
                editor.setPlaceholderText(text)
            elif isinstance(editor, Choice):
                editor.setItemText(0, text)

    def show_only(self, names: Collection[str]) -> None:
        for name, editor in self.editors.items():
            self._plain.setRowVisible(editor, name in names)

    def offer_channels(self, names: Sequence[str]) -> None:
        for name, editor in self.editors.items():
            if isinstance(editor, Several):
                editor.offer(names)
            elif isinstance(editor, Choice) and self._field(name).json_schema_extra == CHANNEL:
                editor.offer({each: each for each in names})

    def come_after(self, widget: QWidget) -> None:
        """In the order of the Tab key."""
        order_tabs(widget, *self._in_order())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, QWidget):
            self.explained.emit(f"{watched.accessibleName()}: {watched.accessibleDescription()}")
        return False

    def _field(self, name: str) -> FieldInfo:
        return self._options.model_fields[name]

    def _parsed(self, name: str) -> object:
        editor = self.editors[name]
        if isinstance(editor, Several):
            return editor.names()
        return parse_option(editor.value(), self._field(name)) if editor.value() else None

    def _default(self, name: str) -> str:
        field = self._field(name)
        return "" if field.is_required() else format_option(field.get_default())

    def _wired(self, name: str, field: FieldInfo) -> Editor:
        editor = self.editors[name]
        editor.setAccessibleName(name)
        editor.setAccessibleDescription(field.description or "")
        editor.setToolTip(tooltip(field.description or ""))
        editor.installEventFilter(self)
        if isinstance(editor, Entry):
            blank = "" if field.is_required() or field.default == "" else self._blank
            editor.setPlaceholderText(self._default(name) or blank)
            editor.returnPressed.connect(self.entered)
            editor.textChanged.connect(self.changed)
        else:
            editor.edited.connect(self.changed)
        return editor

    def _in_order(self) -> list[QWidget]:
        folded = [e for e in self.editors.values() if e.parent() is self._advanced]
        shown = [e for e in self.editors.values() if e not in folded]
        return [*shown, self.fold, *folded]

    def _unfold(self, unfolded: bool) -> None:
        self.fold.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)
        self._advanced.setVisible(unfolded)


def _title(name: str, field: FieldInfo) -> str:
    return field.title or name.replace("_", " ")


def _editor(field: FieldInfo) -> Editor:
    if field.annotation is bool:
        return Switch()
    if field.annotation == bool | None:
        return Choice({"": _AUTOMATIC, "True": "yes", "False": "no"})
    if field.json_schema_extra == CHANNEL and field.annotation is str:
        choice = Choice()
        choice.shrink_to(8)
        return choice
    if field.json_schema_extra == CHANNEL:
        return Several(_AUTOMATIC)
    if get_origin(field.annotation) is Literal:
        return Choice(_literals(field.annotation))
    match get_args(field.annotation):
        case (first, second) if get_origin(first) is Literal and second is type(None):
            return Choice({"": _AUTOMATIC} | _literals(first))
    return Entry()


def _literals(annotation: object) -> dict[str, str]:
    return {str(option): str(option) for option in get_args(annotation)}
