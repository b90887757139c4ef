from collections.abc import Sequence
from typing import Self

from pydantic import Field

from freerun.core import FreerunError
from freerun.data.drift import find_drift
from freerun.data.preparation.base import LEARNT, Outputs, Step, chosen
from freerun.data.signals import Signals


class Detrend(Step):
    """Remove a straight-line drift. The level at the start stays, since offsets are the model's.

    From an output it removes only the drift that the inputs cannot explain; a plain line fit
    would take a slow response with it, and spoil the gain.
    """

    kind = "detrend"
    title = "Detrend"

    channels: Outputs = ()
    slopes: tuple[tuple[float, ...], ...] | None = Field(
        default=None,
        description="For each experiment and channel, per unit of time",
        json_schema_extra=LEARNT,
    )

    def learn(self, runs: Sequence[Signals]) -> Self:
        if self.slopes is not None:
            return self
        names, slopes = chosen(runs[0], self.channels, runs[0].outputs), []
        for run in runs:
            u = run.matrix(chosen(run, (), run.inputs))
            drifts = (find_drift(u[:, :0] if n in run.inputs else u, run[n]) for n in names)
            slopes.append(tuple(drift.slope / run.step for drift in drifts))
        return self.replace(channels=names, slopes=tuple(slopes))

    def apply(self, run: Signals, experiment: int) -> Signals:
        slopes = self.slopes or ()
        if experiment >= len(slopes) or len(slopes[experiment]) != len(self.channels):
            raise FreerunError("slopes needs a value for each experiment and each of the channels.")
        for name, slope in zip(self.channels, slopes[experiment], strict=True):
            run = run.with_column(name, run[name] - slope * run.time)
            if not slope:
                message = (
                    f"No drift of '{name}' can be told from its slow response, so none was removed."
                )
                run = run.noting("not-detrended", message)
        return run
