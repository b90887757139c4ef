"""A table of forecasts as a CSV file."""

import csv
import math
from os import PathLike
from pathlib import Path

from freerun.core import FreerunError
from freerun.session.forecasting import ForecastTable


def write_forecasts(table: ForecastTable, path: str | PathLike[str]) -> None:
    """The inputs, then each output's forecast and flag. An undefined forecast is an empty cell."""
    columns = table.questions() | table.answers()
    # A spreadsheet would take a name that opens with one of these for a formula.
    names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in columns]
    rows = (
        ["" if isinstance(cell, float) and math.isnan(cell) else cell for cell in row]
        for row in zip(*columns.values(), strict=True)
    )
    try:
        with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(names)
            writer.writerows(rows)
    except OSError as error:
        raise FreerunError(f"{path} cannot be written: {error.strerror}.") from None
