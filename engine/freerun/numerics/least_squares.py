"""Linear least squares: by the Gram matrix where its condition allows, by QR otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from freerun.core import Floats, Mask, Progress

_GRAM_CONDITION = 1e11  # leaves four digits in the worst direction, which iteration refines
RANK_TOLERANCE = 1e-12


class Rows(Protocol):
    """A matrix that is never built whole. Its last column is the target."""

    def __len__(self) -> int: ...

    def gram(self) -> Floats: ...

    def blocks(self) -> Iterator[Floats]: ...


@dataclass(slots=True)
class Factors:
    """The problem min |target - X step|^2 in the singular basis of X, with unit columns."""

    loss: float  # |target|^2
    rows: int
    singular: Floats  # falling
    directions: Floats  # (columns, directions): the step for a unit move along each
    projections: Floats  # of the target on each left singular vector

    @classmethod
    def infeasible(cls, rows: int, columns: int) -> "Factors":
        return cls(np.inf, rows, np.zeros(0), np.zeros((columns, 0)), np.zeros(0))

    def solution(self) -> Floats:
        return self.directions @ (self.projections / self.singular)

    @property
    def reducible(self) -> float:
        """The part of the loss that `solution` removes."""
        return float(self.projections @ self.projections)


def factorise(
    parts: Sequence[Rows],
    free: Mask | None = None,
    progress: Progress | None = None,
    walls: Floats | None = None,
) -> Factors:
    """Factor the stacked parts.

    Columns that are not `free` get no step. `walls` is 1 for a parameter at its upper bound and -1
    at its lower one; such a parameter is held while the loss pushes it outwards.
    """
    gram = parts[0].gram()
    for part in parts[1:]:
        gram += part.gram()
    rows, count = sum(map(len, parts)), len(gram) - 1
    energy = gram.diagonal()[:-1]
    moving = energy > 1e-200 if free is None else free & (energy > 1e-200)
    used = np.flatnonzero(moving if walls is None else moving & ~(walls * gram[-1, :-1] > 0))
    if not np.isfinite(gram).all():
        return Factors.infeasible(rows, count)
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


def square_root(matrix: Rows, progress: Progress | None = None) -> Floats:
    """A small R with |R x| = |matrix x| for every x, and so for every subset of the columns."""
    gram = matrix.gram()
    sizes = np.sqrt(gram.diagonal() + 1e-300)
    squares, vectors = np.linalg.eigh(gram / sizes / sizes[:, None])
    if squares[0] * _GRAM_CONDITION > squares[-1]:
        return np.asarray((vectors * np.sqrt(squares)).T * sizes, float)
    return _triangle([matrix], np.arange(len(gram)), progress)


def _triangle(
    parts: Sequence[Rows], columns: np.typing.NDArray[np.int64], progress: Progress | None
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


def thin_svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """Without the directions that are rounding error."""
    from scipy.linalg import qr  # releases the GIL for the large part of the work

    orthonormal, triangle = qr(tall, mode="economic", check_finite=False)
    left, singular, right = np.linalg.svd(triangle, full_matrices=False)
    rank = np.count_nonzero(singular > RANK_TOLERANCE * singular[0])
    return orthonormal @ left[:, :rank], singular[:rank], right[:rank]
