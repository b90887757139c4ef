"""What `freerun fit` and `freerun show` print."""

from dataclasses import asdict

from freerun.analysis.details import tables_of
from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text
from freerun.cli import output, study_report
from freerun.cli.output import Summary
from freerun.export.tables import brief_equations, models_table, result_tables, shortened
from freerun.models.base import Linear, Model
from freerun.session.document import Session
from freerun.session.workflow import Result

_MOST_ROWS = 24


def summary(session: Session) -> Summary:
    return {
        "datasets": [_dataset(session, key) for key in sorted(session.datasets)],
        "fits": [fit_summary(result) for result in session.results.values()],
        "fit_numbers": list(session.results),
        "studies": [{"number": k, **study_report.brief(r)} for k, r in session.studies.items()],
    }


def _dataset(session: Session, key: int) -> Summary:
    setup, ranking = session.datasets[key], session.ranking(key)
    tables = [session.recordings[s.recording].tables[s.table] for s in setup.sources]
    places = {result: place for place, result in enumerate(session.results)}
    return {
        "name": setup.name,
        "rows": sum(len(table.values) for table in tables),
        "experiments": len(tables),
        "preparation": [step.label for step in setup.steps],
        "inputs": setup.inputs,
        "outputs": setup.outputs,
        "sample_time": setup.sample_time or tables[0].sample_time,
        "ranked_fits": [places[result] for result in ranking.order],
        "stale_fits": [
            place
            for result, place in places.items()
            if session.results[result].data == key and session.is_stale(result)
        ],
        "ranking_note": ranking.reason,
        "order_search": orders.summary if (orders := session.orders(key)) else None,
    }


def fit_summary(result: Result) -> Summary:
    fit, model, refits = result.fit, result.fit.model, result.refits
    return {
        "method": fit.method.kind,
        "label": fit.label,
        "options": {k: v for k, v in fit.method.fields().items() if not isinstance(v, Model)},
        "data": result.setup.name,
        "preparation": [{"step": step.kind, **step.fields()} for step in result.steps],
        "inputs": [channel.name for channel in model.inputs],
        "outputs": [channel.name for channel in model.outputs],
        "sample_time": model.sample_time if model.time_unit == "s" else None,
        "static": result.setup.static,
        "equations": model.describe(),
        "parameters": fit.parameters,
        "standard_errors": fit.standard_errors,
        "input_offset": model.input_offset.tolist(),
        "output_offset": model.output_offset.tolist(),
        "gain": model.gain().tolist() if isinstance(model, Linear) else None,
        "tables": [asdict(table) for table in tables_of(fit)],
        "criteria": fit.criteria.fields(),
        "validation": result.scores.fields(),
        "refits": refits
        and {
            "runs": refits.runs,
            "failed": len(refits.failures),
            "seed": refits.seed,
            "intervals": refits.intervals,
        },
        "diagnostics": [diagnostic.fields() for diagnostic in result.diagnostics],
    }


def show_fit(result: Result, full: bool) -> None:
    """The scores and findings come last, where they stay on the screen."""
    model, tables = result.fit.model, result_tables(result)
    whole = model.describe(), tables
    brief = brief_equations(model), [shortened(t, _MOST_ROWS) for t in tables[:-1]] + tables[-1:]
    equations, tables = whole if full else brief
    output.say(f"{result.fit.label} on {result.setup.name}", "bold")
    output.say(equations)
    for table in tables:
        output.say(f"\n{table.title}", "bold")
        _show_table(table)
    output.say(f"\n{result.scores.advice}")
    output.say_diagnostics(diagnostic.fields() for diagnostic in result.diagnostics)
    if not full and brief != whole:
        output.say("Long equations and tables were cut short. Use --full for all of them.")


def show(work: Session) -> None:
    session = summary(work)
    for key, data in zip(sorted(work.datasets), session["datasets"], strict=True):
        channels = f"{', '.join(data['inputs']) or 'no input'} -> {', '.join(data['outputs'])}"
        output.say(f"{data['name']}: {channels}, {data['rows']} rows", "bold")
        _show_table(models_table(work, key))
        if data["order_search"]:
            output.say(data["order_search"])
    for study in session["studies"]:
        runs = f"{study['runs']} of {study['planned_runs']} runs"
        output.say(f"Study {study['number']}: {study['title']}, {runs}")


def _show_table(table: TextTable) -> None:
    # A terminal may lack the minus sign, and a program that reads the number will not know it.
    rows = ([cell_text(cell).replace("−", "-") for cell in row] for row in table.rows)
    output.table(table.headings, rows)
    if table.note:
        output.say(table.note)
