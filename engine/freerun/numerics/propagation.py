"""Gaussian noise on its way through a static function and a linear filter."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.filters import ONE, filtered, memory
from freerun.numerics.piecewise import Piecewise
from freerun.numerics.whitening import autocovariance

_TERMS = 6  # of the Hermite series; a hard limit keeps under 1 % of its variance beyond them
_MOST_LAGS = 300


def autocorrelation(polynomial: Floats) -> tuple[Floats, float]:
    """Of unit white noise through 1 / polynomial, as far as it matters, and the variance."""
    length = memory(np.array(polynomial[1:]), 100_000, 1e-7) + len(polynomial)
    response = filtered(ONE, polynomial, np.eye(1, length)[0])
    covariance = autocovariance(response, min(length, _MOST_LAGS))
    matters = np.flatnonzero(np.abs(covariance) > 1e-3 * covariance[0])
    return covariance[: matters[-1] + 1] / covariance[0], float(covariance[0])


def variance_through(
    function: Piecewise, x: Floats, deviation: float, colour: Floats, response: Floats
) -> Floats:
    """The variance at each sample of `response` applied to function(x + w).

    w has this deviation and the autocorrelation `colour`. By Mehler's formula, the k-th Hermite
    terms of two samples are correlated by colour**k, and terms of different k not at all.
    """
    from scipy.signal import oaconvolve

    variance = np.zeros(len(x))
    if not deviation:
        return variance
    terms = np.array([function.blurred(deviation, k)(x) for k in range(1, _TERMS + 1)])
    for lag, correlation in enumerate(colour[: min(len(response), len(x))]):
        shares = correlation ** np.arange(1, _TERMS + 1)
        covariance = shares @ (terms[:, lag:] * terms[:, : len(x) - lag])
        pairs = response[lag:] * response[: len(response) - lag]
        variance[lag:] += (2 if lag else 1) * oaconvolve(covariance, pairs)[: len(x) - lag]
    return np.maximum(variance, 0)
