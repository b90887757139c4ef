"""All that is known about one model, as rich text."""

from collections.abc import Iterable, Sequence

from freerun.analysis.details import tables_of
from freerun.analysis.details.presenter import TextTable
from freerun.session.workflow import Result
from freerun_workbench.panels.score_table import percent
from freerun_workbench.theme import current_theme
from freerun_workbench.widgets.text import as_html, number

_MOST_PARAMETERS = 200
_STALE = "Stale: the data set has changed since this fit, so these figures are for the old one."


def details_html(label: str, result: Result, stale: bool) -> str:
    theme, scores, criteria = current_theme(), result.scores, result.fit.criteria
    warnings = [_STALE] * stale + [d.message for d in result.diagnostics if d.severity == "warning"]
    notes = [d.message for d in result.diagnostics if d.severity == "note"]
    aic, bic, fpe = (number(x, 6) for x in (criteria.aic, criteria.bic, criteria.fpe))
    return "".join(
        [
            f"<b>{as_html(label)}</b>",
            *(_paragraph(text, theme.warning) for text in warnings),
            _paragraph(result.fit.model.describe(), theme.text),
            *map(_text_table, tables_of(result.fit)),
            _parameters(result),
            *(_paragraph(text, theme.muted) for text in (scores.advice, *notes)),
            _scores(result),
            _paragraph(f"On {scores.basis}; {scores.start}.", theme.muted),
            _paragraph(f"On estimation data: AIC {aic}, BIC {bic}, FPE {fpe}.", theme.muted),
        ]
    )


def _parameters(result: Result) -> str:
    if not result.fit.names:
        return ""
    errors, refits = result.fit.standard_errors, result.refits
    intervals = refits.intervals if refits else {}
    header = ["Parameter", "Value", "Std error"]
    header += [f"95 % of {len(refits.parameters)} refits"] if refits else []
    rows = [
        [name, number(value, 5), f"± {number(errors[name], 2)}" if errors else "unknown"]
        + ([" to ".join(map(number, intervals[name]))] if refits else [])
        for name, value in list(result.fit.parameters.items())[:_MOST_PARAMETERS]
    ]
    notes = []
    if (more := len(result.fit.names) - _MOST_PARAMETERS) > 0:
        notes.append(f"And {more} more parameters.")
    if refits and refits.failures:
        notes.append(f"{len(refits.failures)} refits failed: {refits.failures[0]}")
    return _table(header, rows) + "".join(_paragraph(n, current_theme().warning) for n in notes)


def _scores(result: Result) -> str:
    s = result.scores
    percents = zip(s.fit_percent, s.one_step_percent, s.horizon_percent, strict=True)
    rows = [
        [output.name, f"{number(rmse, 3)} {output.unit}", *map(percent, fits)]
        for output, rmse, fits in zip(result.fit.model.outputs, s.rmse, percents, strict=True)
    ]
    if result.setup.static:
        return _table(["Output", "RMSE", "Fit"], [row[:3] for row in rows])
    return _table(["Output", "RMSE", "Free run", "1-step", f"{s.horizon}-step"], rows)


def _text_table(table: TextTable) -> str:
    theme = current_theme()
    rows = (
        [
            number(cell) if isinstance(cell, float) else "" if cell is None else str(cell)
            for cell in row
        ]
        for row in table.rows
    )
    note = _paragraph(table.note, theme.muted) if table.note else ""
    return _paragraph(table.title, theme.text) + _table(table.headings, rows) + note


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
