"""A table of forecasts as a CSV file."""

from os import PathLike
from pathlib import Path

from freerun.analysis.details.presenter import TextTable
from freerun.export.sheets import as_csv
from freerun.export.writing import write_files
from freerun.session.forecasting import ForecastTable


def write_forecasts(
    table: ForecastTable, path: str | PathLike[str], overwrite: bool = False
) -> None:
    """The inputs, then each output's forecast and flag. An undefined forecast is an empty cell."""
    columns = table.questions() | table.answers()
    sheet = TextTable("Forecasts", list(columns), list(zip(*columns.values(), strict=True)))
    write_files({Path(path): as_csv([sheet])}, overwrite)
