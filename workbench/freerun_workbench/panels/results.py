"""The Results panel: the models of the current data set, and the details of one."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPushButton,
    QSplitter,
    QTableWidget,
    QVBoxLayout,
    QWidget,
)

from freerun.session.ranking import Ranking
from freerun.session.workflow import Result
from freerun_workbench.panels.details import ModelSummary
from freerun_workbench.panels.score_table import COLUMNS, ESTIMATION_MARK
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.grid import Cell, Grid
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.widgets.text import plain_label, tooltip
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.document import MOST_DRAWN, model_colour


class ResultsPanel(QSplitter):
    reused = Signal()  # the user wants the selected model's options in the form

    def __init__(self, bench: Bench) -> None:
        super().__init__(childrenCollapsible=False)
        self._document = bench.document
        self.keys: list[int] = []  # row by row
        self._sort, self._reverse = "", False  # no column is the ranking's order
        self._words: dict[int, tuple[Result, dict[str, Cell]]] = {}  # by key; slow to make
        self.table = Grid("Models")
        self.footnote = plain_label(tone="muted", wrap=True)
        self.refit_stale = QPushButton("Refit")
        self.notice = Notice(self.refit_stale)
        self.refit_all = QPushButton("Refit on all data")
        self.details = ModelSummary(bench)
        self._lay_out()
        self.table.toggled.connect(self._toggle)
        self.table.currentCellChanged.connect(self._select)
        self.table.cellActivated.connect(self.reused)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by_section)
        self.refit_stale.clicked.connect(bench.fitter.refit_stale)
        self.refit_all.clicked.connect(bench.fitter.refit_on_all_data)
        self._document.changed.connect(self.refresh)
        self.setFocusProxy(self.table)
        self.refresh()

    def sizeHint(self) -> QSize:
        return QSize(900, 12 * self.fontMetrics().height())

    def refresh(self) -> None:
        document = self._document
        ranking = document.models.ranking
        self.keys = self._ordered(ranking)
        self._words = {key: self._words_of(key) for key in self.keys}
        self.table.fill(self._header(ranking), [self._row(key, ranking) for key in self.keys])
        for name in ("one_step_percent", "horizon_percent", "baseline_percent"):  # they need time
            static = bool(document.setup and document.setup.static)
            self.table.setColumnHidden(list(COLUMNS).index(name), static)
        selected = document.selection.result
        if selected is not None:
            with QSignalBlocker(self.table):
                self.table.setCurrentCell(self.keys.index(selected), 0)
        stale = len(document.stale)
        models = "1 model was" if stale == 1 else f"{stale} models were"
        self.notice.say(f"The data set has changed since {models} fitted." if stale else "")
        self.footnote.setText(self._footnote(ranking))
        self.refit_all.setVisible(document.can_refit_on_all_data)
        self.details.refresh()

    def sort_by(self, column: str) -> None:
        """Best first, and the other way round if asked again. No column is the ranking."""
        self._sort, self._reverse = (
            column,
            bool(column) and column == self._sort and not self._reverse,
        )
        self.refresh()

    def state(self) -> dict[str, Any]:
        return {"sort": self._sort, "reverse": self._reverse}

    def restore(self, state: dict[str, Any]) -> None:
        self._sort = state["sort"] if state.get("sort") in COLUMNS else ""
        self._reverse = bool(state.get("reverse"))
        self.refresh()

    def _lay_out(self) -> None:
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setIconSize(QSize(11, 11))
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.details.setAccessibleName("Details of the selected model")
        self.details.setPlaceholderText("The selected model appears here.")
        self.refit_all.setToolTip(
            tooltip("Once satisfied with the selected model, fit it to the whole record.")
        )
        foot = QHBoxLayout()
        foot.addWidget(self.footnote, 1)
        foot.addWidget(self.refit_all, 0, Qt.AlignmentFlag.AlignTop)
        left = QWidget()
        layout = QVBoxLayout(left)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.notice)
        layout.addWidget(self.table, 1)
        layout.addLayout(foot)
        self.addWidget(left)
        self.addWidget(self.details)
        self.setContentsMargins(8, 2, 8, 6)
        self.setHandleWidth(8)
        self.setSizes([6700, 3300])

    def _ordered(self, ranking: Ranking) -> list[int]:
        keys, results = ranking.order + self._document.stale, self._document.results
        if self._sort:
            keys.sort(
                key=lambda key: COLUMNS[self._sort].order(results[key]), reverse=self._reverse
            )
        return keys

    def _header(self, ranking: Ranking) -> list[Cell]:
        horizons = {
            self._document.results[key].scores.horizon for key in ranking.order or self.keys
        }
        horizon = f"{horizons.pop()}-" if len(horizons) == 1 else "k-"
        arrow = " ▴" if self._reverse else " ▾"
        return [
            Cell(
                column.title.replace("k-", horizon)
                + arrow * (name == (self._sort or ranking.measure)),
                column.help,
                numeric=column.numeric,
            )
            for name, column in COLUMNS.items()
        ]

    def _words_of(self, key: int) -> tuple[Result, dict[str, Cell]]:
        result = self._document.results[key]
        if key in self._words and self._words[key][0] is result:
            return self._words[key]
        return result, {
            name: Cell(column.text(result), column.tip(result), numeric=column.numeric)
            for name, column in COLUMNS.items()
        }

    def _row(self, key: int, ranking: Ranking) -> list[Cell]:
        document, theme = self._document, current_theme()
        result, stale = document.session.results[key], key not in ranking.order
        cells = dict(self._words[key][1])
        if stale:
            ink = theme.colour("guide")
            cells = {name: replace(cell, ink=ink) for name, cell in cells.items()}
        elif key == ranking.order[0]:
            cells[ranking.measure] = replace(cells[ranking.measure], bold=True)
        cells["model"] = replace(
            cells["model"],
            text=document.label(key),
            ticked=key not in document.selection.unticked,
            swatch=theme.colour(model_colour(key)),
        )
        if stale:
            cells["verdict"] = Cell(
                "stale", "Refit to bring it up to date.", ink=QColor(theme.warning)
            )
        elif any(diagnostic.severity == "warning" for diagnostic in result.diagnostics):
            cells["verdict"] = replace(cells["verdict"], ink=QColor(theme.warning))
        return list(cells.values())

    def _footnote(self, ranking: Ranking) -> str:
        if not ranking.order:
            return "" if self.keys else "Each model that you fit gets a row here."
        scores = self._document.results[ranking.order[0]].scores
        what = f"Mean fit of {len(scores.rmse)} outputs" if len(scores.rmse) > 1 else "Fit"
        parts = [
            ranking.reason,
            f"{what} on {scores.basis}.",
            f"{ESTIMATION_MARK} marks estimation data.",
            f"The best {MOST_DRAWN} ticked models are drawn, and the selected one."
            * (len(self._document.ticked) > MOST_DRAWN),
        ]
        return " ".join(filter(None, parts))

    def _toggle(self, row: int, _column: int) -> None:
        self._document.toggle_tick(self.keys[row])

    def _select(self, row: int, *_others: int) -> None:
        if row >= 0:
            self._document.select(result=self.keys[row])

    def _sort_by_section(self, section: int) -> None:
        self.sort_by(list(COLUMNS)[section])
