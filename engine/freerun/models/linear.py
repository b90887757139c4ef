"""What the linear models share. They all meet the `Linear` and `Predicting` protocols."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Complexes, Floats, FreerunError
from freerun.models.base import Model, slowest_time_constant
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.warm_up import state_from_warm_up

_RESPONSE_VALUES = 4_000_000  # bounds the free responses from which a state is estimated
_FEWEST_KNOWN, _FORGOTTEN_BY, _PREDICTOR_LAGS = 9, 50, 16


class LinearModel(Model):
    noise_variance: Array  # of each output's one-step error
    knows_gain: bool = True  # false where the input never moved, so that only the poles are known

    @abstractmethod
    def gain(self) -> Floats: ...

    @abstractmethod
    def poles(self, output: int | None = None, input: int | None = None) -> Complexes: ...

    @abstractmethod
    def impulse_response(self, samples: int) -> Floats: ...

    @abstractmethod
    def disturbance(self, innovations: Floats) -> Floats: ...

    @abstractmethod
    def _one_step(
        self, u: Floats, y: Floats, warm_up: int, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats]:
        """Predictions and their errors, as (outputs, samples); no error where y is missing."""

    def step_response(self, samples: int) -> Floats:
        with np.errstate(all="ignore"):
            return np.cumsum(self.impulse_response(samples), axis=0)

    def predict(
        self,
        u: ArrayLike,
        y: ArrayLike,
        horizon: int = 1,
        *,
        warm_up: int = 0,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """Each output as predicted from the outputs `horizon` samples before and earlier.

        The first `warm_up` outputs set the state, as `initial_outputs` does for a free run.
        """
        u = self.checked_inputs(u)
        y = self.checked_outputs(y, len(u))
        if len(y) != len(u) or horizon < 1:
            raise FreerunError("A prediction needs as many outputs as inputs, and a horizon ≥ 1.")
        run, errors = self._one_step(u, y, warm_up, rest_at)
        if (ringing := self._ringing(y[:warm_up], errors)) is not None:
            run[:, : ringing.shape[1]] += ringing
            errors[:, : ringing.shape[1]] -= ringing * np.isfinite(y[: ringing.shape[1]].T)
        # Take back what the innovations inside the horizon contributed.
        for source in range(len(errors)) if horizon > 1 else ():
            pulse = np.zeros((min(horizon, len(u)), len(errors)))
            pulse[0, source] = 1
            for row, weights in zip(run, self.disturbance(pulse).T, strict=True):
                if weights[1:].any():
                    row -= filtered(np.append(0, weights[1:]), ONE, errors[source])
        return run.T

    def _ringing(self, known: Floats, errors: Floats) -> Floats | None:
        """The part of the errors that comes from the predictor's own unknown start.

        Most predictors forget their start within the warm-up. One that does not would spoil the
        whole score, so its start is estimated from the `known` outputs.
        """
        if len(known) < _FEWEST_KNOWN or not np.isfinite(known).all():
            return None
        reach = min(len(known), _FORGOTTEN_BY)
        opening = np.abs(self._pulse_errors(2 * reach))
        if not (opening[..., reach:].max(axis=2) > 1e-3 * opening.max(axis=2)).any():
            return None
        lags = min(len(known) // 3, _PREDICTOR_LAGS // len(errors) + 1)
        samples = min(errors.shape[1], max(_RESPONSE_VALUES // (lags * len(errors) ** 2), 100))
        pulses = self._pulse_errors(samples)
        responses = np.zeros((lags, *pulses.shape))
        for lag in range(lags):
            responses[lag, ..., lag:] = pulses[..., : samples - lag]
        noise = np.sqrt(self.noise_variance[:, None] + 1e-200)
        responses = responses.reshape(-1, len(errors), samples)
        if not np.isfinite(responses).all() or not np.isfinite(errors[:, : len(known)]).all():
            return None
        start = state_from_warm_up(responses / noise, errors[:, : min(len(known), samples)] / noise)
        return np.tensordot(start, responses, 1)

    def _pulse_errors(self, samples: int) -> Floats:
        """What a pulse in each output adds to the errors, as (source, output, samples)."""
        u, y = (np.tile(level, (samples, 1)) for level in (self.input_offset, self.output_offset))
        runs = [self._one_step(u, y, 0, None)[1]]
        for source, size in enumerate(np.sqrt(self.noise_variance) + 1e-9 * np.abs(y[0])):
            pulsed = y.copy()
            pulsed[0, source] += size
            runs.append(self._one_step(u, pulsed, 0, None)[1])
        return np.asarray(np.array(runs[1:]) - runs[0], float)

    def resting(self, u: Floats, rest_at: ArrayLike | None) -> tuple[Floats, Floats]:
        """The input and output levels from which a run on `u` starts."""
        if not self.knows_gain and (u != self.input_offset).any():
            raise FreerunError(
                "This model has time constants but no gain, since its input never moved. "
                "Fit it again with input_before, the input's level before the record."
            )
        centre, level = self.input_offset, self.output_offset
        if rest_at is not None and self.knows_gain:
            centre = self.checked_inputs(np.reshape(rest_at, (1, -1)))[0]
            if (centre != self.input_offset).any():
                level = level + self.gain() @ (centre - self.input_offset)
        if not np.isfinite(level).all():
            raise FreerunError("This model integrates, so it rests only at its operating point.")
        return centre, level


def warm_up_horizon(poles: Complexes, lags: int, known: int, width: int) -> int:
    """How far to follow the free responses when `known` outputs set the state.

    `width` is the number of values that one sample of all the responses takes.
    """
    radius = np.abs(poles).max(initial=0)
    reach = 30 * slowest_time_constant(poles) if radius < 1 else 12 / np.log(radius + 1e-9)
    most = max(_RESPONSE_VALUES // width, 100)
    return int(min(reach + lags + 50, (20 if radius < 1 else 1) * known, most))
