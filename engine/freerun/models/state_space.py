from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Complexes, Floats, FreerunError
from freerun.models import polynomial_forms as forms
from freerun.models.base import Matrices
from freerun.models.linear import LinearModel, warm_up_horizon
from freerun.models.text import operating_point
from freerun.numerics.states import free_responses, prediction_errors, run_states
from freerun.numerics.warm_up import state_from_warm_up

EQUATION = "x(t+1) = A x(t) + B u(t) + K e(t),  y(t) = C x(t) + D u(t) + e(t)"


class StateSpaceModel(LinearModel):
    """x(t+1) = A x + B (u - u0) + bias + K e and y - y0 = C x + D (u - u0) + e.

    Each input is first delayed by its entry in `delays`. u0 and y0 are `input_offset` and
    `output_offset`.
    """

    kind = "state-space-model"

    a: Array
    b: Array
    c: Array
    d: Array
    k: Array  # the steady Kalman gain
    delays: tuple[int, ...]
    bias: Array  # zero unless the model integrates, and so has no steady state to absorb it

    def describe(self) -> str:
        lines = [EQUATION, f"with {len(self.a)} state(s)", *operating_point(self)]
        if any(self.delays):
            delays = zip(self.inputs, self.delays, strict=True)
            lines.append(
                "input delays in samples: " + ", ".join(f"{c.name} {n}" for c, n in delays)
            )
        if self.bias.any():
            lines.append("plus the constant " + ", ".join(f"{bias:.4g}" for bias in self.bias))
        return "\n".join(lines)

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        drive, state, level = self.start(self.checked_inputs(u), initial_outputs, rest_at)
        run = run_states(self._system(), state, drive)
        run += level[:, None]
        return run.T

    def _one_step(
        self, u: Floats, y: Floats, warm_up: int, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats]:
        drive, state, level = self.start(u, y[:warm_up] if warm_up else None, rest_at)
        signals = np.ascontiguousarray(np.vstack([(y - level).T, drive]))
        errors = prediction_errors(self._system(), self.k, state.copy(), signals).T
        if np.isfinite(y).all():
            return y.T - errors, errors.copy()
        run = run_states(self._system(), state, drive) + level[:, None]
        return run + self.disturbance(errors.T).T - errors, errors.copy()

    def disturbance(self, innovations: Floats) -> Floats:
        system = np.block([[self.a, self.k], [self.c, np.eye(len(self.c))]])
        return run_states(system, np.zeros(len(self.a)), innovations.T).T

    def gain(self) -> Floats:
        if not self.knows_gain:
            return np.full(self.d.shape, np.nan)
        steady = np.eye(len(self.a)) - self.a
        if np.linalg.det(steady) == 0:
            return np.full(self.d.shape, np.inf)
        return np.asarray(self.c @ np.linalg.solve(steady, self.b) + self.d, float)

    def poles(self, output: int | None = None, input: int | None = None) -> Complexes:
        """All pairs share them."""
        poles = np.linalg.eigvals(self.a).astype(complex)
        return np.asarray(poles[poles != 0], complex)

    def zeros(self, output: int = 0, input: int = 0) -> Complexes:
        b, d, size = self.b[:, [input]], self.d[:, [input]], np.abs(self.c[output]).max() or 1.0
        return forms.zeros(Matrices(self.a, b, self.c / size, d / size), output)

    def delay(self, output: int = 0, input: int = 0) -> int:
        return self.delays[input] + int(self.d[output, input] == 0)

    def impulse_response(self, samples: int) -> Floats:
        with np.errstate(all="ignore"):
            later = free_responses(self.a, self.c, samples) @ self.b
        response = np.concatenate([self.d[None], later])[:samples]
        for j, delay in enumerate(self.delays):
            response[:, :, j] = _delayed(response[:, :, j], delay)
        return response

    def frequency_response(self, frequencies: ArrayLike) -> Complexes:
        turns = np.atleast_1d(np.asarray(frequencies, float)) * self.sample_time
        z = np.exp(2j * np.pi * turns)[:, None, None]
        response = self.c @ np.linalg.solve(z * np.eye(len(self.a)) - self.a, self.b) + self.d
        return np.asarray(response * z ** -np.array(self.delays, float), complex)

    def state_space(self) -> Matrices:
        """The model's own states, then each input's delay line, newest first."""
        order, total = len(self.a), len(self.a) + sum(self.delays)
        if total > forms.MAX_STATES:
            raise FreerunError(f"This form has {total} states; the limit is {forms.MAX_STATES}.")
        unit, lines, first = np.eye(total + len(self.delays)), [], order
        for j, delay in enumerate(self.delays):
            lines.append(unit[[total + j, *range(first, first + delay)]])
            first += delay
        known = np.vstack([unit[:order], *(line[-1] for line in lines)])
        x = np.vstack([np.hstack([self.a, self.b]) @ known, *(line[:-1] for line in lines)])
        y = np.hstack([self.c, self.d]) @ known
        return Matrices(x[:, :total], x[:, total:], y[:, :total], y[:, total:])

    def in_basis_of(self, other: "StateSpaceModel") -> Self:
        """The same model, with the states that best match the other's in what they do to y."""
        if self.a.shape != other.a.shape:
            return self
        weights = 1 / np.sqrt(other.noise_variance[:, None] + 1e-300)
        samples = warm_up_horizon(other.poles(), len(self.a), 50, self.c.size)
        ours, theirs = (
            (free_responses(model.a, model.c, samples) * weights).reshape(-1, len(self.a))
            for model in (self, other)
        )
        forth = np.linalg.lstsq(theirs, ours)[0]
        if not np.linalg.cond(forth) < 1e10:
            return self
        back = np.linalg.inv(forth)
        moved = {name: forth @ getattr(self, name) for name in ("b", "k", "bias")}
        return self.replace(a=forth @ self.a @ back, c=self.c @ back, **moved)

    def _system(self) -> Floats:
        """With the bias as the weight of a last input, which is always one."""
        none = np.zeros((len(self.c), 1))
        return np.block([[self.a, self.b, self.bias[:, None]], [self.c, self.d, none]])

    def start(
        self, u: Floats, initial_outputs: ArrayLike | None, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats, Floats]:
        """The inputs of `_system`, its first state, and the level of its outputs."""
        centre, level = self.resting(u, rest_at)
        drive, order = np.ones((len(self.delays) + 1, len(u))), len(self.a)
        for j, delay in enumerate(self.delays):
            drive[j] = _delayed(u[:, j] - centre[j], delay)
        if initial_outputs is None:
            return drive, np.zeros(order), level
        measured = (self.checked_outputs(initial_outputs, len(u)) - level).T
        # The inputs that are still on their way are as unknown as the state.
        pulses = [(j, t) for j, n in enumerate(self.delays) for t in range(min(n, len(measured.T)))]
        width = (order + len(pulses)) * len(self.c)
        lags = order + max(self.delays, default=0)
        horizon = warm_up_horizon(self.poles(), lags, measured.shape[1], width)
        free = free_responses(self.a, self.c, max(horizon, 1))
        impulse = np.concatenate([self.d[None], free[:-1] @ self.b])
        responses = np.array([*free.T, *(_delayed(impulse[:, :, j], t).T for j, t in pulses)])
        rows = min(horizon, measured.shape[1])
        mismatch = measured[:, :rows] - run_states(self._system(), np.zeros(order), drive[:, :rows])
        noise = np.sqrt(self.noise_variance[:, None] + 1e-200)
        start = state_from_warm_up(responses / noise, mismatch / noise)
        for place, size in zip(pulses, start[order:], strict=True):
            drive[place] = size
        return drive, start[:order].copy(), level


def _delayed(signal: Floats, delay: int) -> Floats:
    """Along the first axis, from zero."""
    shifted = np.zeros(signal.shape)
    shifted[delay:] = signal[: max(len(signal) - delay, 0)]
    return shifted
