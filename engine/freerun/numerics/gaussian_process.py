"""Gaussian process regression (Rasmussen and Williams), with columns scaled by their widths."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from freerun.core import Floats, Integers, Progress
from freerun.numerics.smoothing import spread_sums, squared_distances

Covariance = Literal["smooth", "matern"]
EXACT_ROWS = 2000  # beyond this many, the process is sparse
_BLOCK = 1 << 19


def correlations(a: Floats, b: Floats, covariance: Covariance) -> Floats:
    return _with_slopes(a, b, covariance)[0]


def _with_slopes(a: Floats, b: Floats, covariance: Covariance) -> tuple[Floats, Floats]:
    """The correlations, and minus twice their derivative in the squared distance."""
    squares = squared_distances(a, b)
    np.minimum(squares, 200.0 if covariance == "smooth" else 3000.0, out=squares)  # no underflow
    if covariance == "smooth":
        squares *= -0.5
        return np.exp(squares, out=squares), squares
    squares *= 3
    distances = np.sqrt(squares, out=squares)
    decay = np.exp(-distances)
    distances += 1
    distances *= decay
    decay *= 3
    return distances, decay


def weighted_sum(queries: Floats, centres: Floats, weights: Floats, kind: Covariance) -> Floats:
    sums = np.zeros(len(queries))
    for rows in _blocks(len(queries), len(centres)):
        sums[rows] = correlations(queries[rows], centres, kind) @ weights
    return sums


def deviance(
    blocks: list[tuple[Floats, Floats]], widths: Floats, noise: float, covariance: Covariance
) -> tuple[float, Floats]:
    """Minus the log likelihood of independent blocks of (rows, targets), and its gradient.

    `noise` is relative to the signal's variance, which is profiled out. The gradient is in the
    logs of the widths and of the noise.
    """
    from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

    count, misfit, volume = sum(len(y) for _, y in blocks), 1e-300, 0.0
    of_misfit, of_volume = np.zeros((2, len(widths) + 1))
    for rows, y in blocks:
        x = rows / widths
        matrix, slopes = _with_slopes(x, x, covariance)
        noisy = matrix.copy().T
        noisy.flat[:: len(y) + 1] += noise
        factor = dpotrf(noisy, lower=True, overwrite_a=True)[0]
        weights = dpotrs(factor, y, lower=True)[0]
        misfit += float(y @ weights)
        volume += float(np.log(factor.diagonal()).sum())
        half_inverse = dpotri(factor, lower=True, overwrite_c=True)[0].T
        of_volume[-1] += noise * half_inverse.trace() / 2
        half_inverse *= slopes
        of_volume[:-1] += spread_sums(half_inverse, x, x)
        pulled = slopes @ np.column_stack([weights, x * weights[:, None]])
        of_misfit[:-1] -= 2 * weights @ (x * (x * pulled[:, :1] - pulled[:, 1:]))
        of_misfit[-1] -= noise * weights @ weights
    return count / 2 * np.log(misfit / count) + volume, count / 2 * of_misfit / misfit + of_volume


def posterior_weights(
    x: Floats, y: Floats, noise: float, covariance: Covariance, most: int, progress: Progress
) -> tuple[Integers, Floats]:
    """The rows that serve as centres, and their weights in the posterior mean.

    With more than `most` rows the mean is that of the subset of regressors: all rows are fitted,
    on centres that a pivoted Cholesky factorisation picks.
    """
    from scipy.linalg import cho_factor, cho_solve, solve_triangular
    from scipy.linalg.lapack import dpstrf

    if len(x) <= most:
        matrix = correlations(x, x, covariance)
        matrix.flat[:: len(x) + 1] += noise
        return np.arange(len(x)), cho_solve(cho_factor(matrix.T, overwrite_a=True), y)
    pool = np.linspace(0, len(x) - 1, min(len(x), max(EXACT_ROWS, 2 * most))).astype(int)
    matrix = correlations(x[pool], x[pool], covariance).T
    factor, pivots, rank, _ = dpstrf(matrix, tol=max(1e-4 * min(noise, 1), 1e-11), lower=True)
    rank = min(rank, most)
    chosen, factor = pool[pivots[:rank] - 1], np.tril(factor[:rank, :rank])
    gram, moments = noise * np.eye(rank), np.zeros(rank)
    for rows in _blocks(len(x), rank // 4):
        progress.check()
        near = correlations(x[rows], x[chosen], covariance).T
        features = solve_triangular(factor, near, lower=True, overwrite_b=True, check_finite=False)
        gram += features @ features.T
        moments += features @ y[rows]
    return chosen, solve_triangular(factor.T, cho_solve(cho_factor(gram), moments))


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    size = max(_BLOCK // max(columns, 1), 1)
    return (slice(start, start + size) for start in range(0, rows, size))
