"""What `freerun fit` and `freerun show` print."""

from dataclasses import asdict

import numpy as np

from freerun.analysis.details import tables_of
from freerun.cli import output, study_report
from freerun.cli.output import Summary
from freerun.models.base import Linear
from freerun.session.document import Session
from freerun.session.workflow import Result


def summary(session: Session) -> Summary:
    return {
        "datasets": [_dataset(session, key) for key in sorted(session.datasets)],
        "fits": [fit_summary(result) for result in session.results.values()],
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
        "options": fit.method.fields(),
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


def show_fit(fit: Summary) -> None:
    output.say(f"{fit['label']} on {fit['data']}", "bold")
    output.say(fit["equations"])
    for table in fit["tables"]:
        output.say(f"\n{table['title']}. {table['note']}".rstrip())
        output.table(table["headings"], table["rows"])
    errors, refits = fit["standard_errors"] or {}, fit["refits"]
    headings = ["parameter", "value", "standard error"]
    rows = [[name, value, errors.get(name)] for name, value in fit["parameters"].items()]
    if refits:
        headings.append(f"95 % of {refits['runs']} refits ({refits['failed']} failed)")
        for row in rows:
            row.append(" to ".join(map(output.number, refits["intervals"][row[0]])))
    if rows:
        output.table(headings, rows)
    scores = fit["validation"]
    output.say(f"Scored on {scores['basis']}; {scores['start']}.")
    measures = ("fit_percent", "one_step_percent", "horizon_percent", "baseline_percent")
    steps = f"{scores['horizon']} steps"
    titles = ["fit"] if fit["static"] else ["free run", "1 step", steps, f"{steps}, no input"]
    output.table(
        ("output", "RMSE", *titles),
        (
            (name, scores["rmse"][i], *(_percent(scores[m][i]) for m in measures[: len(titles)]))
            for i, name in enumerate(fit["outputs"])
        ),
    )
    output.say(scores["advice"])
    output.say_diagnostics(fit["diagnostics"])


def show(session: Summary) -> None:
    for data in session["datasets"]:
        channels = f"{', '.join(data['inputs']) or 'no input'} -> {', '.join(data['outputs'])}"
        output.say(f"{data['name']}: {channels}, {data['rows']} rows", "bold")
        rows = []
        for place in data["ranked_fits"] + data["stale_fits"]:
            fit = session["fits"][place]
            scores = fit["validation"]
            rows.append(
                (
                    fit["label"] + " (stale)" * (place in data["stale_fits"]),
                    _percent(np.mean(scores["fit_percent"])),
                    _percent(np.mean(scores["one_step_percent"])),
                    fit["criteria"]["parameters"],
                    scores["basis"],
                    ", ".join([scores["verdict"], *(d["name"] for d in fit["diagnostics"])]),
                )
            )
        output.table(("model", "free run", "1 step", "parameters", "scored on", "verdict"), rows)
        for note in filter(None, (data["ranking_note"], data["order_search"])):
            output.say(note)
    for study in session["studies"]:
        runs = f"{study['runs']} of {study['planned_runs']} runs"
        output.say(f"Study {study['number']}: {study['title']}, {runs}")


def _percent(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.1f} %" if value > -1000 else "diverges"
