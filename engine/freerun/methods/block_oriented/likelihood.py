"""The likelihood under process noise, in the form of a sum of squares for the one optimiser."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import Candidate, Curve
from freerun.methods.block_oriented.objective import Objective
from freerun.numerics.cell_filter import Lanes, log_likelihoods
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.regressors import Regressors, lagged, span

_NUDGE = 1e-7
_CELLS = 48
_FAR = 1e6  # the outer cells reach this far
_VALUES = 20_000
_MOST_REFLECTION = 4.0  # its tanh is 0.9993
_PROCESS_RANGE = (-8.0, 4.0)  # logarithms


@dataclass(frozen=True)
class Likelihood(Objective):
    """The loss is the sum of squares at which Gaussian errors would be as likely as the data are.

    The outer product of the samples' scores stands for the Hessian (Berndt, Hall, Hall, Hausman).
    """

    weights: Floats  # that whiten the least-squares errors
    least_noise: float  # the lowest standard deviation of e
    knows_noise: bool = False  # e has just that deviation

    def linearise(self, candidate: Candidate, moves: Floats) -> Factors:
        from scipy.linalg import qr

        count, rows = moves.shape[1], self.record.rows
        lanes, total, triangles = _lanes(candidate, moves), 0.0, []
        inner = moves[: candidate.places["f_in"].stop]
        for piece in self.record.pieces:
            self.progress.check()
            x = candidate.first(piece.u)
            changes = candidate.inner_changes(piece, x).T @ np.pad(_NUDGE * inner, ((0, 0), (1, 0)))
            found = log_likelihoods(lanes, x[:, None] + changes, piece.y)[piece.scored]
            if not np.isfinite(found).all():
                return Factors.infeasible(rows, count)
            total += found[:, 0].sum()
            scores = np.column_stack([found[:, 1:] / _NUDGE, np.ones(len(found))])
            triangles.append(qr(scores, mode="raw", check_finite=False)[1])
        deviation = np.exp(min(-total / rows - 0.5 * np.log(2 * np.pi * np.e), 100))
        signals = np.ascontiguousarray(deviation * np.concatenate(triangles).T)
        columns = lagged(*((row, [0]) for row in range(count + 1)))
        part = Regressors(signals, columns, span(0, signals.shape[1]))
        low, high = self._bounds(candidate)
        walls = moves.T @ (1.0 * (candidate.vector >= high) - (candidate.vector <= low))
        return replace(factorise([part], walls=walls), rows=rows)

    def loss(self, candidate: Candidate) -> float:
        return self.linearise(candidate, np.zeros((len(candidate.vector), 0))).loss

    def covariance(self, candidate: Candidate) -> Floats:
        moves = self.freedom(candidate)
        factors = self.linearise(candidate, moves)
        root = moves @ factors.directions / factors.singular
        determined = len(factors.singular) == factors.directions.any(axis=1).sum()
        return np.asarray(root @ root.T * (factors.loss / factors.rows if determined else np.nan))

    def emphasis(self, candidate: Candidate) -> Floats:
        return self.weights

    def values(self, candidate: Candidate) -> Floats:
        x = np.resize(
            np.sort(candidate.inner(self.record.sample)), _VALUES + self.record.sample.rows
        )
        return np.asarray(
            x + np.exp(candidate.noise[0]) * np.random.default_rng(0).normal(size=len(x))
        )

    def freedom(self, candidate: Candidate) -> Floats:
        moves = super().freedom(candidate)
        return moves[:, moves[candidate.places["noise"]][1] == 0] if self.knows_noise else moves

    def feasible(self, candidate: Candidate, vector: Floats) -> Floats:
        return super().feasible(candidate, vector).clip(*self._bounds(candidate))

    def _bounds(self, candidate: Candidate) -> tuple[Floats, Floats]:
        high, place = np.full(len(candidate.vector), np.inf), candidate.places["noise"]
        high[place] = _MOST_REFLECTION
        low, least = -high, np.log(self.least_noise)
        low[place][:2] = _PROCESS_RANGE[0], least
        high[place][:2] = _PROCESS_RANGE[1], least if self.knows_noise else _PROCESS_RANGE[1]
        return low, high


def _lanes(candidate: Candidate, moves: Floats) -> Lanes:
    """The candidate in lane 0, and nudged along each of `moves` in the others."""
    places, curve = candidate.places, candidate.curve
    nudges = np.pad(_NUDGE * moves, ((0, 0), (1, 0)))
    vectors = candidate.vector[:, None] + nudges
    edges, points = _cells(curve)
    values = curve.basis(points)
    changes = np.tensordot(values, nudges[places["c"]], (0, 0))
    if len(curve.free_knots):
        slopes = -curve.function.slope(points) * values[1:-1]
        changes += np.tensordot(slopes, nudges[places["knots"]], (0, 0))
    changes[..., 0] = curve.function(points)
    slope = (changes[:, 1] - changes[:, 0]) / np.diff(points)
    noise = vectors[places["noise"]]
    return Lanes(
        edges=edges,
        lines=np.stack([changes[:, 0] - slope * points[:, :1], slope], axis=1),
        b=vectors[places["b_out"]],
        f=np.pad(vectors[places["f_out"]], ((1, 0), (0, 0)), constant_values=1),
        level=vectors[places["level"]][0],
        reflections=np.tanh(noise[2:]),
        process=np.exp(noise[0]),
        measurement=np.exp(noise[1]),
    )


def _cells(curve: Curve) -> tuple[Floats, Floats]:
    """The cells' edges, and in each the two Gauss points, through which its best line passes."""
    edges = knots = curve.knots
    if curve.shape != "piecewise-linear" and not curve.is_straight:
        places = np.linspace(0, len(knots) - 1, _CELLS + 1)
        inner = np.interp(places, np.arange(len(knots)), knots)
        edges = np.concatenate([knots[:1] - 1, inner, knots[-1:] + 1])
    points = edges[:-1, None] + np.diff(edges)[:, None] * (0.5 + np.array([-1, 1]) / 12**0.5)
    return np.concatenate([[-_FAR], edges[1:-1], [_FAR]]), points
