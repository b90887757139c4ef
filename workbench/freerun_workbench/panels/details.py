"""All that is known about one model, as rich text."""

from collections.abc import Iterable, Sequence

from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text
from freerun.export.tables import STALE, result_tables
from freerun.session.workflow import Result
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import as_html

_MOST_ROWS, _LONGEST_NUMBER = 200, 13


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
