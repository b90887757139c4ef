"""The manual's window: contents, a search, and the page."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import (
    QGridLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QTextBrowser,
    QWidget,
)

from freerun_workbench.help.manual import as_html, pages
from freerun_workbench.theme import current_theme

_ROOMY, _PICTURE_WIDTH = QSize(1120, 800), 760
_STYLE = """
a {{ color: {link}; text-decoration: none; }}
h2, h3 {{ margin-top: 20px; }}
li {{ margin-bottom: 3px; }}
pre {{ background: {window}; white-space: pre-wrap; }}
img {{ max-width: 100%; }}
table {{ border-collapse: collapse; margin: 6px 0; }}
th, td {{ border-bottom: 1px solid {border}; padding: 4px 8px; }}
th {{ color: {muted}; text-align: left; }}
"""


class PageView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.pages = {page.path: page for page in pages()}
        self.setAccessibleName("Page")
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self.follow)
        self._restyle()

    def follow(self, link: QUrl) -> None:
        target = self.source().resolved(link)
        if Path(target.toLocalFile()) in self.pages:
            self.setSource(target, QTextDocument.ResourceType.HtmlResource)
        elif target.scheme() in ("http", "https"):
            QDesktopServices.openUrl(target)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        path = Path(self.source().resolved(QUrl(name)).toLocalFile())
        if path in self.pages:
            return as_html(self.pages[path])
        picture = QImage(str(path))
        if picture.width() <= (width := round(_PICTURE_WIDTH * self.devicePixelRatioF())):
            return picture
        # Qt would shrink it by dropping pixels.
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._restyle()

    def _restyle(self) -> None:
        theme = current_theme()
        style = _STYLE.format(link=theme.models[0], **vars(theme))
        if style != self.document().defaultStyleSheet():
            self.document().setDefaultStyleSheet(style)
            if self.source().isValid():
                self.reload()


class ManualViewer(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Manual – Freerun")
        self.page, self.contents = PageView(), QListWidget()
        self._pages = list(self.page.pages.values())
        self._shown = -1  # its row
        self.contents.setAccessibleName("Contents")
        self.contents.addItems([page.title for page in self._pages])
        self.contents.setSpacing(2)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.back = QPushButton("Back")
        self.back.setShortcut(QKeySequence.StandardKey.Back)
        self.back.setEnabled(False)
        self._lay_out()
        self.back.clicked.connect(self.page.backward)
        self.page.backwardAvailable.connect(self.back.setEnabled)
        self.page.sourceChanged.connect(self._mark_page)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Cancel, self).activated.connect(self.close)
        self.contents.setCurrentRow(0)

    def _lay_out(self) -> None:
        layout = QGridLayout(self)
        layout.addWidget(self.back, 0, 0)
        layout.addWidget(self.search, 0, 1)
        layout.addWidget(self.contents, 1, 0, 1, 2)
        layout.addWidget(self.page, 0, 2, 2, 1)
        layout.setColumnStretch(2, 1)
        self.resize(_ROOMY.boundedTo(self.screen().availableSize() * 0.92))
        self.search.setFocus()

    def _turn_to(self, row: int) -> None:
        if row not in (-1, self._shown):
            self.page.follow(QUrl.fromLocalFile(self._pages[row].path))
            self.page.find(self.search.text())

    def _mark_page(self, source: QUrl) -> None:
        self._shown = list(self.page.pages).index(Path(source.toLocalFile()))
        self.contents.setCurrentRow(self._shown)

    def _filter(self, words: str) -> None:
        """Only the pages that have the words stay in the contents."""
        for row, page in enumerate(self._pages):
            self.contents.setRowHidden(row, words.casefold() not in page.text.casefold())
        self._find_from_top()

    def _find_next(self) -> None:
        """On this page, and then on the next that has the words."""
        if not self.page.find(self.search.text()):
            rows = [row for row in range(len(self._pages)) if not self.contents.isRowHidden(row)]
            if rows:
                self.contents.setCurrentRow(next((r for r in rows if r > self._shown), rows[0]))
                self._find_from_top()

    def _find_from_top(self) -> None:
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(self.search.text())
