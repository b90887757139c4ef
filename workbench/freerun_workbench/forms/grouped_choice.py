"""A long drop-down list under headings, which are painted and so can never be chosen."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from freerun_workbench.forms.editors import Choice
from freerun_workbench.theme import current_theme

Index = QModelIndex | QPersistentModelIndex
_HEADING = Qt.ItemDataRole.UserRole + 1
_MARGIN, _INDENT = 6, 12


class GroupedChoice(Choice):
    def __init__(self, groups: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__({key: title for group in groups.values() for key, title in group.items()})
        for heading, group in groups.items():
            self.setItemData(self.findData(next(iter(group))), heading, _HEADING)
        self.setItemDelegate(_Headed(self))


class _Headed(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        width = super().sizeHint(option, index).width() + _INDENT
        return QSize(width, _line(option) * (2 if index.data(_HEADING) else 1))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = QStyleOptionViewItem(option)
        if heading := index.data(_HEADING):
            painter.save()
            painter.setPen(current_theme().muted)
            above = option.rect.adjusted(_MARGIN, 0, 0, -_line(option))
            painter.drawText(above, Qt.AlignmentFlag.AlignBottom, heading)
            painter.restore()
        item.rect = option.rect.adjusted(_INDENT, _line(option) * bool(heading), 0, 0)
        super().paint(painter, item, index)


def _line(option: QStyleOptionViewItem) -> int:
    return option.fontMetrics.height() + _MARGIN
