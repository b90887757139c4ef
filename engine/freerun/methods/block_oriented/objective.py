"""What least squares and the likelihood share: how a candidate is scored and refined."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.block_oriented.candidate import Candidate, Scored
from freerun.methods.block_oriented.record import Record
from freerun.numerics.least_squares import Factors
from freerun.numerics.optimiser import minimise

ROUGH, FINAL = 0.5, 1e-3  # tolerances, in residual variances
_WILD = 10
_CLOSE, _PAIR_COST = 0.2, 0.005
_ALL_BUT_CURVE = ("b_in", "f_in", "knots", "b_out", "f_out")


@dataclass(frozen=True)
class Objective(ABC):
    record: Record
    progress: Progress

    @abstractmethod
    def linearise(self, candidate: Candidate, moves: Floats) -> Factors:
        """The problem for a step along the columns of `moves`."""

    @abstractmethod
    def covariance(self, candidate: Candidate) -> Floats:
        """Of the parameter vector; NaN where the data do not determine it."""

    @abstractmethod
    def emphasis(self, candidate: Candidate) -> Floats:
        """A polynomial whose gain tells how much each frequency of the output counts."""

    def values(self, candidate: Candidate) -> Floats:
        """Values that the nonlinearity's input takes, with the lowest and the highest."""
        return candidate.inner(self.record)

    def freedom(self, candidate: Candidate) -> Floats:
        return candidate.freedom(self.record)

    def feasible(self, candidate: Candidate, vector: Floats) -> Floats:
        return candidate.feasible(vector)

    def on(self, record: Record) -> Self:
        return replace(self, record=record)

    def promise(self, candidate: Candidate, curve_only: bool = False) -> Scored:
        """The loss that one full step is expected to reach. For the curve alone that is exact."""
        moves = (
            candidate.freedom(self.record, _ALL_BUT_CURVE)
            if curve_only
            else self.freedom(candidate)
        )
        factors = self.linearise(candidate, moves)
        loss = max(factors.loss - factors.reducible, 0.0)
        if curve_only:  # all splits have the same roots, and are ranked by their loss
            fitted = candidate.at(candidate.vector + moves @ factors.solution())
            return Scored(fitted, loss, self.record.rows, moves.shape[1])
        return self._scored(candidate, loss, moves.shape[1])

    def refine(self, start: Candidate, iterations: int, tolerance: float = ROUGH) -> Scored:
        """All free parameters together."""
        counts = []
        # A knot with hardly any data near it could otherwise fly off.
        widest = np.inf if start.curve.shape == "polynomial" else _WILD * np.ptp(start.curve.c)

        def linearise(vector: Floats) -> Factors:
            candidate = start.at(vector)
            moves = self.freedom(candidate)
            counts.append(moves.shape[1])
            if np.ptp(candidate.curve.c) > widest:
                return Factors.infeasible(self.record.rows, len(vector))
            factors = self.linearise(candidate, moves)
            return replace(factors, directions=moves @ factors.directions)

        # On a long record of a real rig, thousands of standard errors are still no change.
        found = minimise(
            linearise,
            start.vector,
            feasible=lambda vector: self.feasible(start, vector),
            on_iteration=lambda _: self.progress.check(),
            tolerance=tolerance * max(1, self.record.rows / 2000),
            max_iterations=iterations,
        )
        return self._scored(start.at(found.parameters), found.loss, counts[0], found.converged)

    def _scored(
        self, candidate: Candidate, loss: float, parameters: int, converged: bool = True
    ) -> Scored:
        blocks = (candidate.first, candidate.second)
        # A pole brings a free state for each piece. With a zero beside it, that is its only use.
        penalty = self.record.penalty(candidate.first.poles)
        penalty += 2 * sum(len(block.f) for block in blocks) * (len(self.record.pieces) - 1)
        penalty += _PAIR_COST * self.record.rows * sum(b.close_pairs(_CLOSE) for b in blocks)
        return Scored(candidate, loss, self.record.rows, parameters, converged, penalty)
