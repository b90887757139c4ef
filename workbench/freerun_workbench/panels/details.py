"""All that is known about one model, as rich text."""

from collections.abc import Iterable, Sequence

from PySide6.QtWidgets import QTextBrowser

from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text
from freerun.export.tables import STALE, result_tables
from freerun.session.workflow import Result
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import as_html
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.jobs import Job

_MOST_ROWS, _LONGEST_NUMBER = 200, 13


class ModelDetails(QTextBrowser):
    """Of the selected model. Its tables come from a job, since they may wait for the compiler."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(openLinks=False)
        self._document, self._runner = bench.document, bench.runner
        self._result: Result | None = None
        self._tables: list[TextTable] = []
        self._job: Job | None = None
        self._html = ""

    def refresh(self) -> None:
        document, html = self._document, ""
        if (key := document.selection.result) is not None:
            result = document.session.results[key]
            if result is not self._result:
                self._result, self._tables = result, []
                self._runner.cancel(self._job)
                self._job = self._runner.submit(
                    "editing", "", lambda _: result_tables(result), self._land, self._explain
                )
            html = _details_html(document.label(key), result, key in document.stale, self._tables)
        else:
            self._result = None
        if html != self._html:  # setting it again would lose the scroll position
            self._html = html
            self.setHtml(html)

    def _land(self, tables: list[TextTable]) -> None:
        self._tables = tables
        self.refresh()

    def _explain(self, problem: str) -> None:
        self._land([TextTable(problem, [], [])])


def _details_html(label: str, result: Result, stale: bool, tables: Sequence[TextTable]) -> str:
    theme = current_theme()
    warnings = [STALE] * stale + [d.message for d in result.diagnostics if d.severity == "warning"]
    notes = [d.message for d in result.diagnostics if d.severity == "note"]
    return "".join(
        [
            f"<b>{as_html(label)}</b>",
            *(_paragraph(text, theme.warning) for text in warnings),
            _paragraph(result.fit.model.describe(), theme.text),
            *map(_text_table, tables[:-1]),
            *(_paragraph(text, theme.muted) for text in (result.scores.advice, *notes)),
            *map(_text_table, tables[-1:]),  # the scores
        ]
    )


def _text_table(table: TextTable) -> str:
    theme, more = current_theme(), len(table.rows) - _MOST_ROWS
    rows = (list(map(cell_text, row)) for row in table.rows[:_MOST_ROWS])
    note = f"And {more} more rows. " * (more > 0) + table.note
    foot = _paragraph(note, theme.muted) if note else ""
    return _paragraph(table.title, theme.text) + _table(table.headings, rows) + foot


def _paragraph(text: str, colour: str) -> str:
    return f'<p style="margin: 4px 0; color: {colour}">{as_html(text)}</p>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str, is_first: bool, colour: str, wraps: bool) -> str:
        style = f"color: {colour}; padding-right: 8px; white-space: {'normal' if wraps else 'pre'}"
        return f'<td align="{"left" if is_first else "right"}" style="{style}">{as_html(text)}</td>'

    theme = current_theme()
    lines = [[cell(text, not i, theme.muted, True) for i, text in enumerate(header)]]
    lines += [
        [cell(text, not i, theme.text, len(text) > _LONGEST_NUMBER) for i, text in enumerate(row)]
        for row in rows
    ]
    body = "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
    return f'<table style="margin: 4px 0">{body}</table>'
