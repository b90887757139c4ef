from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import output
from freerun.cli.arguments import DataFile, Json, Reading, assignments, row_range

app = typer.Typer(
    help="Identify dynamic models from recordings, and judge them by their free runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def inspect(file: DataFile, reading: Reading = None, json: Json = False) -> None:
    """List a file's channels, units and sample time."""
    from freerun.cli import recording_report
    from freerun.readers import read

    with output.progress_bar() as progress:
        recording = read(file, progress, **assignments(reading))
    output.report(json, recording_report.summary(recording), recording_report.show)


@app.command()
def fit(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Recordings, one an experiment.")
    ],
    outputs: Annotated[
        list[str], typer.Option("--output", "-o", help="A channel's name or column number.")
    ],
    inputs: Annotated[
        list[str] | None, typer.Option("--input", "-i", help="Likewise. Repeat either for more.")
    ] = None,
    method: Annotated[str, typer.Option(help="See: freerun options")] = "arx",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="An option of the method: nb=2, nk=1,3."),
    ] = None,
    estimate: Annotated[
        str | None, typer.Option(metavar="A:B", help="Rows to fit. Default: the first two thirds.")
    ] = None,
    validate: Annotated[
        str | None, typer.Option(metavar="A:B", help="Rows to score. Default: the rest.")
    ] = None,
    sample_time: Annotated[
        float | None, typer.Option(help="Seconds; overrides the file's.")
    ] = None,
    start: Annotated[
        str, typer.Option(help="How the validation run starts: auto, warm-up, rest or quiet.")
    ] = "auto",
    warm_up: Annotated[int | None, typer.Option(help="Samples that set the state.")] = None,
    refits: Annotated[
        int, typer.Option(help="Refit to this many re-simulations, for error distributions.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Of the refits' noise.")] = 0,
    table: Annotated[str | None, typer.Option(help="Which table, if a file has several.")] = None,
    reading: Reading = None,
    session: Annotated[
        Path | None, typer.Option(help="Add the work to this session file, or create it.")
    ] = None,
    json: Json = False,
) -> None:
    """Fit a model, and score its free run on data that it has not seen."""
    from freerun.cli import session_report
    from freerun.readers import read
    from freerun.registry import method_named
    from freerun.session.document import Session
    from freerun.studies.runner import workers

    chosen = method_named(method, assignments(settings))
    ranges = {"estimation": row_range(estimate), "validation": row_range(validate)}
    with output.progress_bar() as progress:
        work = Session.open(session, progress) if session and session.exists() else Session()
        work = work.with_data(
            [read(file, progress, **assignments(reading)) for file in files],
            inputs or (),
            outputs,
            table=table,
            sample_time=sample_time,
            start=start,
            warm_up=warm_up,
            **ranges,
        )
        work = work.with_fit(chosen, progress=progress)
        if refits:
            with workers() as executor:
                work = work.with_refits(
                    runs=refits, seed=seed, progress=progress, executor=executor
                )
        if session:
            work.save(session, progress)
    output.report(json, session_report.fit_summary(work.result()), session_report.show_fit)


@app.command()
def show(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A session file.")],
    json: Json = False,
) -> None:
    """List a session's data sets and fits."""
    from freerun.cli import session_report
    from freerun.session.document import Session

    with output.progress_bar() as progress:
        work = Session.open(session, progress)
    output.report(json, session_report.summary(work), session_report.show)


@app.command()
def options(
    name: Annotated[str | None, typer.Argument(help="A method, or 'read'.")] = None,
) -> None:
    """List the methods, or the options that --set and --read take."""
    from freerun.core.option_text import format_option
    from freerun.readers import ReadOptions
    from freerun.registry import METHODS, method_named

    if name is None:
        rows = [(key, method.title, method().equation) for key, method in METHODS.items()]
        output.table(("method", "name", "equation"), rows)
        return
    owner = ReadOptions if name == "read" else type(method_named(name, {}))
    fields = sorted(owner.model_fields.items(), key=lambda item: bool(item[1].json_schema_extra))
    rows = [(key, format_option(f.default), f.description or "") for key, f in fields]
    output.table(("option", "default", "meaning"), rows)
