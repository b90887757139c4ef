"""Exact whitening of stationary ARMA noise, first samples included, by Ansley's transformation.

Once the autoregression is filtered out, the covariance is banded, and so is its Cholesky factor.
"""

from itertools import pairwise

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.filters import ONE, add_product, filtered, memory

_FLOOR = 1e-12  # keeps the factor defined where the spectrum touches zero


def autocovariance(polynomial: Floats, lags: int | None = None) -> Floats:
    """Of unit white noise through this moving average, from lag 0."""
    count = len(polynomial) if lags is None else lags
    padded = np.append(polynomial, np.zeros(count - 1))
    return np.asarray(np.correlate(padded, polynomial, "valid"), float)


def whitened(matrix: Floats, edges: Integers, moving: Floats, tail: Floats) -> Floats:
    """The columns through the filter that turns the noise w white, afresh from each of `edges`.

    `moving` is the autocovariance of D(q) w, and `tail` is the stable D without its leading 1.
    Raises `LinAlgError` if `moving` is no autocovariance.
    """
    from scipy.linalg import cholesky_banded
    from scipy.linalg.lapack import dtbtrs

    order, polynomial = len(tail), np.append(1.0, tail)
    result = np.zeros(matrix.shape, order="F")
    for target, column in zip(result.T, np.ascontiguousarray(matrix.T), strict=True):
        add_product(target, moving[0] ** -0.5, polynomial, 0, column)
    # Past its first rows, a pure autoregression is white already.
    reach = int(np.diff(edges).max()) if len(moving) > 1 else order
    if not reach:
        return result
    band = _band(moving / moving[0], polynomial, reach)
    factor = cholesky_banded(band, lower=True, check_finite=False)
    for start, stop in pairwise(edges.tolist()):
        head, solved = (slice(start, min(start + rows, stop)) for rows in (order, reach))
        result[head] = matrix[head] * moving[0] ** -0.5
        result[solved] = dtbtrs(factor[:, : solved.stop - start], result[solved], uplo="L")[0]
    return result


def _band(moving: Floats, polynomial: Floats, rows: int) -> Floats:
    """The covariance of w in its first rows and of D(q) w after them, in LAPACK's lower form."""
    order, reach = len(polynomial) - 1, len(moving) - 1
    width = max(order - 1, reach)
    band = np.zeros((width + 1, max(rows, order)), order="F")
    band[: reach + 1] = moving[:, None]
    if order:
        pulse = np.eye(1, memory(polynomial[1:].copy(), 1_000_000, 1e-9))[0]
        own = autocovariance(filtered(ONE, polynomial, pulse), order + width + reach + 1)
        both_sides = np.append(moving[:0:-1], moving)
        lags = np.abs(np.arange(-order - reach, width + reach + 1))
        of_noise = np.convolve(own[lags], both_sides, "valid")  # from lag -order to width
        across = np.convolve(of_noise, polynomial, "valid")  # of D(q) w with earlier w
        in_head = np.add.outer(np.arange(width + 1), np.arange(order)) < order
        band[:, :order] = np.where(in_head, of_noise[order:, None], across[:, None])
    band[0] *= 1 + _FLOOR
    return band[:, :rows]
