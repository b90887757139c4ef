"""What a model with no memory says of a table of inputs."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Floats, Mask


@dataclass(frozen=True)
class Forecast:
    """Each array is (rows, outputs)."""

    values: Floats  # NaN where undefined
    outside: Mask  # of the support of the data that the output was fitted to
    filled: Mask  # an input was missing, and was inferred from the others

    @property
    def undefined(self) -> Mask:
        return np.isnan(self.values)

    @property
    def flags(self) -> np.typing.NDArray[np.str_]:
        """The gravest that applies, in words; empty for an ordinary forecast."""
        cases = [self.undefined, self.outside, self.filled]
        return np.select(cases, ["undefined", "outside the data", "input inferred"], "")


@runtime_checkable
class Forecasting(Protocol):
    """It has no state, so it runs through empty cells. NaN in its run is an undefined forecast."""

    @property
    def delays(self) -> tuple[int, ...]:
        """How many rows back each input is taken."""

    def forecast(self, u: ArrayLike) -> Forecast: ...

    def outside(self, u: ArrayLike) -> Mask:
        """That part of `forecast` alone."""

    def answerable(self, u: ArrayLike) -> Mask:
        """The rows that have the inputs for a forecast."""
