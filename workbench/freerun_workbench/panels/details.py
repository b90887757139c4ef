"""The selected model as rich text: in brief beside the results, and in full in Details."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTextBrowser

from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text
from freerun.export.tables import STALE, brief_equations, result_tables, shortened
from freerun.session.workflow import Result
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import as_html
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.jobs import Job

_SHORT, _MOST_ROWS, _LONGEST_NUMBER = 20, 200, 13
_PANE = 240  # characters of equations that leave the findings in view


class _ModelText(QTextBrowser):
    def __init__(self, bench: Bench) -> None:
        super().__init__(openLinks=False)
        self.setTabChangesFocus(True)
        self._document, self._html = bench.document, ""

    def refresh(self) -> None:
        document, html = self._document, ""
        if (key := document.selection.result) is not None:
            html = f"<b>{as_html(document.label(key))}</b>"
            html += self._body(document.session.results[key], key in document.stale)
        if html != self._html:  # setting it again would lose the scroll position
            self._html = html
            self.setHtml(html)

    def _body(self, result: Result, stale: bool) -> str:
        raise NotImplementedError


class ModelSummary(_ModelText):
    expanded = Signal()  # the user wants the whole of it

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._equations: tuple[Result | None, str] = None, ""  # slow to make for a large model
        self.anchorClicked.connect(self.expanded)

    def _body(self, result: Result, stale: bool) -> str:
        if result is not self._equations[0]:
            self._equations = result, brief_equations(result.fit.model, _PANE)
        theme = current_theme()
        link = f' &nbsp; <a href="details" style="color: {theme.accent}">Parameters…</a>'
        return link + _paragraph(self._equations[1], theme.text) + _findings(result, stale)


class ModelDetails(_ModelText):
    """Its tables come from a job, since they may wait for the compiler."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._runner = bench.runner
        self._result: Result | None = None
        self._tables: list[TextTable] = []
        self._job: Job | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Equations and tables of the selected model")
        self.document().setDocumentMargin(12)

    def _body(self, result: Result, stale: bool) -> str:
        if result is not self._result:
            self._result, self._tables = result, []
            self._runner.cancel(self._job)
            self._job = self._runner.submit(
                "drawing", "", lambda _: result_tables(result), self._land, self._explain
            )
        model, tables = result.fit.model, self._tables
        # The parameters and the scores lead, but no long table may bury the short ones.
        tables = sorted([*tables[-2:], *tables[:-2]], key=lambda table: len(table.rows) > _SHORT)
        brief, whole = brief_equations(model), model.describe()
        return "".join(
            [
                _paragraph(brief, current_theme().text) * (brief == whole),
                *map(_text_table, tables),
                _paragraph(whole, current_theme().text) * (brief != whole),
                _findings(result, stale),
            ]
        )

    def _land(self, tables: list[TextTable]) -> None:
        self._tables = tables
        self.refresh()

    def _explain(self, problem: str) -> None:
        self._land([TextTable(problem, [], [])])


def _findings(result: Result, stale: bool) -> str:
    theme = current_theme()
    warnings = [STALE] * stale + [d.message for d in result.diagnostics if d.severity == "warning"]
    notes = [d for d in result.diagnostics if d.severity == "note"]
    of_fit = [d.message for d in notes if d in result.fit.diagnostics]
    others = [d.message for d in notes if d not in result.fit.diagnostics]
    return "".join(
        [
            *(_paragraph(text, theme.warning) for text in warnings),
            *(_paragraph(text, theme.muted) for text in (*of_fit, result.scores.advice, *others)),
        ]
    )


def _text_table(table: TextTable) -> str:
    table = shortened(table, _MOST_ROWS)
    title = f'<p style="margin: 12px 0 0 0"><b>{as_html(table.title)}</b></p>'
    foot = _paragraph(table.note, current_theme().muted) if table.note else ""
    return title + _table(table.headings, (list(map(cell_text, row)) for row in table.rows)) + foot


def _paragraph(text: str, colour: str) -> str:
    return f'<p style="margin: 4px 0; color: {colour}">{as_html(text)}</p>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str, is_first: bool, colour: str, wraps: bool) -> str:
        style = f"color: {colour}; padding-right: 20px; white-space: {'normal' if wraps else 'pre'}"
        return f'<td align="{"left" if is_first else "right"}" style="{style}">{as_html(text)}</td>'

    theme = current_theme()
    lines = [[cell(text, not i, theme.muted, True) for i, text in enumerate(header)]]
    lines += [
        [cell(text, not i, theme.text, len(text) > _LONGEST_NUMBER) for i, text in enumerate(row)]
        for row in rows
    ]
    body = "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
    return f'<table style="margin: 4px 0">{body}</table>'
