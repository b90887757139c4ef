"""A state-space estimate with what is needed to improve it and to weigh it against another."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.dynamic.search import polish
from freerun.methods.state_space.layout import Blocks
from freerun.methods.state_space.problem import Problem
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.least_squares import factorise
from freerun.numerics.states import mirrored, radius

_EXACT = 1e-18  # a mean square this small, of signals scaled to one, is no error at all
_WEIGHT_RANGE = 1e4
_EACH_START = 3  # the deviance that each value of an experiment's initial state must gain


@dataclass(frozen=True)
class Candidate:
    problem: Problem
    theta: Floats
    converged: bool = True
    is_refined: bool = False

    @property
    def model(self) -> Blocks:
        return self.problem.blocks(self.theta)

    @cached_property
    def _errors(self) -> list[list[Floats]]:
        return self.problem.errors_by_output(self.theta)

    @cached_property
    def mean_squares(self) -> Floats:
        with np.errstate(all="ignore"):
            sums = np.array([sum(piece @ piece for piece in pieces) for pieces in self._errors])
        squares = sums / np.maximum(self.problem.observed, 1) / self.problem.weights**2
        return np.where(np.isfinite(squares), squares, 1e300)

    @property
    def deviance(self) -> float:
        return float(self.problem.observed @ np.log(self.mean_squares + _EXACT))

    def with_drive(self) -> "Candidate":
        """B, D and the constants by linear least squares."""
        step = replace(self.problem, moving="drive").linearise(self.theta).solution()
        return replace(self, theta=self.theta + step)

    @property
    def is_stable(self) -> bool:
        return radius(self.model.a) <= 1

    @property
    def settles(self) -> bool:
        """Within the longest record."""
        return bool(radius(self.model.a) < np.exp(-1 / max(map(len, self.problem.records))))

    def made_stable(self) -> "Candidate":
        model = self.model.copy()
        model.a[:] = mirrored(model.a)
        while radius(model.predictor) >= 1:
            model.k[:] /= 2
        return Candidate(replace(self.problem, keeps_stable=True), model.theta).with_drive()

    def refined(
        self, max_iterations: int, progress: Progress, tolerance: float, rounds: int = 4
    ) -> "Candidate":
        """To the greatest likelihood: each output is weighted by the size of its own errors."""
        found = self
        for turn in range(rounds):
            spread = np.sqrt(found.mean_squares + _EXACT)
            weights = np.maximum(spread.min() / spread, 1 / _WEIGHT_RANGE)
            if turn and np.allclose(weights, found.problem.weights, rtol=0.03, atol=0):
                break
            problem = replace(found.problem, weights=weights)
            optimum = polish(problem, found.theta, max_iterations, progress, tolerance)
            found = Candidate(problem, optimum.parameters, optimum.converged, is_refined=True)
            if len(weights) == 1:
                break
        return found

    @cached_property
    def uncertainty(self) -> tuple[Floats | None, float]:
        """Theta's covariance, if all is determined, and how far the errors' colour and their
        correlation between outputs inflate it on average."""
        problem, free = self.problem, self.problem.free(self.theta)
        runs = problem.runs(self.theta, free)
        factors = factorise(runs, progress=problem.progress)
        if not len(factors.singular):
            return None, 1.0
        spreads = np.sqrt(self.mean_squares * problem.rows / problem.spare_rows) * problem.weights
        variances = self._correlation() * np.outer(spreads, spreads)
        spread = covariance(runs, factors, self._colours, variances, problem.progress)
        inverse = np.linalg.pinv(factors.directions / factors.singular)
        inflation = np.trace(inverse @ spread @ inverse.T) / len(inverse)
        whole = np.zeros((len(free), len(free)))
        whole[np.ix_(free, free)] = spread
        determined = len(factors.singular) == free.sum()
        return whole if determined else None, inflation / (np.mean(spreads**2) + 1e-300)

    @property
    def inflation(self) -> float:
        return self.uncertainty[1]

    @cached_property
    def _colours(self) -> list[tuple[Floats, float]]:
        return [autoregression(pieces) for pieces in self._errors]

    def _whitened(self, colours: list[tuple[Floats, float]], first: int) -> list[Floats]:
        """Each output's errors, unweighted, less what these AR models foresee of them."""
        return [
            np.concatenate([filtered(np.append(1.0, tail), ONE, x)[first:] for x in pieces])
            / weight
            for pieces, (tail, _), weight in zip(
                self._errors, colours, self.problem.weights, strict=True
            )
        ]

    def _correlation(self) -> Floats:
        """Between the outputs' whitened errors; taken as none where they are not seen together."""
        outputs = len(self._colours)
        if outputs == 1 or any(r.observed.min() < len(r) for r in self.problem.records):
            return np.eye(outputs)
        whitened = self._whitened(self._colours, max(len(tail) for tail, _ in self._colours))
        units = np.array([x / (np.linalg.norm(x) + 1e-300) for x in whitened])
        correlation: Floats = units @ units.T
        np.fill_diagonal(correlation, 1.0)
        return correlation

    def beats(self, other: "Candidate", extra: float | None = None) -> bool:
        """By Schwarz's criterion, at a price that is raised for coloured errors.

        A free run must win on whitened errors too: either test alone lets spare states fit noise
        or model error. `extra` is how many more parameters this one counts as having.
        """
        samples = self.problem.observed.max()
        if extra is None and self.problem.size < other.problem.size:
            return not other.beats(self)
        extra = self.problem.size - other.problem.size if extra is None else extra
        gained = other.deviance - self.deviance
        if not extra or gained <= extra * np.log(samples):
            return bool(gained > extra * np.log(samples))
        runs_free = self.is_refined and not self.problem.predicts
        if runs_free and self._whitened_gain(other) <= extra * np.log(samples):
            return False
        # Spare states settle where the noise is strongest, so it is their own share that counts.
        added = self.inflation * self.problem.size - other.inflation * other.problem.size
        inflation = max(self.inflation, added / extra, 1.0)
        starts = _EACH_START * (self.problem.states - other.problem.states)
        return bool(gained > inflation * (extra * np.log(max(samples / inflation, 30)) + starts))

    def _whitened_gain(self, other: "Candidate") -> float:
        """Each gets the better of both whiteners: that of a model error spoils white noise."""
        first = max(len(tail) for tail, _ in self._colours + other._colours)

        def deviances(found: Candidate, colours: list[tuple[Floats, float]]) -> Floats:
            whitened = found._whitened(colours, first)
            return np.array([len(x) * np.log(x @ x + _EXACT * len(x) + 1e-300) for x in whitened])

        ours, theirs = (
            np.minimum(deviances(each, self._colours), deviances(each, other._colours)).sum()
            for each in (self, other)
        )
        return float(theirs - ours)
