"""The weighted sum of squared free-run errors of a block-oriented model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import Block, Candidate
from freerun.methods.block_oriented.objective import Objective
from freerun.methods.block_oriented.record import Piece
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.filters import ONE, add_product, divide, filtered, memory
from freerun.numerics.least_squares import Factors, Rows, factorise, thin_svd
from freerun.numerics.piecewise import Piecewise
from freerun.numerics.regressors import Regressors, lagged


@dataclass(frozen=True)
class _Deferred:
    """Rows that are computed when asked for, so that one piece's Jacobian is held at a time."""

    build: Callable[[], Regressors]
    rows: int

    def __len__(self) -> int:
        return self.rows

    def gram(self) -> Floats:
        return self.build().gram()

    def blocks(self) -> Iterator[Floats]:
        return self.build().blocks()


@dataclass(frozen=True)
class Squares(Objective):
    """|D(q) (y - free run)|², with each piece's unknown state projected out."""

    weights: Floats  # the polynomial D

    def linearise(self, candidate: Candidate, moves: Floats) -> Factors:
        with np.errstate(all="ignore"):
            return factorise(self.parts(candidate, moves), progress=self.progress)

    def parts(self, candidate: Candidate, moves: Floats) -> list[Rows]:
        mixing = np.zeros(np.add(moves.shape, 1))
        mixing[:-1, :-1], mixing[-1, -1] = moves, 1
        build = partial(self._regressors, candidate, mixing)
        return [_Deferred(partial(build, p), int(p.scored.sum())) for p in self.record.pieces]

    def errors(self, candidate: Candidate) -> list[Floats]:
        """The weighted errors on each piece's scored rows."""
        only_error = np.eye(len(candidate.vector) + 1)[:, -1:]
        built = (self._regressors(candidate, only_error, piece) for piece in self.record.pieces)
        return [np.concatenate([block[:, 0] for block in part.blocks()]) for part in built]

    def covariance(self, candidate: Candidate) -> Floats:
        """Of the parameter vector, allowing for the colour that the weighted errors still have."""
        moves = self.freedom(candidate)
        factors, spread = self._spread(candidate, moves)
        return moves @ spread @ moves.T * (1 if len(factors.singular) == len(spread) else np.nan)

    def basis(self, candidate: Candidate) -> Piecewise:
        return candidate.curve.basis

    def emphasis(self, candidate: Candidate) -> Floats:
        return self.weights

    def chance_gain(self, candidate: Candidate) -> tuple[float, float]:
        """What a refit would gain, and what it gains on average from the true parameters."""
        factors, spread = self._spread(candidate, self.freedom(candidate))
        to_outputs = factors.singular[:, None] * np.linalg.pinv(factors.directions, rcond=0)
        return factors.reducible, float(np.trace(to_outputs @ spread @ to_outputs.T))

    def _spread(self, candidate: Candidate, moves: Floats) -> tuple[Factors, Floats]:
        parts = self.parts(candidate, moves)
        factors = factorise(parts, progress=self.progress)
        variance = np.array([[factors.loss / max(factors.rows - moves.shape[1], 1)]])
        colour = autoregression(self.errors(candidate))
        return factors, covariance(
            parts[: len(self.record.pieces)], factors, [colour], variance, self.progress
        )

    def _regressors(self, candidate: Candidate, mixing: Floats, piece: Piece) -> Regressors:
        """Only the columns that `mixing` uses are computed."""
        self.progress.check()
        places, second, functions = candidate.places, candidate.second, self.basis(candidate)
        wanted = np.asarray(mixing.any(axis=1))
        wanted[places["noise"]] = False
        for names in (("b_in", "f_in"), ("c",), ("knots",), ("b_out", "f_out")):
            group = slice(places[names[0]].start, places[names[-1]].stop)
            wanted[group] = wanted[group].any()
        x = candidate.first(piece.u)
        where, function = functions.locate(x), functions.combined(candidate.curve.c)
        z, slope = function.at(*where), function.slope.at(*where)
        # Changes of z, each of which passes through the second block and the weights.
        changes: list[Floats] = []
        if wanted[places["b_in"]].any():
            changes += list(candidate.inner_changes(piece, x) * slope)
        if wanted[places["c"]].any():
            values = functions.at(*where)
            changes += list(values)
            if wanted[places["knots"]].any():
                changes += list(-slope * values[1:-1])
        count, weighted = len(changes), np.convolve(second.b, self.weights)
        signals, tail = np.zeros((count + 4, len(x))), second.f[1:].copy()
        for row, change in zip(signals, changes, strict=False):
            add_product(row, 1.0, weighted, 0, change)
            divide(row, tail, 0)
        run = second(z, self.weights)
        groups = [(row, range(1)) for row in range(count)]
        if wanted[places["b_out"]].any():
            signals[count] = Block(self.weights, second.f)(z)
            signals[count + 1] = Block(-ONE, second.f)(run)
            groups += [(count, range(len(second.b))), (count + 1, range(1, len(second.f)))]
        signals[-2] = self.weights.sum()
        signals[-1] = filtered(self.weights, ONE, np.nan_to_num(piece.y) - candidate.level) - run
        wanted[places["level"]] = True
        columns = lagged(*groups, (count + 2, [0]), (count + 3, [0]))
        nuisance = None if piece.rests else self._free_responses(candidate, piece, slope)
        return Regressors(signals, columns, piece.runs, nuisance, mixing[wanted])

    def _free_responses(self, candidate: Candidate, piece: Piece, slope: Floats) -> Floats | None:
        """What is left of each block's unknown state, to first order, as orthonormal rows."""
        first, second, lags = candidate.first, candidate.second, len(self.weights) - 1
        start = int(piece.runs[0, 0]) - lags
        length = sum(memory(block.f[1:].copy(), len(slope), 1e-7) for block in (first, second))
        length = min(length + lags + len(first.f) + len(second.f), len(slope) - start)
        responses = []
        for block, opening in ((first, 0), (second, lags)):
            for pulse in np.eye(len(block.f) - 1, length, opening):
                free = filtered(ONE, block.f, pulse)
                if block is first:
                    free = second(free * slope[start : start + length], self.weights)
                responses.append(free[lags:] * piece.scored[start + lags : start + length])
        if not responses or not np.isfinite(responses).all() or not np.any(responses):
            return None
        return np.ascontiguousarray(thin_svd(np.array(responses).T)[0].T)
