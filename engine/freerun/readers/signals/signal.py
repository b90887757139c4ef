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
        if values.dtype.kind == "M":
            values = values - values[np.isnat(values).argmin()]
        return replace(self, values=values / np.timedelta64(1, "s"), unit="s")


def even_sampling(step: float, unit: str, source: str) -> tuple[float, str] | None:
    """For `Signal.step`; None unless the step is a length of time. No unit means seconds."""
    clock = clock_unit(unit or "s")
    if clock is None or not 0 < step < math.inf:
        return None
    return float(f"{step * SECONDS[clock]:.14g}"), f"{source} {step:g} {unit}".strip()
