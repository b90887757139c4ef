"""Subspace identification from one Gram matrix of past and future windows.

MOESP follows Verhaegen, N4SID Van Overschee and De Moor, CVA Larimore, and SSARX Jansson.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from freerun.core import Complexes, Floats, Integers, Progress
from freerun.numerics.least_squares import floored_cholesky
from freerun.numerics.regressors import Regressors, lagged, runs_from, runs_of

Weighting = Literal["cva", "moesp", "n4sid", "ssarx"]
Record = tuple[Floats, Integers]
"""Signals as (channels, samples), the outputs first, and the runs of rows that can be used."""

_CHUNK = 2e8  # multiplications between two looks at the cancel flag
_FLOOR = 1e-12  # a trace of white noise keeps all moments of exact data positive


class Windows:
    """The second moments of all windows of 2 × horizon samples."""

    def __init__(
        self,
        records: Sequence[Record],
        outputs: int,
        horizon: int,
        centred: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """With `centred`, the last signal is a row of ones, and means are taken out."""
        channels = len(records[0][0]) - centred
        self.horizon, self.outputs, self.inputs = horizon, outputs, channels - outputs
        columns = lagged(*((s, range(2 * horizon)) for s in range(channels)))
        if centred:
            columns = np.vstack([columns, [channels, 0]])
        self.gram, self.rows = np.zeros((len(columns), len(columns))), 0
        chunk = max(int(_CHUNK / (channels * len(columns))), 1024)
        for signals, runs in records:
            for first in range(0, signals.shape[1], chunk):
                if progress:
                    progress.check()
                part = runs_from(runs, max(first, 2 * horizon - 1))
                part = np.minimum(part[part[:, 0] < first + chunk], first + chunk)
                regressors = Regressors(signals, columns, part)
                self.gram += regressors.gram()
                self.rows += len(regressors)
        floor = _FLOOR * self.gram.diagonal()
        if centred:
            self.gram -= np.outer(self.gram[-1], self.gram[-1]) / max(self.rows, 1)
        self.gram += np.diag(floor)
        # Each entry is a column of the Gram matrix, as (time, channel), oldest first.
        self.places = np.arange(channels * 2 * horizon).reshape(channels, -1)[:, ::-1].T

    def u(self, start: int, stop: int) -> Integers:
        """The inputs' columns over these times, where time 0 opens the future."""
        return self.places[self.horizon + start : self.horizon + stop, self.outputs :].ravel()

    def y(self, start: int, stop: int) -> Integers:
        return self.places[self.horizon + start : self.horizon + stop, : self.outputs].ravel()

    def past(self, now: int = 0) -> Integers:
        return self.places[now : self.horizon + now].ravel()

    def factor(self, *columns: Integers) -> Floats:
        chosen = np.concatenate(columns)
        return floored_cholesky(self.gram[np.ix_(chosen, chosen)])


def whole_windows(known: np.typing.NDArray[np.bool_], horizon: int) -> Integers:
    """The runs of rows that end a window with nothing missing."""
    runs: Integers = runs_of(known) + np.array([2 * horizon - 1, 0])
    return runs[runs[:, 0] < runs[:, 1]]


@dataclass(frozen=True)
class Dynamics:
    a: Floats
    c: Floats
    state: Floats  # (order, past columns): the state as a function of the past


