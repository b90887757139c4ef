from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Floats, FreerunError
from freerun.core.value import as_array
from freerun.data.dataset import Channel
from freerun.models.base import Model
from freerun.models.linear import warm_up_horizon
from freerun.models.nonlinear import excess, input_level, linear_about
from freerun.models.polynomial import PolynomialModel
from freerun.models.wiener_hammerstein_text import describe
from freerun.numerics.filters import ONE, filtered, memory, roots
from freerun.numerics.piecewise import Piecewise, Shape, basis, coefficients_of
from freerun.numerics.propagation import autocorrelation, variance_through
from freerun.numerics.warm_up import state_from_warm_up

_START_STEPS = 8


class WienerHammersteinModel(Model):
    """x = B_in/F_in u + w and y = B_out/F_out f(x) + bias + e, in physical units.

    Polynomials are in rising powers of q⁻¹, and `b_in` holds the delay as leading zeros.
    `c` holds the values of f at `knots`, or a polynomial's coefficients in powers of x - `centre`.
    Beyond its outer knots f is a straight line.
    """

    kind = "wiener-hammerstein-model"

    b_in: Array
    f_in: Array
    b_out: Array
    f_out: Array
    shape: Shape
    knots: Array
    c: Array
    centre: float = 0.0
    bias: float = 0.0  # zero unless the output block passes no constant, so that f cannot hold it
    covered: Array  # the lowest and the highest x in the estimation data, process noise aside
    noise_levels: Array  # the standard deviations of w and of e
    d_process: Array  # D_process(q) w is white
    d: Array  # D(q) (y - expected output) is white; for prediction

    @classmethod
    def of(
        cls,
        *,
        c: ArrayLike,
        knots: ArrayLike,
        shape: Shape = "piecewise-linear",
        b_in: ArrayLike = (1,),
        f_in: ArrayLike = (1,),
        b_out: ArrayLike = (1,),
        f_out: ArrayLike = (1,),
        process_noise: float = 0.0,
        measurement_noise: float = 0.0,
        d_process: ArrayLike = (1,),
        sample_time: float = 1.0,
    ) -> Self:
        """A model from its coefficients, which rests at u = 0."""
        if any(np.ravel(monic)[0] != 1 for monic in (f_in, f_out, d_process)):
            raise FreerunError("The polynomials f_in, f_out and d_process must start with 1.")
        breaks, count = np.ravel(knots), np.size(c)
        wanted = 2 if shape == "polynomial" else count
        if count < 2 or len(breaks) != wanted or not (np.diff(breaks) > 0).all():
            raise FreerunError(
                "Give at least two values in c and a rising knot for each, or for a polynomial "
                "two knots, between which it holds."
            )
        return cls(
            inputs=(Channel(name="u"),),
            outputs=(Channel(name="y"),),
            sample_time=sample_time,
            input_offset=np.zeros(1),
            output_offset=np.zeros(1),
            b_in=as_array(b_in),
            f_in=as_array(f_in),
            b_out=as_array(b_out),
            f_out=as_array(f_out),
            shape=shape,
            knots=as_array(knots),
            c=as_array(c),
            covered=breaks[[0, -1]],
            noise_levels=as_array([process_noise, measurement_noise]),
            d_process=as_array(d_process),
            d=ONE,
        ).resting_at(0.0)

    def resting_at(self, level: float) -> Self:
        """With its operating point at this input level."""
        return self.replace(input_offset=[level], output_offset=self.steady_state([level])[0])

    def describe(self) -> str:
        return describe(self)

    @cached_property
    def nonlinearity(self) -> Piecewise:
        """f, which can be called on an array."""
        return basis(self.shape, self.knots, len(self.c), self.centre).combined(self.c)

    def block(self, side: Literal["in", "out"]) -> PolynomialModel:
        """The linear block before or after f."""
        b, f = (self.b_in, self.f_in) if side == "in" else (self.b_out, self.f_out)
        model = PolynomialModel.siso(b=b, f=f, sample_time=self.sample_time)
        return model.replace(time_unit=self.time_unit)

    def in_basis_of(self, other: Self) -> Self:
        """With f described at the knots of `other`."""
        if (self.shape, len(self.c)) != (other.shape, len(other.c)):
            return self
        # A polynomial keeps its own ends, so that its straight tails do not enter.
        knots = self.knots if self.shape == "polynomial" else other.knots
        c = coefficients_of(self.shape, knots, len(self.c), other.centre, self.nonlinearity)
        return self.replace(knots=knots, c=c, centre=other.centre)

    def steady_state(self, u_levels: ArrayLike) -> Floats:
        """The output at rest at each input level, as (levels, 1), without process noise."""
        x = self.checked_inputs(np.atleast_1d(u_levels)) * self.b_in.sum() / self.f_in.sum()
        return np.asarray(self.nonlinearity(x) * self.b_out.sum() / self.f_out.sum() + self.bias)

    def linearise(self, u_level: ArrayLike) -> PolynomialModel:
        """The two blocks in series, times the slope of f at the steady state."""
        u = input_level(self, u_level)
        slope = self.nonlinearity.slope(self.inner_signal(u, rest_at=u))[0]
        return linear_about(
            self,
            u,
            self.steady_state(u)[0],
            b=slope * np.convolve(self.b_in, self.b_out)[None, None],
            f=np.convolve(self.f_in, self.f_out)[None, None],
            d=self.d[None],
            noise_variance=self.noise_levels[1:] ** 2,
        )

    def extrapolation(self, u: Floats, run: Floats) -> Floats:
        return excess(self.inner_signal(u, rest_at=u.mean())[:, None], self.covered[:, None])

    def inner_signal(self, u: ArrayLike, rest_at: ArrayLike | None = None) -> Floats:
        """x without process noise, from rest. Outside `covered` the model extrapolates."""
        return _from_rest(self.b_in, self.f_in, self.checked_inputs(u)[:, 0], self._level(rest_at))

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """The free run of the system without process noise. See `mean_model` for one with it."""
        x = self.inner_signal(u, rest_at)
        added: Floats | float = 0.0
        if initial_outputs is not None:
            measured = self.checked_outputs(initial_outputs, len(x))[:, 0]
            inner, outer = self.start(x, measured, rest_at)
            pulse = np.eye(1, len(x))[0]
            x += filtered(inner, self.f_in, pulse)
            added = filtered(outer, self.f_out, pulse)
        return (self._respond(x, rest_at) + added)[:, None]

    @property
    def has_process_noise(self) -> bool:
        return bool(self.noise_levels[0])

    def mean_model(self, process_noise: bool = True) -> Self:
        """The model whose free run is this one's mean output, with process noise or without."""
        quiet = self.replace(noise_levels=[0.0, self.noise_levels[1]])
        if not (process_noise and self.has_process_noise):
            return quiet
        blurred = self.nonlinearity.blurred(self.noise_levels[0])
        mean = quiet.replace(shape="spline", knots=blurred.breaks, c=blurred(blurred.breaks))
        return mean.resting_at(self.input_offset[0])

    def output_deviation(self, u: ArrayLike, *, rest_at: ArrayLike | None = None) -> Floats:
        """The standard deviation of each output sample about the expected one."""
        x, (process, measurement) = self.inner_signal(u, rest_at), self.noise_levels
        length = len(self.b_out) + memory(np.array(self.f_out[1:]), len(x), 1e-3)
        response = filtered(self.b_out, self.f_out, np.eye(1, length)[0])
        colour = autocorrelation(self.d_process)[0]
        variance = variance_through(self.nonlinearity, x, process, colour, response)
        return np.asarray(np.sqrt(variance + measurement**2)[:, None])

    def realise(
        self, u: ArrayLike, random: np.random.Generator, *, rest_at: ArrayLike | None = None
    ) -> Floats:
        """One noisy run: with Gaussian process noise and white measurement noise."""
        x, (process, measurement) = self.inner_signal(u, rest_at), self.noise_levels
        lead = memory(np.array(self.d_process[1:]), 100_000, 1e-3)
        w = filtered(ONE, self.d_process, random.normal(size=lead + len(x)))[lead:]
        x += w * process / autocorrelation(self.d_process)[1] ** 0.5
        y: Floats = self._respond(x, rest_at) + measurement * random.normal(size=len(x))
        return y[:, None]

    def disturbance(self, innovations: Floats) -> Floats:
        return filtered(ONE, self.d, innovations[:, 0])[:, None]

    def predict(
        self,
        u: ArrayLike,
        y: ArrayLike,
        horizon: int = 1,
        *,
        warm_up: int = 0,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """The expected output, plus the best linear prediction of its error."""
        y = self.checked_outputs(y, len(self.checked_inputs(u)))
        run = self.mean_model().simulate(u, y[:warm_up] if warm_up else None, rest_at=rest_at)
        noise = PolynomialModel.siso(b=[0], d=self.d)
        return run + noise.predict(np.zeros(len(run)), y - run[: len(y)], horizon)

    def _level(self, rest_at: ArrayLike | None) -> float:
        level = self.input_offset if rest_at is None else rest_at
        return float(self.checked_inputs(np.reshape(level, (1, -1)))[0, 0])

    def _respond(self, x: Floats, rest_at: ArrayLike | None) -> Floats:
        resting = self.nonlinearity(self.inner_signal([self._level(rest_at)], rest_at))[0]
        return _from_rest(self.b_out, self.f_out, self.nonlinearity(x), resting) + self.bias

    def start(
        self, x: Floats, measured: Floats, rest_at: ArrayLike | None
    ) -> tuple[Floats, Floats]:
        """The pulses into 1/F_in and 1/F_out that stand for the unknown past, by Gauss-Newton."""
        lags = [max(len(self.b_in), len(self.f_in)), max(len(self.b_out), len(self.f_out))]
        early, late = (min(count - 1, len(measured)) for count in lags)
        best = state = np.zeros(early + late)
        if not len(state):
            return best, best
        poles = np.append(roots(self.f_in), roots(self.f_out))
        horizon = warm_up_horizon(poles, sum(lags), len(measured), len(state))
        x, measured = np.pad(x[:horizon], (0, max(horizon - len(x), 0)), "edge"), measured[:horizon]
        inner, outer = (
            np.array([filtered(ONE, f, p) for p in np.eye(count, horizon)]).reshape(count, horizon)
            for f, count in ((self.f_in, early), (self.f_out, late))
        )
        noise, least = self.noise_levels[1] + 1e-100, np.inf
        for _ in range(_START_STEPS):
            moved = x + state[:early] @ inner
            run = self._respond(moved, rest_at) + state[early:] @ outer
            mismatch = measured - run[: len(measured)]
            if (energy := np.nansum(mismatch**2)) < least:
                best, least = state, energy
            slope = self.nonlinearity.slope(moved)
            through = [filtered(self.b_out, self.f_out, slope * row) for row in inner]
            responses = np.array([*through, *outer])
            mismatch += state @ responses[:, : len(measured)]
            state = state_from_warm_up(responses[:, None] / noise, mismatch[None] / noise)
        return best[:early], best[early:]


def _from_rest(b: Floats, f: Floats, signal: Floats, level: float) -> Floats:
    return filtered(b, f, signal - level) + float(level * b.sum() / f.sum())
