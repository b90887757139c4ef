from abc import abstractmethod
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Complexes, Floats, FreerunError, Value
from freerun.data.dataset import Channel, SampleTime, TimeUnit, as_signal


class Model(Value):
    """Every model runs free and describes itself. All else is an optional protocol."""

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    sample_time: SampleTime
    time_unit: TimeUnit = "s"
    input_offset: Array  # the operating point
    output_offset: Array

    @abstractmethod
    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """The free run, as (len(u), outputs) in physical units.

        `initial_outputs` lines up with the first rows of `u` and sets the state; the result
        includes those rows. Without it the run starts at rest: at the input level `rest_at`, or
        else at the operating point. A model with no input takes the number of samples for `u`.
        """

    @abstractmethod
    def describe(self) -> str:
        """The model's equations as plain text."""

    def __str__(self) -> str:
        return self.describe()

    def checked_inputs(self, u: ArrayLike) -> Floats:
        if isinstance(u, int) and not self.inputs:
            return np.empty((u, 0))
        signal = as_signal(u, "u")
        if signal.shape[1] != len(self.inputs) or not len(signal):
            raise FreerunError(
                f"u has shape {signal.shape}, but the model takes (samples, {len(self.inputs)})."
            )
        if not np.isfinite(signal).all():
            raise FreerunError("u has missing values. Simulate each side of the gap on its own.")
        return signal

    def checked_outputs(self, y: ArrayLike, most: int) -> Floats:
        signal = as_signal(y, "The outputs")
        if signal.shape[1] != len(self.outputs) or len(signal) > most:
            raise FreerunError(
                f"The outputs have shape {signal.shape}, but the model takes up to {most} rows of "
                f"{len(self.outputs)}."
            )
        return signal


@dataclass(frozen=True)
class Matrices:
    """x(t+1) = a x(t) + b u(t) and y(t) = c x(t) + d u(t), about the operating point."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats


@runtime_checkable
class Predicting(Protocol):
    def predict(
        self,
        u: ArrayLike,
        y: ArrayLike,
        horizon: int = 1,
        *,
        warm_up: int = 0,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """Each output as predicted from the outputs `horizon` samples before and earlier."""


@runtime_checkable
class NoiseGenerating(Protocol):
    def disturbance(self, innovations: Floats) -> Floats:
        """What one-step prediction errors, as (samples, outputs), add to the free run."""


@runtime_checkable
class HasBasis(Protocol):
    """Its parameters depend on a choice of states, so two models must be aligned to compare."""

    def in_basis_of(self, other: Self) -> Self: ...


@runtime_checkable
class Linear(Protocol):
    def gain(self) -> Floats:
        """Steady-state gains as (outputs, inputs); NaN where the data did not tell."""

    def poles(self, output: int | None = None, input: int | None = None) -> Complexes:
        """Of the whole model or of one channel pair. Delays, at the origin, are left out."""

    def zeros(self, output: int = 0, input: int = 0) -> Complexes: ...

    def impulse_response(self, samples: int) -> Floats:
        """To a unit pulse one sample long, as (samples, outputs, inputs)."""

    def step_response(self, samples: int) -> Floats: ...

    def frequency_response(self, frequencies: ArrayLike) -> Complexes:
        """At frequencies in cycles per unit of time, as (frequencies, outputs, inputs)."""

    def delay(self, output: int = 0, input: int = 0) -> int:
        """Samples before the input has any effect of its own on the output."""

    def state_space(self) -> Matrices: ...


def slowest_time_constant(poles: Complexes) -> float:
    """In samples; infinite for a pole on or outside the unit circle."""
    radius = float(np.abs(poles).max(initial=1e-300))
    return -1 / float(np.log(radius)) if radius < 1 else np.inf
