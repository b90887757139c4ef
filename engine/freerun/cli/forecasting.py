"""The command that asks a kernel model about a new table."""

from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import output
from freerun.cli.arguments import DataFile, Json, Overwrite, Reading, TableKey

_MOST_PRINTED = 200


def forecast(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="It holds the model.")],
    file: DataFile,
    result: Annotated[
        int | None, typer.Option(help="Which fit, by its number from 1. Default: the newest.")
    ] = None,
    to: Annotated[Path | None, typer.Option(help="Write the forecasts to this CSV file.")] = None,
    table: TableKey = None,
    reading: Reading = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Forecast the outputs for each row of a table of inputs, with a kernel model."""
    from freerun.cli import loading
    from freerun.core import FreerunError
    from freerun.export.forecasts import write_forecasts
    from freerun.export.writing import check_target
    from freerun.session.document import Session

    if to and to.exists() and any(each.exists() and to.samefile(each) for each in (session, file)):
        raise FreerunError(f"{to.name} is one of the files that are read. Write to another.")
    if to:
        check_target(to, overwrite)
    with output.progress_bar() as progress:
        (recording,) = loading.recordings([file], reading, progress)
        found = Session.open(session, progress).forecast(recording, result, table)
    if to:
        write_forecasts(found, to, overwrite)
    forecast = found.forecast
    summary = {
        "outputs": [channel.name for channel in found.data.outputs],
        "forecasts": forecast.values.tolist(),
        "flags": forecast.flags.tolist(),
        "summary": found.summary,
    }

    def show(_: output.Summary) -> None:
        if not to:
            columns = found.answers(_MOST_PRINTED)
            rows = ((n, *row) for n, row in enumerate(zip(*columns.values(), strict=True)))
            output.table(["row", *columns], rows)
        more = " Use --to for all of them." * (not to and len(found.data) > _MOST_PRINTED)
        output.say(found.summary + more)

    output.report(json, summary, show)
