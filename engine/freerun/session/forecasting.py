"""A fitted model's forecasts for a table that need not have the outputs."""

from dataclasses import dataclass

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.data.dataset import Dataset, same_sample_time
from freerun.data.preparation import Drop, Keep
from freerun.data.preparation.base import roles_before_each
from freerun.data.recording import Recording
from freerun.models.forecast import Forecast, Forecasting
from freerun.session.setup import Recordings, Source, raw_experiments, run_setup
from freerun.session.workflow import Result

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


def forecast_table(
    result: Result, recordings: Recordings, new: Recording, table: str | int | None = None
) -> ForecastTable:
    """Channels are matched by name, and prepared with the constants that the fit learnt."""
    model, setup = result.fit.model, result.setup
    if not isinstance(model, Forecasting):
        raise FreerunError(
            f"{result.fit.label} is a dynamic model, which is run rather than asked row by row. "
            "Choose a kernel model, or export this one."
        )
    # Ranges of the old record mean nothing in the new one.
    steps = tuple(step for step in result.steps if not isinstance(step, Keep | Drop))
    channels = setup.raw_channels(recordings)
    needed = roles_before_each(steps, channels, setup.inputs)[0]
    given = new.tables[new.table_index(table, sorted(needed))]
    values = np.full((len(given.values), len(channels)), np.nan, order="F")
    names = {channel.name.casefold() for channel in given.channels}
    for column, channel in zip(values.T, channels, strict=True):
        if channel.name in needed or channel.name.casefold() in names:
            index = given.index(channel.name)
            unit = given.channels[index].unit
            if channel.name in needed and unit and channel.unit and unit != channel.unit:
                raise FreerunError(
                    f"'{channel.name}' is in {unit} here, and the model takes it in "
                    f"{channel.unit}. Convert it, or correct its unit."
                )
            column[:] = given.values[:, index]
    numbers = tuple(range(1, len(channels) + 1))
    alike = given.replace(channels=channels, columns=numbers, values=values, time_channel=None)
    if not (setup.static or steps or any(model.delays)):
        alike, setup = alike.without_time(), setup.replace(static=True, sample_time=None)
    setup = setup.replace(sources=(Source(recording=1),), steps=steps)
    raw = raw_experiments(setup, {1: new.replace(tables=(alike,))})
    data = run_setup(setup, raw, steps, Progress())[0][0].dataset(setup.inputs, setup.outputs)
    if setup.static:
        data = data.replace(sample_time=None)
    elif data.time_unit == model.time_unit and not same_sample_time(
        data.sample_time, model.sample_time
    ):
        raise FreerunError(
            f"The model counts its delays in samples of {model.sample_time:g} s, and this table's "
            f"are {data.sample_time:g} s. Resample the table."
        )
    return ForecastTable(data, model.forecast(data.u))
