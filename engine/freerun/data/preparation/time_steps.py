"""Steps that choose rows, or put them on a new grid."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from freerun.core import FreerunError
from freerun.data.preparation.base import Outputs, Step, chosen
from freerun.data.signals import Signals


class _Interval(Step):
    needs_even_grid = False

    start: FiniteFloat = Field(
        default=0, description="Seconds from the start of the record, or samples if it has no time"
    )
    stop: FiniteFloat | None = Field(default=None, description="Excluded; none means the end")

    def rows(self, run: Signals) -> slice:
        time = run.time
        slack = 1e-6 * float(np.nanmax(time)) / len(time)
        stop = np.inf if self.stop is None else self.stop
        inside = np.flatnonzero((time >= self.start - slack) & (time < stop - slack))
        if not len(inside):
            raise FreerunError(
                f"No sample lies between {self.start:g} and {stop:g}: the record ends at "
                f"{np.nanmax(time):.6g} {run.time_unit}."
            )
        return slice(inside[0], inside[-1] + 1)


class Keep(_Interval):
    """Keep one interval of each experiment. Time then counts from its start."""

    kind = "keep"
    title = "Keep a range"

    def apply(self, run: Signals, experiment: int) -> Signals:
        rows = self.rows(run)
        return replace(
            run.mapped(lambda column, _: column[rows]),
            origin=run.origin + float(run.time[rows.start]),
            stamps=None if run.stamps is None else run.stamps[rows],
        )


class Drop(_Interval):
    """Mark an interval as missing. What lies on either side is not joined."""

    kind = "drop"
    title = "Leave out a range"

    channels: Outputs = ()

    def apply(self, run: Signals, experiment: int) -> Signals:
        rows = self.rows(run)
        for name in chosen(run, self.channels, run.outputs):
            column = run[name].copy()
            column[rows] = np.nan
            run = run.with_column(name, column)
        return run


class Resample(Step):
    """Put the rows on an even grid: inputs held, other channels interpolated."""

    kind = "resample"
    title = "Resample"
    needs_even_grid = False

    sample_time: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = Field(
        default=None, description="None keeps the mean step. To go much coarser, decimate"
    )

    def apply(self, run: Signals, experiment: int) -> Signals:
        stamps = run.read_stamps()
        # Asking for this step answers the note on repeated stamps.
        stamps = replace(stamps, notes=tuple(n for n in stamps.notes if n.name == "gaps"))
        return run.on_grid(stamps, self.sample_time or stamps.step)
