"""A study's estimators: a list, and the options of the one that is selected."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QPushButton

from freerun.core import FreerunError
from freerun.methods.base import Method
from freerun.registry import METHODS
from freerun.studies.study import unused_label
from freerun_workbench.forms.options import OptionsForm
from freerun_workbench.forms.parts import Section
from freerun_workbench.widgets.text import menu_text, tooltip

_ROWS = 5


@dataclass
class _Entry:
    form: OptionsForm[Method]
    follows_label: bool  # the user has not named it


class EstimatorsForm(Section):
    def __init__(self) -> None:
        super().__init__("Estimators")
        self._entries: list[_Entry] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Estimators")
        self.list.setToolTip(tooltip("The first is the baseline. Double-click one to rename it."))
        self.list.setFixedHeight(_ROWS * (self.fontMetrics().height() + 5))
        add, self.remove, menu = QPushButton("Add"), QPushButton("Remove"), QMenu(self)
        add.setMenu(menu)
        for name, method in METHODS.items():
            menu.addAction(menu_text(method.title), partial(self.add, name))
        self.top.addWidget(add)
        self.top.addWidget(self.remove)
        self.column.addWidget(self.list)
        self.remove.clicked.connect(self._remove)
        self.list.currentRowChanged.connect(self._show_form)
        self.list.itemChanged.connect(self._renamed)

    @property
    def form(self) -> OptionsForm[Method]:
        return self._entries[self.list.currentRow()].form

    def add(self, name: str) -> None:
        """It takes over the orders and the other options that it shares with the selected one."""
        texts = self.form.texts() if self._entries else {}
        self._append(METHODS[name].title, METHODS[name], follows_label=True).fill(texts)
        self.list.setCurrentRow(len(self._entries) - 1)
        self.changed.emit()

    def value(self, swept: Iterable[str] = ()) -> dict[str, Method]:
        """An estimator that a path in `swept` names keeps its name."""
        named = {path.rpartition(".")[0] for path in swept}
        estimators: dict[str, Method] = {}
        for row, entry in enumerate(self._entries):
            item = self.list.item(row)
            try:
                method = entry.form.value()
            except FreerunError as error:
                raise FreerunError(f"{item.text()}: {error}") from None
            follows = entry.follows_label and item.text() not in named
            name = unused_label(method.label if follows else item.text(), estimators)
            with QSignalBlocker(self.list):
                item.setText(name)
            estimators[name] = method
        return estimators

    def show_value(self, estimators: dict[str, Method]) -> None:
        while self._entries:
            self._drop(0)
        for name, method in estimators.items():
            self._append(name, type(method), name == method.label).show_value(method)
        self.list.setCurrentRow(0)

    def _append(self, name: str, method: type[Method], follows_label: bool) -> OptionsForm[Method]:
        form, item = OptionsForm(method), QListWidgetItem(name)
        self.column.addWidget(form)
        form.hide()
        form.changed.connect(self.changed)
        form.explained.connect(self.explained)
        self._entries.append(_Entry(form, follows_label))
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setToolTip(tooltip(method.title))
        self.list.addItem(item)
        return form

    def _drop(self, row: int) -> None:
        form = self._entries.pop(row).form
        form.hide()
        form.deleteLater()
        self.list.takeItem(row)
        self._show_form()

    def _remove(self) -> None:
        self._drop(self.list.currentRow())
        self.changed.emit()

    def _renamed(self, item: QListWidgetItem) -> None:
        self._entries[self.list.row(item)].follows_label = not item.text().strip()
        self.changed.emit()

    def _show_form(self) -> None:
        for row, entry in enumerate(self._entries):
            entry.form.setVisible(row == self.list.currentRow())
        self.remove.setEnabled(len(self._entries) > 1)
