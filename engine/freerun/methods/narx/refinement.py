"""Weights that minimise the error of the free run, rather than that of one step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.narx.candidate import Candidate
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.monomials import run_free, sensitivities
from freerun.numerics.optimiser import Optimum, minimise

_PIECE = 1024
_MOST_STATES = 120  # with more in all, the runs start from the measured outputs


class Simulation:
    """The parameters are the weights, then each run's first outputs."""

    def __init__(self, candidate: Candidate, fold: int, progress: Progress) -> None:
        record = candidate.record
        self.candidate, self.record, self.progress = candidate, record, progress
        self.past = past = candidate.order
        self.states = past * len(record.y)
        self.states *= self.states * len(record.segments) <= _MOST_STATES
        starts = [record.y[:, a - past : a].T.ravel()[: self.states] for a, _ in record.segments]
        self.start = np.concatenate([candidate.weights[fold], *starts])
        self.counted = ~np.isnan(record.y)
        if fold >= 0:
            self.counted[:, record.folds[fold]] = False
        self.scales = np.ones(len(record.y))
        if len(record.y) > 1 and (runs := self.runs(self.start)):
            errors = np.hstack([run.errors for run in runs])
            self.scales = 1 / np.sqrt(np.mean(errors**2, axis=1) + 1e-12)

    def runs(self, parameters: Floats) -> list["Run"]:
        """None at all if one diverges."""
        record, size, past = self.record, self.candidate.size, self.past
        lead, weights, found = max(record.reach, record.memory), parameters[:size].copy(), []
        for number, (start, stop) in enumerate(record.segments):
            signals = record.signals[:, start - lead : stop].copy()
            y, place = signals[record.inputs :, lead - past :], size + number * self.states
            if self.states:
                y[:, :past] = parameters[place : place + self.states].reshape(past, -1).T
            arrays = *self.candidate.monomials, weights, self.candidate.bounds, signals
            if run_free(*arrays, lead, signals.shape[1]) < signals.shape[1]:
                return []
            rows = slice(start - past, stop)
            errors = record.y[:, rows].clip(*record.scaled_limits[:, :, None]) - y
            counted = self.counted[:, rows].copy()
            counted[:, :past] = bool(self.states)
            # A clipped sample says only that the output was at its limit or beyond.
            counted &= (record.clipped[:, rows] * errors > 0) | (record.clipped[:, rows] == 0)
            gains = counted * self.scales[:, None]
            errors = np.where(counted, errors, 0) * gains
            found.append(Run(self, weights, signals, lead, place, gains, errors))
        return found

    def linearise(self, parameters: Floats) -> Factors:
        runs = self.runs(parameters)
        if not runs:
            return Factors.infeasible(1, len(parameters))
        with np.errstate(all="ignore"):
            return factorise(runs, progress=self.progress)

    def solve(self, tolerance: float, max_iterations: int) -> Optimum:
        return minimise(
            self.linearise,
            self.start,
            feasible=lambda parameters: parameters,
            on_iteration=lambda _: self.progress.check(),
            tolerance=tolerance,
            max_iterations=max_iterations,
        )


@dataclass(frozen=True)
class Run:
    """One run's derivatives and errors, as `least_squares.Rows`. The rows take outputs in turn."""

    problem: Simulation
    weights: Floats
    signals: Floats
    start: int
    place: int  # of its state among the parameters
    gains: Floats  # (outputs, rows); zero where a row does not count
    errors: Floats

    def __len__(self) -> int:
        return int(np.count_nonzero(self.gains))

    @property
    def _columns(self) -> list[int]:
        states = range(self.place, self.place + self.problem.states)
        return [*range(len(self.weights)), *states, len(self.problem.start)]

    def gram(self) -> Floats:
        gram = np.zeros((len(self.problem.start) + 1,) * 2)
        gram[np.ix_(self._columns, self._columns)] = sum(b.T @ b for b in self._own_blocks())
        return gram

    def blocks(self) -> Iterator[Floats]:
        for own in self._own_blocks():
            block = np.zeros((len(own), len(self.problem.start) + 1))
            block[:, self._columns] = own
            yield block

    def _own_blocks(self) -> Iterator[Floats]:
        problem, size, outputs = self.problem, len(self.weights), len(self.gains)
        past, width = problem.past, len(self._columns)
        arrays = *problem.candidate.monomials, self.weights, problem.candidate.bounds, self.signals
        carried = np.eye(past * outputs, width, size)[:, :width] * bool(problem.states)
        carried = carried.reshape(past, outputs, width)
        for first in range(0, self.gains.shape[1] - past, _PIECE):
            rows = slice(first, first + past + _PIECE)
            slopes = np.zeros((self.gains[:, rows].shape[1], outputs, width))
            slopes[:past] = carried
            sensitivities(*arrays, self.start + first, past, slopes)
            carried = slopes[len(slopes) - past :].copy()
            # Decayed states would go on as subnormal numbers, which are slow.
            carried[np.abs(carried) < 1e-30] = 0
            slopes *= self.gains[:, rows].T[:, :, None]
            slopes[:, :, -1] = self.errors[:, rows].T
            yield slopes[past if first else 0 :].reshape(-1, width)


def refined_on_folds(candidate: Candidate, progress: Progress) -> Candidate:
    """Roughly, which is enough to judge it."""
    weights = candidate.weights.copy()
    tolerance = max(0.5, len(candidate.record.rows) / 2000)
    for fold in candidate.folds:
        found = Simulation(candidate, fold, progress).solve(tolerance, max_iterations=20)
        weights[fold] = found.parameters[: candidate.size]
    return replace(candidate, weights=weights, refined=True)
