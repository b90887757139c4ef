"""A result's tables, for the window, the command line, the report and CSV alike."""

import math
from collections.abc import Mapping
from dataclasses import replace
from textwrap import shorten

import numpy as np

from freerun.analysis.details import tables_of
from freerun.analysis.details.presenter import Cell, TextTable
from freerun.analysis.wording import Percent, Precise, Spread, number
from freerun.data.dataset import Dataset
from freerun.models.base import Model
from freerun.session.document import Session
from freerun.session.workflow import Result

STALE = "Stale: the data set has changed since this fit, so these figures are for the old one."


def result_tables(result: Result) -> list[TextTable]:
    """Those of its model and details, then its parameters and its scores."""
    tables = [*tables_of(result.fit), parameter_table(result), score_table(result)]
    return [table for table in tables if table.rows]


def brief_equations(model: Model, characters: int = 1500) -> str:
    """A large model's coefficients fill pages, so only its form is given."""
    lines = model.describe().splitlines()
    if sum(map(len, lines)) <= characters:
        return "\n".join(lines)
    return f"{shorten(lines[0], characters // 2, placeholder=' …')}\n(too long to write out here)"


def shortened(table: TextTable, most: int) -> TextTable:
    if (more := len(table.rows) - most) <= 0:
        return table
    note = f"And {more} more {'row' if more == 1 else 'rows'}. {table.note}".rstrip()
    return replace(table, rows=table.rows[:most], note=note)


def parameter_table(result: Result) -> TextTable:
    errors, refits = result.fit.standard_errors, result.refits
    note = "" if errors else "This fit has no standard errors."
    headings = ["Parameter", "Value", *["Std error"] * bool(errors)]
    rows: list[list[Cell]] = [
        [name, Precise(value), *([Spread(errors[name])] if errors else [])]
        for name, value in result.fit.parameters.items()
    ]
    if refits:
        headings += ["95 % from", "to"]
        intervals = refits.intervals
        rows = [[*row, *map(float, intervals[str(row[0])])] for row in rows]
        note = f"The intervals are those of {len(refits.parameters)} refits."
        if refits.failures:
            note += f" {len(refits.failures)} refits failed: {refits.failures[0]}"
    return TextTable("Parameters", headings, rows, note)


def score_table(result: Result) -> TextTable:
    scores, criteria = result.scores, result.fit.criteria
    columns = _percents(result)
    rows: list[list[Cell]] = [
        [output.label, scores.rmse[i], *(Percent(values[i]) for values in columns.values())]
        for i, output in enumerate(result.fit.model.outputs)
    ]
    note = f"Scored on {scores.basis}; {scores.start}."
    if not math.isnan(criteria.aic):
        aic, bic, fpe = (number(x, 6) for x in (criteria.aic, criteria.bic, criteria.fpe))
        note += f" On estimation data: AIC {aic}, BIC {bic}, FPE {fpe}."
    return TextTable("Scores", ["Output", "RMSE", *columns], rows, note)


def models_table(
    session: Session, data: int, only: Mapping[int, Result] | None = None
) -> TextTable:
    """One data set's results, best first and the stale ones last."""
    results = {key: r for key, r in (only or session.results).items() if r.data == data}
    ranking = session.ranking(data)
    keys = [key for key in dict.fromkeys([*ranking.order, *results]) if key in results]
    shown = 3 if ranking.measure == "horizon_percent" else 2
    names = list(_percents(results[keys[0]]))[:shown] if keys else []
    rows: list[list[Cell]] = [
        [
            key,
            result.fit.label + " (stale)" * (key not in ranking.order),
            *(Percent(np.mean(_percents(result).get(name, math.nan))) for name in names),
            result.fit.criteria.parameters,
            result.scores.basis,
            verdict(result),
        ]
        for key, result in ((key, results[key]) for key in keys)
    ]
    headings = ["No.", "Model", *names, "Parameters", "Scored on", "Verdict"]
    return TextTable("Models", headings, rows, ranking.reason)


def channel_table(data: Dataset) -> TextTable:
    rows: list[list[Cell]] = []
    for role, channels, signals in (
        ("input", data.inputs, data.u),
        ("output", data.outputs, data.y),
    ):
        for channel, signal in zip(channels, signals.T, strict=True):
            known = signal[np.isfinite(signal)]
            figures = [float(f(known)) if len(known) else None for f in (np.min, np.mean, np.max)]
            rows.append([channel.name, role, channel.unit, *figures, len(signal) - len(known)])
    headings = ["Channel", "Role", "Unit", "Lowest", "Mean", "Highest", "Missing"]
    return TextTable("Channels", headings, rows)


def verdict(result: Result) -> str:
    """A warning says more than the residuals do."""
    warnings = [d.name.replace("-", " ") for d in result.diagnostics if d.severity == "warning"]
    return ", ".join(dict.fromkeys(warnings)) or result.scores.verdict


def _percents(result: Result) -> dict[str, tuple[float, ...]]:
    scores = result.scores
    if result.setup.static:
        return {"Fit": scores.fit_percent}
    return {
        "Free run": scores.fit_percent,
        "1-step": scores.one_step_percent,
        f"{scores.horizon}-step": scores.horizon_percent,
        f"{scores.horizon}-step, no input": scores.baseline_percent,
    }
