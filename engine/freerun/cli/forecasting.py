"""The command that asks a kernel model about a new table."""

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
    TableKey,
    Which,
)

_MOST_PRINTED = 200


def forecast(
    model: ModelFile,
    file: DataFile,
    inputs: ModelInputs = None,
    fit: Which = None,
    to: Annotated[Path | None, typer.Option(help="Write the forecasts to this CSV file.")] = None,
    table: TableKey = None,
    reading: Reading = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Forecast the outputs for each row of a table of inputs, with a kernel model."""
    from freerun.cli import loading
    from freerun.export import forecasts
    from freerun.export.model_file import open_source
    from freerun.export.writing import check_target

    if to:
        check_target(to, overwrite, reads=(model, file))
    with output.progress_bar() as progress:
        (recording,) = loading.recordings([file], reading, progress)
        source, named = open_source(model, progress), loading.channels(inputs, [recording])
        found = forecasts.forecast(source, recording, named, result=fit, table=table)
    if to:
        forecasts.write_forecasts(found, to, overwrite)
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
