"""A kernel model's forecasts for a table that need not have the outputs."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from freerun.analysis.details.presenter import TextTable
from freerun.core import FreerunError
from freerun.data.dataset import Dataset
from freerun.data.recording import Recording
from freerun.export.applying import Keys, prepared_for
from freerun.export.saved import Exportable, unstarted_model
from freerun.export.sheets import as_csv
from freerun.export.writing import write_files
from freerun.models.forecast import Forecast, Forecasting

Columns = dict[str, list[float | str]]


@dataclass(frozen=True)
class ForecastTable:
    data: Dataset  # as prepared; an output that the table lacks is NaN
    forecast: Forecast

    def questions(self, most: int | None = None) -> Columns:
        """The time, if there is one, and the inputs, by their headings."""
        data = self.data
        time = {f"Time ({data.time_unit})": data.time[:most].tolist()} if data.sample_time else {}
        return time | {
            c.label: u[:most].tolist() for c, u in zip(data.inputs, data.u.T, strict=True)
        }

    def answers(self, most: int | None = None) -> Columns:
        """Each output's forecast and its flag."""
        columns: Columns = {}
        values, flags = self.forecast.values[:most].T, self.forecast.flags[:most].T
        for output, y, own in zip(self.data.outputs, values, flags, strict=True):
            columns[output.replace(name=f"{output.name} forecast").label] = y.tolist()
            columns[f"{output.name} flag"] = own.tolist()
        return columns

    @property
    def summary(self) -> str:
        flags, counts = np.unique(self.forecast.flags, return_counts=True)
        parts = [f"{count} {flag or 'ordinary'}" for flag, count in zip(flags, counts, strict=True)]
        return f"{counts.sum()} forecasts for {len(self.data)} rows: {', '.join(parts)}."


def forecast(
    source: Exportable,
    recording: Recording,
    inputs: Keys = (),
    *,
    result: int | None = None,
    table: str | int | None = None,
) -> ForecastTable:
    """Channels are found and prepared as in `apply_model`."""
    saved = unstarted_model(source, result)
    if not isinstance(model := saved.model, Forecasting):
        raise FreerunError(
            f"{saved.label} is a dynamic model, which is run rather than asked row by row. "
            "Choose a kernel model, or apply this one."
        )
    data = prepared_for(saved, recording, inputs, table, in_order=any(model.delays))
    return ForecastTable(data, model.forecast(data.u))


def write_forecasts(
    table: ForecastTable, path: str | PathLike[str], overwrite: bool = False
) -> None:
    """The inputs, then each output's forecast and flag. An undefined forecast is an empty cell."""
    columns = table.questions() | table.answers()
    sheet = TextTable("Forecasts", list(columns), list(zip(*columns.values(), strict=True)))
    write_files({Path(path): as_csv([sheet])}, overwrite)
