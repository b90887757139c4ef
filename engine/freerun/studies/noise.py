"""What disturbs an experiment: noise, and a controller that feeds it back."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, FiniteFloat, model_validator

from freerun.core import Floats, FreerunError
from freerun.methods.base import ADVANCED
from freerun.methods.dynamic.options import spread
from freerun.numerics.filters import filtered, is_stable, memory
from freerun.studies.base import Numbers, Part
from freerun.studies.signals import along_time

_Level = Annotated[float, Field(ge=0, le=1e100)]
_LONGEST_LEAD = 100_000


class Noise(Part):
    """C(q)/D(q) e, with e white: MA with C alone, and AR with D alone."""

    family = "noise"
    kind = "filtered-noise"
    title = "Noise"

    level: _Level | tuple[_Level, ...] = Field(
        default=1.0, description="The standard deviation of e, for each channel"
    )
    c: Numbers = Field(
        default=(1.0,), title="C(q), MA", description="The moving average, such as 1, -0.8"
    )
    d: Numbers = Field(
        default=(1.0,), title="D(q), AR", description="The autoregression, such as 1, -0.9"
    )
    envelope: str | None = Field(
        default=None,
        max_length=1000,
        description="A factor on e, as an expression in t, such as 1 + 9 * (t > 500)",
        json_schema_extra=ADVANCED,
    )
    distribution: Literal["normal", "uniform", "laplace"] = Field(
        default="normal", description="Of e", json_schema_extra=ADVANCED
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.c[0] != 1 or self.d[0] != 1:
            raise FreerunError("The noise's c and d must start with 1.")
        if len(self.d) > 1 and not is_stable(np.array(self.d[1:])):
            raise FreerunError("The noise's d must have all its roots inside the unit circle.")
        return self

    def draw(self, samples: int, sample_time: float, channels: int, random: Generator) -> Floats:
        """As (samples, channels). The filter has been running before the first sample."""
        lead = len(self.c) - 1
        if len(self.d) > 1:
            lead += memory(np.array(self.d[1:]), _LONGEST_LEAD, 0.01)
        size = (channels, lead + samples)
        if self.distribution == "normal":
            white = random.standard_normal(size)
        elif self.distribution == "uniform":
            white = random.uniform(-(3**0.5), 3**0.5, size)
        else:
            white = random.laplace(0, 0.5**0.5, size)
        white *= np.array(spread("level", self.level, channels, "channel"))[:, None]
        if self.envelope:
            factors = along_time("envelope", self.envelope, samples, sample_time)
            white *= np.append(np.full(lead, factors[0]), factors)
        c, d = np.array(self.c), np.array(self.d)
        return np.array([filtered(c, d, row)[lead:] for row in white]).T


class Feedback(Part):
    """A PI controller. The test signal becomes its reference, the channel "reference"."""

    family = "feedback"
    kind = "pi-feedback"
    title = "PI controller"

    gain: FiniteFloat = Field(default=0.2, description="Input for each unit of control error")
    integral_time: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = Field(
        default=None, description="In units of time; none gives a P controller"
    )

    def loop(self, b: Floats, a: Floats, sample_time: float) -> tuple[Floats, Floats, Floats]:
        """The controller's numerator and denominator, and the loop's denominator, around B/A."""
        top, bottom = np.array([self.gain]), np.ones(1)
        if self.integral_time:
            top = self.gain * np.array([1 + sample_time / self.integral_time, -1])
            bottom = np.array([1.0, -1.0])
        loop = np.polynomial.polynomial.polyadd(np.convolve(a, bottom), np.convolve(b, top))
        if loop[0] == 0 or not is_stable(loop[1:] / loop[0]):
            raise FreerunError("This loop is unstable. Change the gain or the integral time.")
        return top / loop[0], bottom / loop[0], loop / loop[0]
