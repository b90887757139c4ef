"""Steps that deal with faulty samples. A bad output is marked missing, never replaced."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, FiniteFloat

from freerun.core import FreerunError
from freerun.data.preparation.base import CHANNEL, LEARNT, Names, OneChannel, Outputs, Step, chosen
from freerun.data.signals import Signals
from freerun.data.spikes import THRESHOLD, find_spikes, usual_change
from freerun.numerics.regressors import runs_of


class MarkOutliers(Step):
    """Mark spikes of up to two samples as missing."""

    kind = "mark-outliers"
    title = "Mark outliers"

    channels: Outputs = ()
    threshold: float = Field(
        default=THRESHOLD, ge=1, description="How many times the usual change a spike stands out"
    )
    usual_changes: tuple[float, ...] | None = Field(
        default=None, description="For each channel", json_schema_extra=LEARNT
    )

    def learn(self, runs: Sequence[Signals]) -> Self:
        if self.usual_changes is not None:
            return self
        names = chosen(runs[0], self.channels, runs[0].outputs)
        changes = tuple(usual_change([run[name] for run in runs]) for name in names)
        return self.replace(channels=names, usual_changes=changes)

    def apply(self, run: Signals, experiment: int) -> Signals:
        if len(self.channels) != len(self.usual_changes or ()):
            raise FreerunError("usual_changes needs a value for each of the channels.")
        for name, change in zip(self.channels, self.usual_changes or (), strict=True):
            spikes = find_spikes(run[name], change, self.threshold)
            run = run.with_column(name, np.where(spikes, np.nan, run[name]))
        return run


class MarkClipped(Step):
    """Mark samples at or beyond a sensor's limits as missing."""

    kind = "mark-clipped"
    title = "Mark clipped samples"
    needs_even_grid = False

    channel: OneChannel
    low: FiniteFloat | None = Field(default=None, description="The lower limit")
    high: FiniteFloat | None = Field(default=None, description="The upper limit")

    def apply(self, run: Signals, experiment: int) -> Signals:
        column = run[self.channel]
        low, high = (
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        )
        return run.with_column(
            self.channel, np.where((low < column) & (column < high), column, np.nan)
        )


class HoldInputs(Step):
    """Bridge short gaps in the inputs with their last value, so that a run need not start again."""

    kind = "hold-inputs"
    title = "Hold inputs through gaps"

    longest: int = Field(default=5, ge=1, description="The longest gap to bridge, in samples")
    channels: Names = Field(
        default=(), description="Channel names; none means the inputs", json_schema_extra=CHANNEL
    )

    def apply(self, run: Signals, experiment: int) -> Signals:
        for name in chosen(run, self.channels, run.inputs):
            column = run[name].copy()
            for start, stop in runs_of(~np.isfinite(column)):
                if start and stop - start <= self.longest:
                    column[start:stop] = column[start - 1]
            run = run.with_column(name, column)
        return run
