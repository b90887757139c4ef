"""All that is known about one model, as rich text."""

from collections.abc import Iterable, Sequence

from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text
from freerun.export.tables import STALE, result_tables
from freerun.session.workflow import Result
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import as_html

_MOST_ROWS = 200


def details_html(label: str, result: Result, stale: bool) -> str:
    theme = current_theme()
    warnings = [STALE] * stale + [d.message for d in result.diagnostics if d.severity == "warning"]
    notes = [d.message for d in result.diagnostics if d.severity == "note"]
    *tables, scores = map(_text_table, result_tables(result))
    return "".join(
        [
            f"<b>{as_html(label)}</b>",
            *(_paragraph(text, theme.warning) for text in warnings),
            _paragraph(result.fit.model.describe(), theme.text),
            *tables,
            *(_paragraph(text, theme.muted) for text in (result.scores.advice, *notes)),
            scores,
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
    def line(cells: Sequence[str], colour: str, spaces: str = "pre") -> str:
        style = f"color: {colour}; padding-right: 10px; white-space: {spaces}"
        return "".join(
            f'<td align="{"right" if i else "left"}" style="{style}">{as_html(cell)}</td>'
            for i, cell in enumerate(cells)
        )

    theme = current_theme()
    lines = [line(header, theme.muted, "normal"), *(line(row, theme.text) for row in rows)]
    return f'<table style="margin: 4px 0">{"".join(f"<tr>{each}</tr>" for each in lines)}</table>'
