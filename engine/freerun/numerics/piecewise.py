"""Piecewise polynomials that carry on as straight lines beyond their outer breaks."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, factorial
from typing import Literal

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.compiled import compiled

Shape = Literal["spline", "piecewise-linear", "polynomial"]
_NOISE = np.linspace(-6, 6, 241)  # an even grid, since Gauss-Hermite nodes straddle a kink badly
_NOISE_WEIGHTS = np.exp(-(_NOISE**2) / 2) / np.exp(-(_NOISE**2) / 2).sum()
_BLUR_KNOTS = 120


@dataclass(frozen=True)
class Piecewise:
    """Piece i ends at breaks[i], and is in rising powers of x - breaks[max(i - 1, 0)].

    `table` is (pieces, powers) for one function, or (functions, pieces, powers) for a basis.
    """

    breaks: Floats
    table: Floats

    def __call__(self, x: Floats) -> Floats:
        return self.at(*self.locate(x.ravel())).reshape(*self.table.shape[:-2], *x.shape)

    def locate(self, x: Floats) -> tuple[Integers, Floats]:
        """Each point's piece, and its distance from that piece's origin."""
        pieces = self.breaks.searchsorted(x, side="right")
        return pieces, x - np.append(self.breaks[0], self.breaks)[pieces]

    def at(self, pieces: Integers, distances: Floats) -> Floats:
        tables = np.array(self.table.reshape(-1, *self.table.shape[-2:]), order="C")
        values = np.empty((len(tables), len(pieces)))
        _horner(values, tables, pieces, distances)
        return values if self.table.ndim == 3 else values[0]

    @property
    def slope(self) -> "Piecewise":
        return Piecewise(self.breaks, self.table[..., 1:] * np.arange(1, self.table.shape[-1]))

    def combined(self, weights: Floats) -> "Piecewise":
        """The weighted sum of a basis."""
        return Piecewise(self.breaks, (self.table.T @ weights).T)

    def blurred(self, deviation: float, term: int = 0) -> "Piecewise":
        """The mean of f(x + w) for Gaussian w, or a later term of its Hermite series in w.

        The terms are orthonormal, so the squares of all but the first add up to the variance.
        """
        reach = 5 * deviation
        knots = np.linspace(self.breaks[0] - reach, self.breaks[-1] + reach, _BLUR_KNOTS)
        hermite = np.polynomial.hermite_e.hermeval(_NOISE, np.eye(term + 1)[term])
        weights = _NOISE_WEIGHTS * hermite / factorial(term) ** 0.5
        return through(knots, self(knots[:, None] + deviation * _NOISE) @ weights, "spline")


@compiled
def _horner(values: Floats, tables: Floats, pieces: Integers, distances: Floats) -> None:
    for k in range(len(tables)):
        table, row = tables[k], values[k]
        for t in range(len(pieces)):
            piece, total = np.uint64(pieces[t]), 0.0
            for power in range(table.shape[1]):
                total = total * distances[t] + table[piece, np.uint64(table.shape[1] - 1 - power)]
            row[t] = total


def basis(shape: Shape, knots: Floats, size: int, centre: float = 0.0) -> Piecewise:
    """The functions whose weights are the values at the knots, or a polynomial's coefficients.

    A polynomial has `size` powers of x - centre, and two knots, beyond which it is straight.
    """
    if shape != "polynomial":
        return through(knots, np.eye(size), shape)
    start = knots[0] - centre
    inner = [[comb(k, j) * start ** max(k - j, 0) for j in range(size)] for k in range(size)]
    return _with_tails(knots, np.array(inner)[:, None])


def through(knots: Floats, values: Floats, shape: Shape) -> Piecewise:
    """Straight lines or a natural cubic spline through the values along the last axis."""
    widths = np.diff(knots)
    starts, slopes = values[..., :-1], np.diff(values) / widths
    if shape != "spline":
        return _with_tails(knots, np.stack([starts, slopes], axis=-1))
    from scipy.interpolate import CubicSpline

    cubics = CubicSpline(knots, values.T, bc_type="natural").c
    return _with_tails(knots, cubics[::-1].T)


def _with_tails(knots: Floats, inner: Floats) -> Piecewise:
    powers, width = np.arange(inner.shape[-1]), knots[-1] - knots[-2]
    table = np.zeros((*inner.shape[:-2], len(knots) + 1, len(powers)))
    table[..., 1:-1, :] = inner
    table[..., 0, :2] = inner[..., 0, :2]
    table[..., -1, 0] = inner[..., -1, :] @ width**powers
    table[..., -1, 1] = inner[..., -1, :] @ (powers * width ** (powers - 1.0))
    return Piecewise(knots, table)


def coefficients_of(
    shape: Shape, knots: Floats, size: int, centre: float, function: Callable[[Floats], Floats]
) -> Floats:
    """The weights with which `basis` meets a function at its knots, or at Chebyshev's points."""
    if shape != "polynomial":
        return function(knots)
    points = knots.mean() + np.ptp(knots) / 2 * np.cos(np.linspace(0, np.pi, size))
    reach = np.abs(points - centre).max()
    powers = np.vander((points - centre) / reach, increasing=True)
    return np.asarray(np.linalg.solve(powers, function(points)) / reach ** np.arange(size), float)
