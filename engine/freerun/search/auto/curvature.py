"""Whether a linear model's errors hold anything that a nonlinear one could explain."""

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Floats
from freerun.models.base import Linear
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered

_LAGS = (0, 1, 2, 4, 8)
_ROWS, _ROWS_PER_TERM, _MOST_CHANNELS = 8000, 6, 4
_CHANCE, _MATTERS = 1e-3, 0.01


def shows_curvature(run: Validation) -> bool:
    """An F test of squares, cubes and products of the inputs and the model's own outputs."""
    rows = max(run.data.rows, key=lambda each: each.stop - each.start)
    u, simulated, errors = (x[rows][:_ROWS] for x in (run.data.u, run.simulated, run.errors()))
    model = run.model
    for i, error in enumerate(errors.T):
        delays = (model.delay(i, j) if isinstance(model, Linear) else 0 for j in range(u.shape[1]))
        sources = [simulated[:, i], *map(np.roll, u.T, delays)]
        groups = (sources[n : n + _MOST_CHANNELS] for n in range(0, len(sources), _MOST_CHANNELS))
        if any(_explains(np.array(group), error, len(errors.T)) for group in groups):
            return True
    return False


def _explains(sources: Floats, error: Floats, tests: int) -> bool:
    from scipy.special import fdtrc

    known = np.isfinite(error) & np.isfinite(sources).all(axis=0)
    if known.sum() < 30 or not error[known].any():
        return False
    x = np.where(known, sources - sources[:, known].mean(axis=1, keepdims=True), 0)
    x /= x.std(axis=1, keepdims=True) + 1e-300
    curved = np.array([*x**2, *x**3, *(x[0] * x[1:])])
    lags = _LAGS[: max(known.sum() // (_ROWS_PER_TERM * (len(x) + len(curved))), 1)]
    whitener = np.append(1.0, autoregression([error[known]])[0])
    usable = filtered(np.ones(len(whitener) + lags[-1]), ONE, (~known).astype(np.float64)) < 0.5
    usable[: len(whitener) + lags[-1]] = False

    def white(signals: Floats, shifts: tuple[int, ...]) -> Floats:
        through = [filtered(whitener, ONE, signal) for signal in signals]
        return np.array([np.roll(signal, lag)[usable] for signal in through for lag in shifts]).T

    target = white(np.where(known, error, 0)[None] / np.abs(error[known]).max(), (0,))[:, 0]
    plain = np.column_stack([white(x, lags), np.ones(len(target))])
    both = np.hstack([plain, white(curved, lags)])
    if len(target) < 2 * both.shape[1]:
        return False
    (before, few), (after, many) = (_left(terms, target) for terms in (plain, both))
    if many == few or before - after <= _MATTERS * before:
        return False
    ratio = (before - after) / (many - few) / (after / (len(target) - many) + 1e-300)
    return bool(fdtrc(many - few, len(target) - many, ratio) < _CHANCE / tests)


def _left(terms: Floats, target: Floats) -> tuple[float, int]:
    solution, _, rank, _ = np.linalg.lstsq(terms, target, rcond=1e-9)
    return float(((target - terms @ solution) ** 2).sum()), int(rank)
