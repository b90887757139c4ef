from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Complexes, Floats, FreerunError
from freerun.data.dataset import Channel
from freerun.models import polynomial_forms as forms
from freerun.models.base import Matrices
from freerun.models.linear import LinearModel, warm_up_horizon
from freerun.models.polynomial_text import describe
from freerun.numerics.filters import ONE, filtered, roots
from freerun.numerics.recursion import is_diagonal, predict_in_place, run_coupled
from freerun.numerics.warm_up import state_from_warm_up

Pulses = dict[tuple[int, int | None], Floats]
"""By output and input: what is added to the first samples of B/F's equation, or of A's for None."""


class PolynomialModel(LinearModel):
    """A(q) (y - y0) = B(q)/F(q) (u - u0) + bias + C(q)/D(q) e, in Ljung's notation.

    The last axis of each polynomial is the lag, from 0, so B holds the delay as leading zeros.
    u0 and y0 are `input_offset` and `output_offset`.
    """

    kind = "polynomial-model"

    a: Array  # (outputs, outputs, lags)
    b: Array  # (outputs, inputs, lags)
    f: Array  # (outputs, inputs, lags)
    c: Array  # (outputs, lags)
    d: Array  # (outputs, lags)
    bias: Array  # zero unless the model integrates, and so has no steady state to absorb it

    @classmethod
    def siso(
        cls,
        *,
        b: ArrayLike,
        a: ArrayLike = (1,),
        f: ArrayLike = (1,),
        c: ArrayLike = (1,),
        d: ArrayLike = (1,),
        sample_time: float = 1.0,
    ) -> Self:
        """A model with one input and one output and no offsets, from its coefficients."""
        if any(np.ravel(monic)[0] != 1 for monic in (a, f, c, d)):
            raise FreerunError("The polynomials a, f, c and d must start with 1.")
        return cls(
            inputs=(Channel(name="u"),),
            outputs=(Channel(name="y"),),
            sample_time=sample_time,
            a=np.reshape(a, (1, 1, -1)),
            b=np.reshape(b, (1, 1, -1)),
            f=np.reshape(f, (1, 1, -1)),
            c=np.reshape(c, (1, -1)),
            d=np.reshape(d, (1, -1)),
            input_offset=np.zeros(1),
            output_offset=np.zeros(1),
            bias=np.zeros(1),
            noise_variance=np.ones(1),
        )

    def describe(self) -> str:
        return describe(self)

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        forcing, level, _ = self.start(self.checked_inputs(u), initial_outputs, rest_at)
        run = run_coupled(self.a, forcing)
        run += level[:, None]
        return run.T

    def _one_step(
        self, u: Floats, y: Floats, warm_up: int, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats]:
        run, level, _ = self.start(u, y[:warm_up] if warm_up else None, rest_at)
        measured = np.ascontiguousarray((y - level).T)
        errors = predict_in_place(self.a.copy(), self.c.copy(), self.d.copy(), run, measured)
        run += level[:, None]
        return run, errors

    def disturbance(self, innovations: Floats) -> Floats:
        rows = [filtered(c, d, e) for c, d, e in zip(self.c, self.d, innovations.T, strict=True)]
        return run_coupled(self.a, np.array(rows)).T

    def gain(self) -> Floats:
        with np.errstate(all="ignore"):
            through = self.b.sum(axis=2) / self.f.sum(axis=2)
            if not self.knows_gain:
                return np.full(through.shape, np.nan)
            if np.linalg.det(self.a.sum(axis=2)) == 0:
                return np.asarray(through * np.inf)
            return np.asarray(np.linalg.solve(self.a.sum(axis=2), through), float)

    def poles(self, output: int | None = None, input: int | None = None) -> Complexes:
        rows = range(len(self.outputs))
        columns = range(len(self.inputs)) if input is None else [input]
        if is_diagonal(self.a):
            rows = rows if output is None else range(output, output + 1)
            shared = [roots(self.a[i, i]) for i in rows]
        else:
            shared = [forms.coupled_poles(self.a)]
        return np.concatenate(shared + [roots(self.f[i, j]) for i in rows for j in columns])

    def zeros(self, output: int = 0, input: int = 0) -> Complexes:
        if is_diagonal(self.a):
            return roots(self.b[output, input])
        pair = slice(input, input + 1)
        return forms.zeros(forms.observer(self.a, self.b[:, pair], self.f[:, pair]), output)

    def delay(self, output: int = 0, input: int = 0) -> int:
        return int(np.argmax(self.b[output, input] != 0))

    def impulse_response(self, samples: int) -> Floats:
        response = np.empty((samples, len(self.outputs), len(self.inputs)))
        pulse = np.eye(1, samples)[0]
        for j in range(len(self.inputs)):
            rows = [filtered(b, f, pulse) for b, f in zip(self.b[:, j], self.f[:, j], strict=True)]
            response[:, :, j] = run_coupled(self.a, np.array(rows)).T
        return response

    def frequency_response(self, frequencies: ArrayLike) -> Complexes:
        turns = np.atleast_1d(np.asarray(frequencies, float)) * self.sample_time
        a, b, f = (forms.on_unit_circle(p, turns) for p in (self.a, self.b, self.f))
        return np.asarray(np.linalg.solve(a, b / f), complex)

    def state_space(self, form: Literal["observer", "shift-register"] = "observer") -> Matrices:
        """The input-to-output dynamics. In shift-register form the state is past signals."""
        if form not in ("observer", "shift-register"):
            raise FreerunError(f"There is no '{form}' form. Choose observer or shift-register.")
        realise = forms.observer if form == "observer" else forms.shift_register
        return realise(self.a, self.b, self.f)

    def start(
        self, u: Floats, initial_outputs: ArrayLike | None, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats, Pulses]:
        """The right side of A (y - level) = ..., that level, and the pulses that are part of it."""
        centre, level = self.resting(u, rest_at)
        pulses: Pulses = {}
        forcing = np.empty((len(self.outputs), len(u)))
        forcing[:] = self.bias[:, None]
        for j, column in enumerate(u.T):
            deviation = column - centre[j]
            for i, row in enumerate(forcing):
                row += filtered(self.b[i, j], self.f[i, j], deviation)
        if initial_outputs is not None:
            measured = (self.checked_outputs(initial_outputs, len(u)) - level).T
            everything = list(range(len(self.outputs)))
            for group in [[i] for i in everything] if is_diagonal(self.a) else [everything]:
                pulses |= self._add_start(forcing, measured, group)
        return forcing, level, pulses

    def _add_start(self, forcing: Floats, measured: Floats, group: list[int]) -> Pulses:
        """Add the pulses that stand for the unknown past of these coupled outputs."""
        a = self.a[np.ix_(group, group)]
        lags = max(a.shape[2], self.b.shape[2]) - 1
        # A source is a pulse into one output's equation, directly or through an F, at a few times.
        sources: list[tuple[int, int | None, Floats, int]]
        sources = [(i, None, ONE, min(lags, measured.shape[1])) for i in group]
        sources += [
            (i, j, f, len(roots(f))) for i in group for j, f in enumerate(self.f[i]) if f[1:].any()
        ]
        count = sum(shifts for *_, shifts in sources)
        if not count or not measured.size:
            return {}
        horizon = warm_up_horizon(self.poles(group[0]), lags, measured.shape[1], count * len(group))
        pulse, responses = np.eye(1, horizon)[0], np.zeros((count, len(group), horizon))
        states = iter(responses)
        for i, _, f, shifts in sources:
            source = np.zeros((len(group), horizon))
            source[group.index(i)] = filtered(ONE, f, pulse)
            response = run_coupled(a, source)
            for shift in range(shifts):
                next(states)[:, shift:] = response[:, : max(horizon - shift, 0)]
        rows = min(horizon, measured.shape[1])
        mismatch = measured[group, :rows] - run_coupled(a, np.array(forcing[group, :rows]))
        noise = np.sqrt(self.noise_variance[group, None] + 1e-200)
        state = state_from_warm_up(responses / noise, mismatch / noise)
        pulse = np.eye(1, forcing.shape[1])[0]
        pulses: Pulses = {}
        for i, j, f, shifts in sources:
            pulses[i, j], state = state[:shifts], state[shifts:]
            forcing[i] += filtered(pulses[i, j], f, pulse)
        return pulses
