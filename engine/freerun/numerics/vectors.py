"""One-pass vector operations for compiled code and for hot paths."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled, compiled_sum


@compiled_sum
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def add_scaled(out: Floats, factor: float, x: Floats) -> None:
    for t in range(len(out)):
        out[t] += factor * x[t]


@compiled
def rescale(out: Floats, x: Floats, centre: float, factor: float) -> None:
    for t in range(len(out)):
        out[t] = (x[t] - centre) * factor


@compiled_sum
def _moments(x: Floats, origin: float) -> tuple[float, float]:
    total = squares = 0.0
    for t in range(len(x)):
        total += x[t] - origin
        squares += (x[t] - origin) ** 2
    return total / len(x), squares / len(x)


def mean_and_spread(x: Floats) -> tuple[float, float, bool]:
    """The mean and standard deviation of the finite values, and whether all are finite."""
    mean, square = _moments(x, x[0])
    complete = bool(np.isfinite(square))
    if not complete:
        x = x[np.isfinite(x)]
        if not len(x):
            return np.nan, np.nan, False
        mean, square = _moments(x, x[0])
    return float(x[0] + mean), max(square - mean * mean, 0.0) ** 0.5, complete
