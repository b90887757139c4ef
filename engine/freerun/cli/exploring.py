"""The commands that look at the data before any model is fitted."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from freerun.cli import output
from freerun.cli.arguments import (
    DataFiles,
    Estimation,
    Inputs,
    Join,
    Json,
    Outputs,
    Reading,
    SampleTime,
    SessionFile,
    Steps,
    TableKey,
    row_range,
)
from freerun.core import FreerunError

_Range = Annotated[str | None, typer.Option(metavar="LOW-HIGH", help="Both ends included.")]


class Topic(StrEnum):
    frequency = "frequency"
    impulse = "impulse"
    spectra = "spectra"
    distortion = "distortion"
    delays = "delays"


def explore(
    topic: Annotated[Topic, typer.Argument(help="What to estimate.")],
    files: DataFiles,
    outputs: Outputs = None,
    inputs: Inputs = None,
    smoothing: Annotated[
        float | None, typer.Option(help="Of frequency and spectra, from 0.1 to 10. Default: 1.")
    ] = None,
    period: Annotated[
        int | None, typer.Option(help="Of distortion, in samples. Default: found from the inputs.")
    ] = None,
    longest: Annotated[int | None, typer.Option(help="Of delays, in samples.")] = None,
    estimate: Estimation = None,
    sample_time: SampleTime = None,
    steps: Steps = None,
    join: Join = False,
    table: TableKey = None,
    reading: Reading = None,
    json: Json = False,
) -> None:
    """Estimate delays, responses, spectra or distortion straight from the data."""
    from freerun.cli import estimate_report, loading

    report = estimate_report.REPORTS[topic]
    given = {"smoothing": smoothing, "period": period, "longest": longest}
    settings = {name: value for name, value in given.items() if value is not None}
    if stray := settings.keys() - {report.setting}:
        raise FreerunError(f"--{min(stray)} does not apply to '{topic}'. Leave it out.")
    # Distortion chooses no model, and a split would cut its few periods short.
    rows = row_range(estimate or (":" if topic == "distortion" else None))
    with output.progress_bar() as progress:
        source = loading.Source(files, inputs, outputs, sample_time, steps, join, table, reading)
        data = source.load(progress, estimation=rows).prepared().estimation
        summary = report.summary(data, progress, **settings)
    output.report(json, estimate_report.channels(data) | summary, report.show)


def orders(
    files: DataFiles,
    outputs: Outputs = None,
    inputs: Inputs = None,
    na: _Range = None,
    nb: _Range = None,
    nk: _Range = None,
    measure: Annotated[str, typer.Option(help="auto, free-run or prediction.")] = "auto",
    coupled: Annotated[bool, typer.Option(help="Outputs depend on each other's past.")] = True,
    estimate: Estimation = None,
    sample_time: SampleTime = None,
    steps: Steps = None,
    join: Join = False,
    table: TableKey = None,
    reading: Reading = None,
    session: SessionFile = None,
    json: Json = False,
) -> None:
    """Compare ARX orders and delays within the estimation data, and recommend one."""
    from freerun.cli import loading, order_report
    from freerun.cli.keeping import Keeper
    from freerun.search.options import OrderOptions

    typed: dict[str, Any] = {"na": na, "nb": nb, "nk": nk, "measure": measure}
    options, keeper = OrderOptions(**typed, coupled=coupled), Keeper(session)
    with output.progress_bar() as progress:
        source = loading.Source(files, inputs, outputs, sample_time, steps, join, table, reading)
        work = source.load(progress, session, estimation=row_range(estimate))
        search = work.search(options, progress=progress)
        keeper.save(work.with_search(search), progress)
    output.report(json, order_report.summary(search.orders), order_report.show)
