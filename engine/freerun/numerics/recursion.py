"""Difference equations with several coupled outputs."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import divide


def run_coupled(a: Floats, forcing: Floats) -> Floats:
    """Solve A(q) y = forcing from zero state, in place. Signals are (outputs, samples)."""
    if is_diagonal(a):
        for i, row in enumerate(forcing):
            divide(row, a[i, i, 1:].copy(), 0)
    else:
        _run_coupled(a.copy(), forcing)
    return forcing


def is_diagonal(a: Floats) -> bool:
    return bool(np.count_nonzero(a) == np.count_nonzero(a.diagonal()))


@compiled
def _run_coupled(a: Floats, y: Floats) -> None:
    for t in range(y.shape[1]):
        for i in range(len(y)):
            total = y[i, t]
            for j in range(len(y)):
                for k in range(1, min(a.shape[2], t + 1)):
                    total -= a[i, j, k] * y[j, t - k]
            y[i, t] = total


@compiled
def predict_in_place(a: Floats, c: Floats, d: Floats, forcing: Floats, y: Floats) -> Floats:
    """Turn `forcing` into one-step predictions of A y = forcing + C/D e, and return e.

    Where y is missing, its prediction stands in for it and e is zero.
    """
    e, v = np.zeros(y.shape), np.zeros(y.shape)
    for t in range(y.shape[1]):
        for i in range(len(y)):
            noise = 0.0
            for k in range(1, min(c.shape[1], t + 1)):
                noise += c[i, k] * e[i, t - k]
            for k in range(1, min(d.shape[1], t + 1)):
                noise -= d[i, k] * v[i, t - k]
            guess = forcing[i, t] + noise
            for j in range(len(y)):
                for k in range(1, min(a.shape[2], t + 1)):
                    guess -= a[i, j, k] * y[j, t - k]
            if not np.isfinite(y[i, t]):
                y[i, t] = guess
            e[i, t] = y[i, t] - guess
            v[i, t] = noise + e[i, t]
            forcing[i, t] = guess
    return e
