"""One named vector, with what its file says about its time."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from freerun.data.dataset import Channel
from freerun.readers.grid.units import SECONDS, clock_unit

Values = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Signal:
    name: str
    values: Values  # numbers, dates, durations or text
    unit: str = ""
    group: str = ""  # the struct, group or experiment that it belongs to
    time: "Signal | None" = None  # stamps that the file ties to it; for a spectrum, frequencies
    step: tuple[float, str] | None = None  # seconds a sample, and the words that say so
    start: float = 0.0  # signals with a step share a time base only if they start together
    spectrum: bool = False
    role: Literal["input", "output"] | None = None
    epoch: float | None = None  # where it was dates: seconds from 1970 to its zero
    full_length: int | None = None  # where `values` holds only the first samples

    @property
    def length(self) -> int:
        return len(self.values) if self.full_length is None else self.full_length

    @property
    def channel(self) -> Channel:
        return Channel(name=self.name, unit=self.unit)

    def in_seconds(self) -> "Signal":
        """Durations as seconds, and dates as seconds from the first."""
        values = self.values
        if values.dtype.kind not in "mM" or not len(values):
            return self
        second, epoch = np.timedelta64(1, "s"), None
        if values.dtype.kind == "M":
            first = values[np.isnat(values).argmin()]
            values, epoch = values - first, float((first - np.datetime64(0, "s")) / second)
        return replace(self, values=values / second, unit="s", epoch=epoch)


def even_sampling(step: float, unit: str, source: str) -> tuple[float, str] | None:
    """For `Signal.step`; None unless the step is a length of time. No unit means seconds."""
    clock = clock_unit(unit or "s")
    if clock is None or not 0 < step < math.inf:
        return None
    return float(f"{step * SECONDS[clock]:.14g}"), f"{source} {step:g} {unit}".strip()
