from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import examples, exploring, exporting, output, studying
from freerun.cli.arguments import (
    INTERRUPTED,
    DataFile,
    DataFiles,
    Estimation,
    Inputs,
    Join,
    Json,
    Outputs,
    Reading,
    SampleTime,
    SessionFile,
    Static,
    Steps,
    TableKey,
    assignments,
    row_range,
)
from freerun.cli.forecasting import forecast

app = typer.Typer(
    help="Identify dynamic models from recordings, and judge them by their free runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
)


@app.command()
def inspect(file: DataFile, reading: Reading = None, json: Json = False) -> None:
    """List a file's channels, units and sample time."""
    from freerun.cli import loading, recording_report

    with output.progress_bar() as progress:
        (recording,) = loading.recordings([file], reading, progress)
    output.report(json, recording_report.summary(recording), recording_report.show)


@app.command()
def check(
    files: DataFiles,
    outputs: Outputs = None,
    inputs: Inputs = None,
    sample_time: SampleTime = None,
    steps: Steps = None,
    join: Join = False,
    table: TableKey = None,
    reading: Reading = None,
    static: Static = False,
    json: Json = False,
) -> None:
    """Look for faults in the data, and give a remedy for each."""
    from freerun.cli import health_report, loading

    with output.progress_bar() as progress:
        source = loading.Source(files, inputs, outputs, sample_time, steps, join, table, reading)
        findings = source.load(progress, static=static).health(progress=progress)
    output.report(json, health_report.summary(findings), health_report.show)


app.command()(exploring.explore)
app.command()(exploring.orders)


@app.command()
def fit(
    files: DataFiles,
    outputs: Outputs = None,
    inputs: Inputs = None,
    method: Annotated[str, typer.Option(help="auto chooses one. See: freerun options")] = "arx",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="An option of the method: nb=2, nk=1,3."),
    ] = None,
    estimate: Estimation = None,
    validate: Annotated[
        str | None, typer.Option(metavar="A:B", help="Rows to score. Default: the rest.")
    ] = None,
    sample_time: SampleTime = None,
    steps: Steps = None,
    join: Join = False,
    static: Static = False,
    split_seed: Annotated[int, typer.Option(help="Of the static rows that are held out.")] = 0,
    start: Annotated[
        str, typer.Option(help="How the validation run starts: auto, warm-up, rest or quiet.")
    ] = "auto",
    warm_up: Annotated[int | None, typer.Option(help="Samples that set the state.")] = None,
    refits: Annotated[
        int, typer.Option(help="Refit to this many re-simulations, for error distributions.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Of the refits' noise.")] = 0,
    table: TableKey = None,
    reading: Reading = None,
    session: SessionFile = None,
    full: Annotated[bool, typer.Option("--full", help="Cut no equation or table short.")] = False,
    json: Json = False,
) -> None:
    """Fit a model, and score its free run on data that it has not seen."""
    from freerun.cli import loading, session_report
    from freerun.cli.fitting import fit_until_stopped
    from freerun.cli.keeping import Keeper
    from freerun.registry import method_class

    owner = method_class(method)
    chosen = owner(**assignments(settings, owner))
    ranges = row_range(estimate), row_range(validate)
    keeper = Keeper(session)
    with output.progress_bar() as progress:
        source = loading.Source(files, inputs, outputs, sample_time, steps, join, table, reading)
        work = source.load(
            progress,
            session,
            estimation=ranges[0],
            validation=ranges[1],
            start=start,
            warm_up=warm_up,
            static=static,
            split_seed=split_seed,
        )
        work, stopped = fit_until_stopped(work, chosen, refits, seed, progress)
        keeper.save(work, progress)
    result = work.result()
    output.report(
        json, session_report.fit_summary(result), lambda _: session_report.show_fit(result, full)
    )
    if stopped:
        raise typer.Exit(INTERRUPTED)


app.command()(forecast)
app.command()(exporting.export)
app.command()(exporting.apply)
app.command()(studying.study)
app.command()(studying.signal)
app.command()(examples.example)


@app.command()
def show(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A session file.")],
    fit: Annotated[
        int | None, typer.Option(metavar="NO.", help="Print this fit in full instead.")
    ] = None,
    json: Json = False,
) -> None:
    """List a session's data sets, fits and studies."""
    from freerun.cli import session_report
    from freerun.session.document import Session

    with output.progress_bar() as progress:
        work = Session.open(session, progress)
    if fit is None:
        output.report(json, session_report.summary(work), lambda _: session_report.show(work))
    else:
        result = work.result(fit)
        output.report(
            json,
            session_report.fit_summary(result),
            lambda _: session_report.show_fit(result, True),
        )


@app.command()
def options(
    name: Annotated[
        str | None, typer.Argument(help="A method, a step, 'prepare' or 'read'.")
    ] = None,
) -> None:
    """List the methods and the steps, or the options that one of them takes."""
    from freerun.cli import option_report

    option_report.show(name)
