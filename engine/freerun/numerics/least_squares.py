"""Linear least squares: by the Gram matrix where its condition allows, by QR otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask, Progress
from freerun.numerics.regressors import Regressors

_GRAM_CONDITION = 1e11  # leaves four digits in the worst direction, which iteration refines
RANK_TOLERANCE = 1e-12


@dataclass(slots=True)
class Factors:
    """The problem min |target - X step|^2 in the singular basis of X, with unit columns."""

    loss: float  # |target|^2
    rows: int
    singular: Floats  # falling
    directions: Floats  # (columns, directions): the step for a unit move along each
    projections: Floats  # of the target on each left singular vector

    def solution(self) -> Floats:
        return self.directions @ (self.projections / self.singular)

    @property
    def reducible(self) -> float:
        """The part of the loss that `solution` removes."""
        return float(self.projections @ self.projections)


def factorise(
    parts: Sequence[Regressors], free: Mask | None = None, progress: Progress | None = None
) -> Factors:
    """Factor the stacked parts. Columns that are not `free` get no step."""
    gram = parts[0].gram()
    for part in parts[1:]:
        gram += part.gram()
    rows, count = sum(map(len, parts)), len(gram) - 1
    energy = gram.diagonal()[:-1]
    used = np.flatnonzero(energy > 1e-200 if free is None else free & (energy > 1e-200))
    if not np.isfinite(gram).all():
        return Factors(np.inf, rows, np.zeros(0), np.zeros((count, 0)), np.zeros(0))
    loss = max(float(gram[-1, -1]), 0.0)
    scale = energy[used] ** -0.5
    squares, vectors = np.linalg.eigh(gram[used][:, used] * scale * scale[:, None])
    if not len(used) or squares[0] * _GRAM_CONDITION > squares[-1]:
        singular, vectors = np.sqrt(squares[::-1]), vectors[:, ::-1]
        projections = (gram[used, -1] * scale) @ vectors / singular
    else:
        triangle = _triangle(parts, np.append(used, count), progress)
        left, singular, right = np.linalg.svd(triangle[:, :-1] * scale, full_matrices=False)
        rank = np.count_nonzero(singular > RANK_TOLERANCE * singular[0])
        singular, vectors = singular[:rank], right[:rank].T
        projections = triangle[:, -1] @ left[:, :rank]
    directions = np.zeros((count, len(singular)))
    directions[used] = vectors * scale[:, None]
    return Factors(loss, rows, singular, directions, projections)


def _triangle(
    parts: Sequence[Regressors], columns: np.typing.NDArray[np.int64], progress: Progress | None
) -> Floats:
    from scipy.linalg import qr  # unlike numpy's, it releases the GIL

    triangle = np.zeros((0, len(columns)))
    for part in parts:
        for block in part.blocks():
            if progress:
                progress.check()
            stacked = np.concatenate([triangle.T, block.T[columns]], axis=1).T
            triangle = qr(stacked, mode="raw", overwrite_a=True, check_finite=False)[1]
    return triangle


def floored_cholesky(gram: Floats) -> Floats:
    """The lower factor, defined for noise-free data and poor inputs too. For starts and tests."""
    floored = gram.copy()
    floored.flat[:: len(gram) + 1] += 1e-11 * gram.diagonal() + 1e-30
    return np.asarray(np.linalg.cholesky(floored), float)
