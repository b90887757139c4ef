"""The commands that take a model elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import output
from freerun.cli.arguments import (
    DataFile,
    Json,
    ModelFile,
    ModelInputs,
    Overwrite,
    Reading,
    SampleTime,
    SessionFile,
    TableKey,
    Which,
)
from freerun.cli.output import Summary


def export(
    source: Annotated[
        Path, typer.Argument(metavar="SESSION", help="A session, or a model's JSON file.")
    ],
    targets: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="What to write: .py, .c, .mat or .json for the model, .html for the report, "
            ".png or .svg for a chart, .csv for a chart's or a table's numbers.",
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(help="For a .py file: python (NumPy only), control, scipy or script."),
    ] = None,
    fit: Which = None,
    item: Annotated[
        str | None,
        typer.Option(help="The chart or table, such as bode or parameters. Default: the free run."),
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Write a model as code, or a report, a script, a chart or a table."""
    from freerun.export.formats import export_to
    from freerun.export.model_file import open_source

    written = []
    with output.progress_bar() as progress:
        work = open_source(source, progress)
        for target in targets:
            written += export_to(
                work, target, format, result=fit, item=item, overwrite=overwrite, progress=progress
            )
    summary = {"files": [str(path) for path in written]}
    output.report(json, summary, lambda _: output.say(f"Wrote {', '.join(summary['files'])}"))


def apply(
    model: ModelFile,
    file: DataFile,
    inputs: ModelInputs = None,
    outputs: Annotated[list[str] | None, typer.Option("--output", "-o", help="Likewise.")] = None,
    fit: Which = None,
    to: Annotated[Path | None, typer.Option(help="Write the run to this CSV file.")] = None,
    sample_time: SampleTime = None,
    table: TableKey = None,
    reading: Reading = None,
    session: SessionFile = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Run a saved model on another recording, and score it if that has the outputs."""
    import numpy as np

    from freerun.cli import loading
    from freerun.cli.keeping import Keeper
    from freerun.core import FreerunError
    from freerun.export.applying import apply_model, left_out_note, with_model
    from freerun.export.model_file import load_model
    from freerun.export.sheets import as_csv, run_columns
    from freerun.export.writing import check_target, write_files

    if to:
        check_target(to, overwrite, reads=(model, file))
    with output.progress_bar() as progress:
        saved, (recording,) = load_model(model, fit), loading.recordings([file], reading, progress)
        given = (
            saved,
            recording,
            loading.channels(inputs, [recording]),
            loading.channels(outputs, [recording]),
        )
        run = apply_model(*given, table=table, sample_time=sample_time)
        if not (scored := bool(np.isfinite(run.data.y).any())) and not to:
            raise FreerunError(
                f"{file.name} lacks the model's outputs, so there is nothing to score. Name them "
                "with --output, or write the run with --to."
            )
        if session:
            keeper, work = Keeper(session), loading.opened(session, progress)
            work = with_model(work, *given, table=table, sample_time=sample_time, progress=progress)
            keeper.save(work, progress)
        if to:
            write_files({to: as_csv(run_columns(run))}, overwrite)
    scores = {"rmse": run.rmse.tolist(), "fit_percent": run.fit_percent.tolist()} if scored else {}
    notes = [note for note in recording.notes if note.severity == "warning"]
    summary = {
        "label": saved.label,
        "data": recording.name,
        "channels": [*(inputs or ()), *(outputs or ())],
        "rows": len(run.data),
        "outputs": [channel.label for channel in saved.model.outputs],
        "start": run.trial.description,
        "validation": scores or None,
        "left_out": left_out_note(saved),
        "diagnostics": [found.fields() for found in (*notes, *(run.diagnostics if scored else ()))],
        "file": to and str(to),
    }
    output.report(json, summary, _show_applied)


def _show_applied(run: Summary) -> None:
    data = run["data"] + f" ({', '.join(run['channels'])})" * bool(run["channels"])
    output.say(f"{run['label']} on {data}, {run['rows']} rows; {run['start']}.", "bold")
    if scores := run["validation"]:
        rows = zip(run["outputs"], scores["rmse"], scores["fit_percent"], strict=True)
        output.table(("Output", "RMSE", "Free run (%)"), rows)
    for line in filter(None, (run["left_out"], run["file"] and f"Wrote {run['file']}")):
        output.say(line)
    output.say_diagnostics(run["diagnostics"])