class Subspace:
    """The directions in which the past foretells the future outputs, strongest first."""

    def __init__(self, windows: Windows, weighting: Weighting, feedthrough: bool = False) -> None:
        self.windows, self.weighting, self.feedthrough = windows, weighting, feedthrough
        horizon = windows.horizon
        future_u, past, future_y = windows.u(0, horizon), windows.past(), windows.y(0, horizon)
        if weighting == "ssarx":
            lower, first = self._without_future_drive(), 0
        else:
            lower, first = windows.factor(future_u, past, future_y), len(future_u)
        known = slice(first, first + len(past))
        self._past_factor, outputs = lower[known, known], lower[known.stop :, first:]
        self._explained = outputs[:, : len(past)]
        weight, weighted = np.eye(len(outputs)), self._explained
        if weighting in ("cva", "ssarx"):
            weight = floored_cholesky(outputs @ outputs.T)
            weighted = np.asarray(np.linalg.solve(weight, weighted), float)
        elif weighting == "n4sid":
            weighted = self._forecast @ lower[known, : known.stop]
        squares, directions = np.linalg.eigh(weighted @ weighted.T)
        self.singular_values = np.sqrt(np.maximum(squares[::-1], 0))
        if weighting in ("moesp", "n4sid"):
            self.singular_values /= np.sqrt(max(windows.rows, 1))
        self._weight, self._directions = weight, directions[:, ::-1]

    @cached_property
    def _forecast(self) -> Floats:
        """The future outputs' coefficients on the past."""
        return np.asarray(np.linalg.solve(self._past_factor.T, self._explained.T).T, float)

    def observability(self, order: int) -> Floats:
        return np.asarray(self._weight @ self._directions[:, :order], float)

    def shift(self, order: int) -> Floats:
        """The transition matrix, from the shift structure of the observability matrix."""
        observability, step = self.observability(order), self.windows.outputs
        return np.asarray(np.linalg.lstsq(observability[:-step], observability[step:])[0], float)

    def dynamics(self, order: int) -> Dynamics:
        """In a basis whose states have unit variance."""
        windows = self.windows
        state = self._directions[:, :order].T @ np.linalg.solve(self._weight, self._forecast)
        past = windows.gram[np.ix_(windows.past(), windows.past())]
        size = np.sqrt(np.abs(((state @ past) * state).sum(axis=1)) / windows.rows) + 1e-30
        state = state / size[:, None]
        if self.weighting != "ssarx":
            a = self.shift(order) * size / size[:, None]
            return Dynamics(a, self.observability(order)[: windows.outputs] * size, state)
        x, u, y, following = self._signals(state)
        c = self._regress(y, [x, u] if self.feedthrough else [x])[0][:, :order]
        innovation = self._innovation(c, x, u, y)
        return Dynamics(self._regress(following, [x, u, innovation])[0][:, :order], c, state)

    def kalman_gain(self, dynamics: Dynamics) -> Floats:
        """From the Riccati equation for the state's residuals, so that A - K C is stable."""
        from scipy.linalg import solve_discrete_are

        a, c = dynamics.a, dynamics.c
        x, u, y, following = self._signals(dynamics.state)
        residuals = np.vstack([following - a @ x, self._innovation(c, x, u, y)])
        drive = self._regress(following - a @ x, [u, residuals[len(a) :]])[0][:, : len(u)]
        residuals[: len(a)] -= drive @ u
        noise = residuals @ self.windows.gram @ residuals.T
        noise = (noise + noise.T) / (2 * np.abs(noise).max() + 1e-300)
        for floor in (1e-9, 1e-4, 1.0):  # exact data leave the equation without a solution
            moments = noise + floor * np.eye(len(noise))
            (q, s), (_, r) = (np.hsplit(rows, [len(a)]) for rows in np.vsplit(moments, [len(a)]))
            try:
                spread = solve_discrete_are(a.T, c.T, q, r, s=s, balanced=False)
            except (np.linalg.LinAlgError, ValueError):
                continue
            return np.linalg.solve(c @ spread @ c.T + r, (a @ spread @ c.T + s).T).T
        return np.zeros(c.T.shape)

    def _without_future_drive(self) -> Floats:
        """The factor of the past and the future outputs, less what a long ARX model says the
        future signals add to them. That is what makes the estimate hold under feedback."""
        windows, horizon = self.windows, self.windows.horizon
        unit, places = np.eye(len(windows.gram)), windows.places
        known = np.append(windows.past(), windows.u(0, int(self.feedthrough)))
        taps = self._regress(unit[windows.y(0, 1)], [unit[known]])[0]
        rows, channels = [unit[windows.past()]], places.shape[1]
        for time in range(horizon):
            row = unit[windows.y(time, time + 1)]
            sources = np.append(windows.past(time), windows.u(time, time + self.feedthrough))
            since_now = slice((horizon - time) * channels, None)
            row[:, sources[since_now]] -= taps[:, since_now]
            rows.append(row)
        mixture = np.vstack(rows)
        return floored_cholesky(mixture @ windows.gram @ mixture.T)

    def _signals(self, state: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The state, input, output and next state, each as a mixture of a window's columns."""
        windows, unit = self.windows, np.eye(len(self.windows.gram))
        now, following = (state @ unit[windows.past(time)] for time in (0, 1))
        return now, unit[windows.u(0, 1)], unit[windows.y(0, 1)], following

    def _innovation(self, c: Floats, x: Floats, u: Floats, y: Floats) -> Floats:
        return self._regress(y - c @ x, [u])[1] if self.feedthrough else y - c @ x

    def _regress(self, target: Floats, regressors: list[Floats]) -> tuple[Floats, Floats]:
        """The coefficients and the residual."""
        known = np.vstack(regressors)
        moments = known @ self.windows.gram
        weights = np.asarray(np.linalg.lstsq(moments @ known.T, moments @ target.T)[0].T, float)
        return weights, target - weights @ known


def subspace_poles(records: Sequence[Record], order: int, horizon: int) -> Complexes:
    """Of a system with one output."""
    shift = Subspace(Windows(records, 1, horizon), "cva").shift(order)
    return np.linalg.eigvals(shift).astype(complex)
