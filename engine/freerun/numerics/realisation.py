"""Continuous-time filters, sampled exactly. Polynomials are in rising powers of s."""

import math

import numpy as np

from freerun.core import Complexes, Floats

_ROUNDING = 1e-9  # of a sample


class Realisation:
    """The states s^k / denominator of a held input, from which any numerator is a readout.

    Each state is scaled by its own coefficient. The entries of `rates` are then about as large as
    the poles, however far those are spread.
    """

    def __init__(self, denominator: Floats) -> None:
        self.denominator, self.order = denominator, len(denominator) - 1
        sizes = np.abs(denominator).tolist()
        for k in reversed(range(self.order)):
            between = math.sqrt(sizes[k - 1] * sizes[k + 1]) if k else 0.0
            sizes[k] = max(sizes[k], between) or sizes[k + 1]
        self.scales = np.array(sizes[:-1])
        self.rates = np.zeros((len(sizes), len(sizes)))  # of the states and then the input
        for k in range(self.order - 1):
            self.rates[k, k + 1] = sizes[k] / sizes[k + 1]
        if self.order:
            self.rates[-2, -1] = last = sizes[-2] / denominator[-1]
            self.rates[-2, :-1] = -last * denominator[:-1] / self.scales

    def readouts(self, numerators: Floats) -> Floats:
        """Weights of the states and the input, for each row of numerators."""
        rows = np.zeros((len(numerators), self.order + 1))
        rows[:, : numerators.shape[1]] = numerators
        if numerators.shape[1] > self.order:
            rows[:, -1] /= self.denominator[-1]
            rows[:, :-1] -= rows[:, -1:] * self.denominator[:-1]
        rows[:, :-1] /= self.scales
        return rows

    def transition(self, time: float) -> Floats:
        from scipy.linalg import expm

        return np.asarray(expm(self.rates * time), float)

    def sampled(self, readouts: Floats, dead_time: float, step: float = 1.0) -> tuple[Floats, int]:
        """[[A, B], [C, D]], and the whole samples by which its input is delayed.

        The dead time is rounded up, and the outputs are read later by the difference.
        """
        delay = max(math.ceil(dead_time / step - _ROUNDING), 0)
        if abs(later := delay * step - dead_time) > _ROUNDING * step:
            readouts = readouts @ self.transition(later)
        return np.concatenate([self.transition(step)[:-1], readouts]), delay

    def steady(self) -> Floats:
        """The state under a lasting unit input, with any integrator at zero."""
        state, first = np.zeros(self.order), int((self.denominator != 0).argmax())
        state[first : first + 1] = self.scales[first : first + 1] / self.denominator[first]
        return state


def times(rows: Floats, polynomial: Floats) -> Floats:
    """Each row's product with one polynomial."""
    width = rows.shape[1]
    products = np.zeros((len(rows), width + len(polynomial) - 1))
    for power, coefficient in enumerate(polynomial.tolist()):
        products[:, power : power + width] += coefficient * rows
    return products


def trimmed(polynomial: Floats) -> Floats:
    return polynomial[: np.flatnonzero(polynomial).max(initial=0) + 1]


def roots_in_s(polynomial: Floats) -> Complexes:
    return np.roots(polynomial[::-1]).astype(complex)


def monic_from(roots: Complexes) -> Floats:
    return np.array(np.atleast_1d(np.poly(roots)).real[::-1], float)
