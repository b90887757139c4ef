"""Light and dark: Qt's Fusion style with palettes of our own."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from freerun.analysis.charts.colours import MODELS, ROLES
from freerun.analysis.charts.description import Colour


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    button: str
    border: str
    text: str
    muted: str
    accent: str
    selected: str
    warning: str
    warning_base: str
    roles: dict[str, str]
    models: tuple[str, ...]

    def colour(self, colour: Colour, opacity: float = 1.0) -> QColor:
        is_model = isinstance(colour, int)
        result = QColor(
            self.models[int(colour) % len(self.models)] if is_model else self.roles[str(colour)]
        )
        result.setAlphaF(opacity)
        return result


LIGHT = Theme(
    window="#f2f4f7",
    base="#ffffff",
    button="#fafbfc",
    border="#d0d5dd",
    text="#1c2430",
    muted="#5d6878",
    accent="#1f66c1",
    selected="#d9e8fb",
    warning="#8a4b00",
    warning_base="#fff3dc",
    roles=ROLES,
    models=MODELS,
)
DARK = Theme(
    window="#23272e",
    base="#181b20",
    button="#323842",
    border="#414854",
    text="#e4e8ee",
    muted="#9ba5b4",
    accent="#3478d0",
    selected="#27436a",
    warning="#ffc978",
    warning_base="#3d321c",
    roles={
        "measured": "#b9c1cd",
        "input": "#86a9d1",
        "guide": "#7c8796",
        "estimation": "#559df0",
        "validation": "#f0a742",
    },
    models=("#55a7ff", "#ff9142", "#3ccf98", "#ee7cc8", "#e3c13d", "#ab94f7", "#45cfe8", "#ff6b6b"),
)
CHOICES = ("system", "light", "dark")


def current_theme() -> Theme:
    return DARK if QApplication.palette().base().color().lightness() < 128 else LIGHT


def apply_theme(window: QWidget, choice: str) -> None:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(_palette(theme))
    tick = Path(str(files("freerun_resources") / "tick.svg")).as_posix()
    window.setStyleSheet(_STYLE.format(**vars(theme), tick=tick))


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.button), QColor(theme.window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for roles, colour in (
        (texts, theme.text),
        ((role.Base, role.ToolTipBase), theme.base),
        ((role.AlternateBase,), theme.window),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Accent, role.Link), theme.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Mid,), theme.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, theme.colour("guide"))
    return palette


_STYLE = """
QMainWindow::separator {{ background: {border}; width: 1px; height: 1px; }}
QToolBar {{ border: none; border-bottom: 1px solid {border}; padding: 2px 4px; spacing: 2px; }}
QToolBar QToolButton::menu-indicator {{ image: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QStatusBar {{ border-top: 1px solid {border}; }}
QStatusBar::item {{ border: none; }}
QDockWidget {{ font-weight: bold; }}
QDockWidget::title {{ padding: 5px 8px 3px 8px; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {border}; }}
QTabBar::tab {{ padding: 6px 14px; color: {muted}; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {text}; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:selected:focus {{ background: {selected}; }}
QTableView, QListWidget, QTextEdit, QPlainTextEdit {{ border: 1px solid {border}; }}
QSpinBox {{ background-color: {button}; }}
QTableView {{ selection-background-color: {selected}; selection-color: {text}; }}
QTableView::item {{ padding: 0 3px; }}
QTableView:focus, QListWidget:focus, QTextEdit:focus {{ border-color: {accent}; }}
QHeaderView::section {{
    background: {base}; color: {muted}; border: none; border-bottom: 1px solid {border};
    padding: 3px 6px;
}}
QTableView::indicator:unchecked, QCheckBox::indicator:unchecked {{
    width: 12px; height: 12px; border: 1px solid {muted}; border-radius: 2px; background: {base};
}}
QTableView::indicator:checked, QCheckBox::indicator:checked {{
    width: 12px; height: 12px; border: 1px solid {accent}; border-radius: 2px;
    background: {accent}; image: url("{tick}");
}}
QCheckBox::indicator:focus {{ border-color: {text}; }}
Entry {{ border: 1px solid {border}; border-radius: 3px; padding: 2px; background: {base}; }}
Entry:focus {{ border-color: {accent}; }}
Entry:disabled {{ background: {window}; }}
QLabel[tone="muted"] {{ color: {muted}; }}
QLabel[tone="warning"] {{ color: {warning}; }}
Notice {{ background: {warning_base}; border-radius: 4px; }}
Notice[tone="note"] {{ background: {selected}; }}
QPushButton[primary="true"] {{
    background: {accent}; color: white; font-weight: bold; padding: 4px 16px;
    border: 1px solid {accent}; border-radius: 4px;
}}
QPushButton[primary="true"]:focus, QPushButton[primary="true"]:hover {{ border-color: {text}; }}
QPushButton[primary="true"]:disabled {{
    background: {border}; border-color: {border}; color: {muted};
}}
QPushButton#card {{ background: {base}; border: 1px solid {border}; border-radius: 6px; }}
QPushButton#card:hover, QPushButton#card:focus {{ border-color: {accent}; }}
"""
