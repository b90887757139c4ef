"""Least squares for impulse responses, under the prior that they decay and are smooth.

The prior is the DC kernel of Chen, Ohlsson and Ljung: an AR(1) sequence under a falling
exponential. Its size, decay and smoothness for each input maximise the evidence.
"""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress

_FLOOR = 1e-12  # of an energy: what rounding leaves of an exact fit


@dataclass(frozen=True)
class Posterior:
    taps: Floats  # (inputs, taps)
    covariance: Floats  # of the taps in one row
    shape: Floats  # (inputs, 3): log size, log time constant, atanh of the correlation


def posterior(
    gram: Floats, rows: int, onsets: Integers, start: Floats, progress: Progress
) -> Posterior:
    """`gram` has each input's taps in turn, then the target. `start` is a first `shape`.

    A response may jump at its onset, which is a tap's index.
    """
    from scipy.optimize import minimize

    gram = gram + np.diag(_FLOOR * (gram.diagonal() + rows))
    taps = (len(gram) - 1) // len(start)
    following = np.arange(1, taps + 1)
    linked = (following < taps) & (following != onsets[:, None])  # each tap to the next
    bounds = [(-12, 14), (-0.5, np.log(4 * taps)), (-2, 6)] * len(start)

    def objective(shape: Floats) -> tuple[float, Floats]:
        progress.check()
        return _Evidence(gram, rows, linked, shape.reshape(-1, 3)).cost_and_slope()

    options = {"maxfun": 60, "gtol": 0.05, "ftol": 1e-6}
    found = minimize(objective, start.ravel(), jac=True, bounds=bounds, options=options)  # type: ignore[call-overload]
    shape = found.x.reshape(-1, 3)
    # The tuned prior is itself uncertain, and taken at its word it gives bands that are too
    # narrow. So it is made rougher: at least enough to forget itself within two time constants.
    rougher = np.minimum(shape[:, 2] - 0.5, (shape[:, 1] + np.log(4)) / 2)
    best = _Evidence(gram, rows, linked, np.column_stack([shape[:, :2], rougher]))
    covariance = best.inverse * np.outer(best.scale, best.scale) * best.loss / rows
    return Posterior((best.scale * best.scaled).reshape(-1, taps), covariance, shape)


class _Evidence:
    """In taps divided by their prior's size, whose precision is then tridiagonal."""

    def __init__(self, gram: Floats, rows: int, linked: Mask, shape: Floats) -> None:
        from scipy.linalg import cho_solve, cholesky

        self.rows = rows
        self.taps = taps = (len(gram) - 1) // len(shape)
        size, slowness, smoothness = shape.T[..., None]
        self.decay = np.minimum(np.arange(taps) / np.exp(slowness), 60)
        self.scale = np.exp(size - self.decay).ravel()
        self.rho = rho = np.tanh(smoothness)
        self.linked, self.neighbours = linked, 1.0 * linked + np.roll(linked, 1, axis=1)
        self.diagonal = 1 + self.neighbours * rho**2 / (1 - rho**2)
        self.beside = -rho / (1 - rho**2) * linked
        matrix, places = gram[:-1, :-1] * np.outer(self.scale, self.scale), np.arange(len(gram) - 1)
        matrix[places, places] += self.diagonal.ravel()
        matrix[places[1:], places[:-1]] += self.beside.ravel()[:-1]
        lower = cholesky(matrix, lower=True, check_finite=False)
        self.inverse = cho_solve((lower, True), np.eye(len(lower)), check_finite=False)
        pull = self.scale * gram[-1, :-1]
        self.scaled = cho_solve((lower, True), pull, check_finite=False)
        self.loss = max(float(gram[-1, -1] - pull @ self.scaled), _FLOOR * gram[-1, -1])
        self.log_determinant = 2 * np.log(lower.diagonal()).sum()

    def cost_and_slope(self) -> tuple[float, Floats]:
        """Minus twice the log evidence, at the best noise level."""
        rho, links, x = self.rho[:, 0], self.linked.sum(axis=1), self.scaled
        cost = self.rows * np.log(self.loss) + self.log_determinant
        cost += links @ np.log(1 - rho**2)
        weight = self.rows / self.loss
        squares = (self.inverse.diagonal() + weight * x**2).reshape(-1, self.taps)
        pairs = np.append(self.inverse.diagonal(1) + weight * x[1:] * x[:-1], 0)
        pairs = pairs.reshape(-1, self.taps) * self.linked
        coupling = self.beside * pairs
        by_size = 2 - 2 * (self.diagonal * squares + coupling + np.roll(coupling, 1, axis=1))
        by_rho = 2 * rho * (squares * self.neighbours).sum(1) - 2 * (1 + rho**2) * pairs.sum(1)
        by_smoothness = by_rho / (1 - rho**2) - 2 * links * rho
        slopes = [by_size.sum(axis=1), (by_size * self.decay).sum(axis=1), by_smoothness]
        return float(cost), np.column_stack(slopes).ravel()
