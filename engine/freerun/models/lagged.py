"""Models in which each output is a static map of past outputs and inputs, whatever that map is."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Floats, FreerunError, Integers
from freerun.models.base import Model
from freerun.models.lagged_start import fit_state
from freerun.models.nonlinear import excess, input_level, linear_about
from freerun.models.polynomial import PolynomialModel
from freerun.numerics.regressors import runs_of

DIVERGED = 1e4  # times an output's range
_SETTLING = 100  # samples run towards a steady state, to find the branch that the plant would take
_NUDGE = 1e-5  # of a signal's range


class LaggedModel(Model):
    """y(t) - origin = map(regressors - origin), within limits. Signals count inputs, then outputs.

    An ensemble has several maps. Each runs free on its own, and the output is their median.
    """

    regressors: tuple[tuple[int, int], ...]  # the (signal, lag) of each of the map's variables
    origin: Array  # for each signal
    covered: Array  # (2, signals): the lowest and highest values in the estimation data
    limits: Array  # (2, outputs); infinite where there is none
    limits_fed_back: bool  # the plant itself saturates, and not only its sensor
    noise_variance: Array  # of each output's one-step error

    @property
    def members(self) -> int:
        return 1

    @abstractmethod
    def static_map(self, variables: Floats, member: int = 0) -> Floats:
        """From (regressors, rows) to (outputs, rows), both measured from the origin."""

    @abstractmethod
    def _advance(self, member: int, signals: Floats, start: int, stop: int) -> int:
        """Run free in place, keeping to `bounds`. Returns `stop`, or the row of divergence."""

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """The free run. From the row at which it diverges, if it does, it is infinite."""
        u, runs = self.checked_inputs(u), []
        for member in range(self.members):
            signals = self.signals(member, u, initial_outputs, rest_at)
            runs.append(signals[len(self.inputs) :, -len(u) :])
        return self._measured(runs)

    def signals(
        self, member: int, u: Floats, initial_outputs: ArrayLike | None, rest_at: ArrayLike | None
    ) -> Floats:
        """One member's free run as (signals, rows) from the origin, with any rows put before."""
        signals, start = self._started(member, u, initial_outputs, rest_at)
        self._run(member, signals, start, signals.shape[1])
        return signals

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
        u = self.checked_inputs(u)
        y = self.checked_outputs(y, len(u))
        if len(y) != len(u) or horizon < 1:
            raise FreerunError("A prediction needs as many outputs as inputs, and a horizon ≥ 1.")
        runs = []
        for member in range(self.members):
            signals, start = self._started(member, u, y[:warm_up] if warm_up else None, rest_at)
            self._fill(member, signals, start, self._trusted(y))
            runs.append(self._ahead(member, signals, start, min(horizon, len(u)))[:, -len(u) :])
        return self._measured(runs)

    def steady_state(self, u_levels: ArrayLike) -> Floats:
        """The outputs at rest, as (levels, outputs); NaN where no steady state is found."""
        levels = np.asarray(u_levels, float)
        levels = levels.reshape(1, -1) if levels.ndim < 2 and len(self.inputs) != 1 else levels
        levels = self.checked_inputs(np.atleast_1d(levels))
        rests = [[self._rest(m, level) for level in levels] for m in range(self.members)]
        y = self._measured([np.transpose(rest) for rest in rests])
        return np.where(np.isfinite(y), y, np.nan)

    def linearise(self, u_level: ArrayLike) -> PolynomialModel:
        """About the steady state; of an ensemble, the member nearest to its median there."""
        u, inputs = input_level(self, u_level), len(self.inputs)
        y = self.steady_state(u[None])[0]
        if not np.isfinite(y).all():
            raise FreerunError("The model has no steady state at this input level. Choose another.")
        if ((y <= self.limits[0]) | (y >= self.limits[1])).any():
            raise FreerunError(
                "At this input level an output rests at its limit, where small moves have no "
                "effect. Choose another level."
            )
        rests = np.array([self._rest(m, u) for m in range(self.members)])
        apart = np.abs(rests + self.origin[inputs:] - y) / self._ranges[inputs:]
        member = int(apart.sum(axis=1).argmin())
        signal, lag = self._columns.T
        point, steps = np.append(u - self.origin[:inputs], rests[member]), _NUDGE * self._ranges
        up, down = (
            self.static_map(point[signal, None] + np.diag(side * steps[signal]), member)
            for side in (1, -1)
        )
        slopes = np.zeros((len(y), len(point), self._reach + 1))
        slopes[:, signal, lag] = (up - down) / (2 * steps[signal])
        a = 0 - slopes[:, inputs:, : self._memory + 1]
        a[:, :, 0] = np.eye(len(y))
        b = slopes[:, :inputs, : lag[signal < inputs].max(initial=0) + 1]
        return linear_about(self, u, y, a=a, b=b, noise_variance=self.noise_variance)

    def extrapolation(self, u: Floats, run: Floats) -> Floats:
        bent = self._nonlinear_signals
        return excess(np.hstack([u, run])[:, bent], self.covered[:, bent])

    @property
    def _nonlinear_signals(self) -> Integers:
        return np.unique(self._columns[:, 0])

    @cached_property
    def _columns(self) -> Integers:
        return np.array(self.regressors, np.int64).reshape(-1, 2)

    @property
    def _reach(self) -> int:
        return int(self._columns[:, 1].max(initial=0))

    @property
    def _memory(self) -> int:
        """The longest lag of an output."""
        return int(self._columns[self._columns[:, 0] >= len(self.inputs), 1].max(initial=0))

    @property
    def _ranges(self) -> Floats:
        ranges = self.covered[1] - self.covered[0]
        return np.where(ranges > 0, ranges, 1.0)

    @cached_property
    def bounds(self) -> Floats:
        """From the origin: each output's floor and ceiling inside the loop, and its divergence."""
        outputs = slice(len(self.inputs), None)
        origin, inner = self.origin[outputs], np.full(self.limits.shape, [[-np.inf], [np.inf]])
        far = DIVERGED * self._ranges[outputs] + np.abs(self.covered[0, outputs] - origin)
        inner = self.limits - origin if self.limits_fed_back else inner
        return np.array([*inner, far])

    def _run(self, member: int, signals: Floats, start: int, stop: int) -> None:
        signals[len(self.inputs) :, self._advance(member, signals, start, stop) : stop] = np.inf

    def _measured(self, runs: list[Floats]) -> Floats:
        """The members' (outputs, rows) as one signal in physical units."""
        with np.errstate(invalid="ignore"):
            run = runs[0] if len(runs) == 1 else np.median(runs, axis=0)
        y: Floats = (run + self.origin[len(self.inputs) :, None]).T
        if np.isfinite(self.limits).any():
            y = np.where(np.isfinite(y), y.clip(*self.limits), y)
        return y

    def _trusted(self, y: Floats) -> Floats:
        """As (outputs, rows) from the origin, without what a saturated sensor reads."""
        known = np.isfinite(y)
        if not self.limits_fed_back:
            known &= (self.limits[0] < y) & (y < self.limits[1])
        return np.where(known, y - self.origin[len(self.inputs) :], np.nan).T

    def _started(
        self, member: int, u: Floats, initial_outputs: ArrayLike | None, rest_at: ArrayLike | None
    ) -> tuple[Floats, int]:
        """The signals, with as many rows put before them as the lags need, and the row to run."""
        inputs, start = len(self.inputs), self._reach
        y = np.empty((0, len(self.outputs)))
        if initial_outputs is not None:
            y = self.checked_outputs(initial_outputs, len(u))
        added = max(start - len(y), 0)
        signals = np.empty((len(self.origin), added + len(u)))
        np.subtract(u.T, self.origin[:inputs, None], out=signals[:inputs, added:])
        level, rest = self.input_offset, self.output_offset - self.origin[inputs:]
        if len(y):
            level = u[0]
        elif rest_at is not None:
            level = input_level(self, rest_at)
            if not np.isfinite(rest := self._rest(member, level)).all():
                raise FreerunError(
                    "The model has no steady state at rest_at. Give initial_outputs."
                )
        signals[:inputs, :added] = (level - self.origin[:inputs])[:, None]
        signals[inputs:, :start] = rest[:, None]
        for row, output in zip(signals[inputs:], (y - self.origin[inputs:]).T, strict=True):
            if len(known := np.flatnonzero(np.isfinite(output))):
                row[:start] = np.interp(np.arange(start) - added, known, output[known])
        if len(y) > start and self._memory:
            fit_state(
                lambda trial: self._advance(member, trial, start, trial.shape[1]) == trial.shape[1],
                signals,
                self._trusted(y),
                slice(start - self._memory, start),
                self._ranges[inputs:],
            )
        return signals, start

    def _fill(self, member: int, signals: Floats, start: int, y: Floats) -> None:
        """Put the measured outputs in from `start`, and run free through their gaps."""
        outputs = signals[len(self.inputs) :]
        y = y[:, y.shape[1] - (signals.shape[1] - start) :]
        outputs[:, start:] = y
        for first, stop in runs_of(np.isnan(y.sum(axis=0))):
            self._run(member, signals, start + first, start + stop)
            gap = y[:, first:stop]
            np.copyto(outputs[:, start + first : start + stop], gap, where=~np.isnan(gap))

    def _ahead(self, member: int, signals: Floats, start: int, horizon: int) -> Floats:
        """All rows at once: a k-step prediction takes y(t - lag) from the one of k - lag steps."""
        inputs, stop = len(self.inputs), signals.shape[1]
        stages = [signals[inputs:]] * max(self._memory, 1)  # newest first
        for _ in range(horizon if self._memory else 1):
            variables = np.empty((len(self.regressors), stop - start))
            for row, (s, lag) in zip(variables, self.regressors, strict=True):
                source = signals[s] if s < inputs else stages[lag - 1][s - inputs]
                row[:] = source[start - lag : stop - lag]
            with np.errstate(all="ignore"):
                new = self.static_map(variables, member).clip(*self.bounds[:2, :, None])
            new[~(np.abs(new) < self.bounds[2, :, None])] = np.inf
            stages = [np.hstack([signals[inputs:, :start], new]), *stages[:-1]]
        return stages[0]

    def _rest(self, member: int, u: Floats) -> Floats:
        """One member's steady state from the origin; infinite if there is none."""
        from scipy.optimize import root

        inputs, ranges = len(self.inputs), self._ranges[len(self.inputs) :]
        point = np.append(u, self.covered[:, inputs:].mean(axis=0)) - self.origin
        signals = np.repeat(point[:, None], self._reach + _SETTLING, axis=1)
        self._run(member, signals, self._reach, signals.shape[1])

        def drift(move: Floats, guess: Floats) -> Floats:
            point[inputs:] = guess + move * ranges
            after = self.static_map(point[self._columns[:, :1]], member)[:, 0]
            return np.asarray((after.clip(*self.bounds[:2]) - point[inputs:]) / ranges)

        for guess in (signals[inputs:, -1], point[inputs:].copy()):
            if np.isfinite(guess).all():
                with np.errstate(all="ignore"):
                    found = root(drift, np.zeros(len(ranges)), args=(guess,), tol=1e-12)
                rest: Floats = guess + found.x * ranges
                if np.abs(found.fun).max() < 1e-9 and (np.abs(rest) < self.bounds[2]).all():
                    return rest
        return np.full(len(ranges), np.inf)
