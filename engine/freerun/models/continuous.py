"""What the continuous-time models share: a transfer function and a dead time for each pair."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Complexes, Floats, FreerunError
from freerun.models.base import Matrices
from freerun.models.linear import LinearModel
from freerun.models.polynomial_forms import MAX_STATES
from freerun.models.state_space import StateSpaceModel
from freerun.models.text import operating_point
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.realisation import Realisation, roots_in_s
from freerun.numerics.recursion import predict_in_place


class ContinuousModel(LinearModel):
    """y - y0 = G(s) (u - u0) + drift t + e / D(q), with G(s) = N(s) / D(s) exp(-dead_time s).

    The methods of `Linear` describe the model as it is sampled, with the inputs held between
    samples, so that it compares with any other. Those that start with `continuous` are in s.
    """

    dead_time: Array  # (outputs, inputs)
    drift: Array  # of each integrating output, for a unit of time, at the operating point
    d: Array  # (outputs, lags): the noise model

    @abstractmethod
    def fraction(self, output: int = 0, input: int = 0) -> tuple[Floats, Floats]:
        """The numerator and denominator in rising powers of s, with no zeros at the top."""

    @abstractmethod
    def _fraction_text(self, output: int, input: int) -> str: ...

    def coefficients(self, output: int = 0, input: int = 0) -> tuple[Floats, Floats]:
        """The numerator and denominator in falling powers of s, as SciPy takes them."""
        numerator, denominator = self.fraction(output, input)
        return numerator[::-1].copy(), denominator[::-1].copy()

    def has_effect(self, output: int = 0, input: int = 0) -> bool:
        numerator, denominator = self.fraction(output, input)
        return bool(numerator.any()) or len(denominator) > 1

    def formula(self, output: int = 0, input: int = 0) -> str:
        if not self.has_effect(output, input):
            return "0"
        dead_time = self.dead_time[output, input]
        return self._fraction_text(output, input) + f" · exp(−{dead_time:.4g} s)" * int(
            dead_time > 0
        )

    def describe(self) -> str:
        lines = []
        for i, j in np.ndindex(self.dead_time.shape):
            pair = f"{self.inputs[j].name} → {self.outputs[i].name}: " * (self.dead_time.size > 1)
            lines.append(f"{pair}G(s) = {self.formula(i, j)}")
        lines += ["with time in " + ("seconds" if self.time_unit == "s" else "samples")]
        lines += operating_point(self)
        for output, drift, d in zip(self.outputs, self.drift, self.d, strict=True):
            if drift:
                lines.append(f"where {output.name} drifts by {drift:.4g} in a unit of time")
            if order := np.flatnonzero(d).max():
                lines.append(f"with autoregressive noise of order {order} on {output.name}")
        return "\n".join(lines)

    def continuous_poles(self, output: int = 0, input: int = 0) -> Complexes:
        return roots_in_s(self.fraction(output, input)[1])

    def continuous_zeros(self, output: int = 0, input: int = 0) -> Complexes:
        return roots_in_s(self.fraction(output, input)[0])

    def continuous_response(self, frequencies: ArrayLike) -> Complexes:
        """G(2 pi i f), with no hold, as (frequencies, outputs, inputs)."""
        s = 2j * np.pi * np.atleast_1d(np.asarray(frequencies, float))
        response: Complexes = np.exp(-s[:, None, None] * self.dead_time)
        for i, j in np.ndindex(self.dead_time.shape):
            numerator, denominator = self.coefficients(i, j)
            response[:, i, j] *= np.polyval(numerator, s) / np.polyval(denominator, s)
        return response

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        u = self.checked_inputs(u)
        rows = self.sampled_about(*self.resting(u, rest_at))
        known = None if initial_outputs is None else self.checked_outputs(initial_outputs, len(u))
        run = np.empty((len(u), len(self.outputs)), order="F")
        for i, row in enumerate(rows):
            run[:, i] = row.simulate(u, None if known is None else known[:, i])[:, 0]
        return run

    def sampled_about(self, centre: Floats, level: Floats) -> list[StateSpaceModel]:
        """A discrete model for each output, which rests at these input and output levels."""
        return [
            row.replace(input_offset=centre, output_offset=level[[i]])
            for i, row in enumerate(self._sampled)
        ]

    def _one_step(
        self, u: Floats, y: Floats, warm_up: int, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats]:
        run = np.array(self.simulate(u, y[:warm_up] if warm_up else None, rest_at=rest_at).T)
        a, c = np.eye(len(run))[:, :, None].copy(), np.ones((len(run), 1))
        return run, predict_in_place(a, c, self.d.copy(), run, np.array(y.T, order="C"))

    def disturbance(self, innovations: Floats) -> Floats:
        return np.array([filtered(ONE, d, e) for d, e in zip(self.d, innovations.T, strict=True)]).T

    def gain(self) -> Floats:
        gains = np.full(self.dead_time.shape, np.nan)
        for i, j in np.ndindex(gains.shape) if self.knows_gain else ():
            numerator, denominator = self.fraction(i, j)
            power = int((denominator != 0).argmax())
            lowest = int((numerator != 0).argmax()) if numerator.any() else power + 1
            ratio = 0.0 if lowest > power else numerator[lowest] / denominator[power]
            gains[i, j] = ratio * np.inf if lowest < power else ratio
        return gains

    def poles(self, output: int | None = None, input: int | None = None) -> Complexes:
        pairs = np.ndindex(self.dead_time.shape)
        chosen = [(i, j) for i, j in pairs if output in (None, i) and input in (None, j)]
        return np.exp(
            np.concatenate([self.continuous_poles(*p) for p in chosen]) * self.sample_time
        )

    def zeros(self, output: int = 0, input: int = 0) -> Complexes:
        return self._sample(output, [input]).zeros()

    def delay(self, output: int = 0, input: int = 0) -> int:
        return self._sampled[output].delay(0, input) if self.has_effect(output, input) else 0

    def impulse_response(self, samples: int) -> Floats:
        return np.concatenate([row.impulse_response(samples) for row in self._sampled], axis=1)

    def frequency_response(self, frequencies: ArrayLike) -> Complexes:
        return np.concatenate([row.frequency_response(frequencies) for row in self._sampled], 1)

    def state_space(self) -> Matrices:
        from scipy.linalg import block_diag

        if (total := sum(len(row.a) + sum(row.delays) for row in self._sampled)) > MAX_STATES:
            raise FreerunError(f"This form has {total} states; the limit is {MAX_STATES}.")
        rows = [row.state_space() for row in self._sampled]
        a, c = block_diag(*(row.a for row in rows)), block_diag(*(row.c for row in rows))
        return Matrices(a, np.vstack([row.b for row in rows]), c, np.vstack([r.d for r in rows]))

    @cached_property
    def _sampled(self) -> list[StateSpaceModel]:
        """One for each output, since an input's delay differs between outputs."""
        return [self._sample(i, list(range(len(self.inputs)))) for i in range(len(self.outputs))]

    def _sample(self, output: int, inputs: list[int]) -> StateSpaceModel:
        fractions = [self.fraction(output, j) for j in inputs]
        # A drift goes into an integrator, and gets one of its own where no pair has any.
        spare = bool(self.drift[output]) and all(denominator[0] for _, denominator in fractions)
        order = max(sum(len(denominator) - 1 for _, denominator in fractions) + spare, 1)
        system, bias = np.zeros((order + 1, order + len(inputs))), np.zeros(order)
        first, delays, drift = 0, [], self.drift[output] * self.sample_time
        for place, (numerator, denominator) in enumerate(fractions):
            if len(numerator) > len(denominator):
                raise FreerunError("A transfer function with more zeros than poles cannot be run.")
            powers = self.sample_time ** -np.arange(len(denominator), dtype=float)
            states = Realisation(denominator * powers)
            readout = states.readouts((numerator * powers[: len(numerator)])[None])
            dead_time = self.dead_time[output, inputs[place]] / self.sample_time
            block, delay = states.sampled(readout, dead_time)
            own = range(first, first + states.order)
            system[np.ix_([*own, order], [*own, order + place])] = block
            if drift and not denominator[0] and block[-1, 0]:
                bias[first], drift = drift / block[-1, 0], 0.0
            first += states.order
            delays.append(delay)
        if spare:
            system[first:, first], bias[first] = 1, drift
        return StateSpaceModel(
            inputs=tuple(self.inputs[j] for j in inputs),
            outputs=(self.outputs[output],),
            sample_time=self.sample_time,
            input_offset=self.input_offset[inputs],
            output_offset=self.output_offset[[output]],
            noise_variance=self.noise_variance[[output]],
            a=system[:order, :order],
            b=system[:order, order:],
            c=system[order:, :order],
            d=system[order:, order:],
            k=np.zeros((order, 1)),
            delays=tuple(delays),
            bias=bias,
        )
