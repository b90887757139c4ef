"""Least squares on the expected output under process noise, which any noise model leaves valid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import Candidate
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.least_squares import Rows, factorise
from freerun.numerics.piecewise import Piecewise
from freerun.numerics.regressors import Regressors, lagged, span

_BENDS = 80


@dataclass(frozen=True)
class BlurredSquares(Squares):
    """The nonlinearity is blurred by the noise of `anchor`, whose knots and noise are held.

    Blurring hides fine detail, so a spring of this `stiffness` ties the bends to the anchor's.
    """

    anchor: Candidate
    stiffness: float = 0.0
    noise_covariance: Floats | float = 0.0  # of the anchor's noise parameters

    def basis(self, candidate: Candidate) -> Piecewise:
        return self._blurred

    def freedom(self, candidate: Candidate) -> Floats:
        return candidate.freedom(self.record, held=("knots", "noise"))

    def parts(self, candidate: Candidate, moves: Floats) -> list[Rows]:
        parts = super().parts(candidate, moves)
        if self.stiffness:
            pull = np.column_stack([moves, self.anchor.vector - candidate.vector])
            rows = np.ascontiguousarray((self.stiffness * self._bends @ pull).T)
            columns = lagged(*((row, [0]) for row in range(len(rows))))
            parts.append(Regressors(rows, columns, span(0, rows.shape[1])))
        return parts

    def covariance(self, candidate: Candidate) -> Floats:
        covariance, noise = super().covariance(candidate), candidate.places["noise"]
        covariance[noise, noise] = self.noise_covariance
        return covariance

    def uneven_chance(self, candidate: Candidate) -> float:
        """What a refit gains by chance, given each error's own size, if they are uncorrelated."""
        parts = self.parts(candidate, self.freedom(candidate))
        factors = factorise(parts, progress=self.progress)
        whitener = factors.directions / factors.singular
        blocks = (block for part in parts for block in part.blocks())
        return float(
            sum(np.sum((block[:, :-1] @ whitener * block[:, -1:]) ** 2) for block in blocks)
        )

    def tied_by_evidence(self) -> Self:
        """With the stiffness under which the anchor's errors are the most likely."""
        moves = self.freedom(self.anchor)
        factors = replace(self, stiffness=0.0).linearise(self.anchor, moves)
        bending = self._bends @ moves @ (factors.directions / factors.singular)
        _, sizes, ways = np.linalg.svd(bending, full_matrices=False)
        bent = sizes > 1e-12 * sizes[0]
        if not bent.any():
            return self
        variance = (factors.loss - factors.reducible) / factors.rows
        seen = (ways[bent] @ factors.projections) ** 2 / variance
        stiffnesses = np.geomspace(1e-2 / sizes[0], 1e2 / sizes[bent][-1], 200)
        spreads = 1 + (stiffnesses[:, None] * sizes[bent]) ** -2
        best = (np.log(spreads) + seen / spreads).sum(axis=1).argmin()
        return replace(self, stiffness=float(stiffnesses[best]))

    @cached_property
    def _blurred(self) -> Piecewise:
        return self.anchor.curve.basis.blurred(float(np.exp(self.anchor.noise[0])))

    @cached_property
    def _bends(self) -> Floats:
        """From the parameter vector to the changes of the curve's slope along an even grid."""
        curve, bends = self.anchor.curve, np.zeros((_BENDS, len(self.anchor.vector)))
        grid = np.linspace(curve.knots[0], curve.knots[-1], _BENDS + 1)
        bends[:, self.anchor.places["c"]] = np.diff(curve.basis.slope(grid)).T
        return bends
