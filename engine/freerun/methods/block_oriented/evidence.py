"""Whether the errors of a least-squares fit come from noise that enters before the nonlinearity."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import Block, Candidate, Scored
from freerun.methods.block_oriented.curves import STRAIGHT
from freerun.methods.block_oriented.splits import fitted_curve
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered, memory

SURE = 1e-6  # a chance that leaves no doubt
_NEGLIGIBLE = 0.03  # of x's size; the bias of least squares grows with its square
_SPREAD_TERMS = 6
_DEGREES_OF_FREEDOM = (2.5, 4, 7, 15, 1000)


@dataclass(frozen=True)
class Signs:
    """Each chance is that of a pattern this strong, were the noise Gaussian and at the output."""

    level: float  # of the white process noise that would cause all of the errors, beside x's
    spread_chance: float  # the errors' spread follows x
    shape_chance: float  # they are skewed, or their tails are heavy or light

    def suggest(self, chance: float, by_shape: bool = True) -> bool:
        least = min(self.spread_chance, self.shape_chance if by_shape else 1)
        return self.level > _NEGLIGIBLE and least < chance


def response_of(candidate: Candidate, weights: Floats = ONE) -> Floats:
    """The second block's impulse response, after these weights."""
    second = candidate.second
    length = memory(second.f[1:].copy(), 5000, 1e-3) + len(second.b) + len(weights)
    return second(np.eye(1, length)[0], weights)


def signs_of(squares: Squares, candidate: Candidate) -> Signs:
    found = _signs(squares, candidate)
    if not candidate.curve.is_straight:
        return found
    # A straight f leaves the split open, so x may as well come after all of the dynamics.
    first, second = candidate.first, candidate.second
    whole = Block(np.convolve(first.b, second.b), np.convolve(first.f, second.f), first.delay)
    other = fitted_curve(squares, whole, Block(ONE, ONE), STRAIGHT).candidate
    return min(found, _signs(squares, other), key=lambda signs: signs.spread_chance)


def _signs(squares: Squares, candidate: Candidate) -> Signs:
    from scipy.special import chdtrc

    record, x = squares.record, candidate.inner(squares.record)
    errors = np.concatenate(squares.errors(candidate))
    errors = (errors - errors.mean()) / (errors.std() + 1e-300)
    # Noise at x reaches the weighted errors over several samples, and so does its variance.
    energy = response_of(candidate, squares.weights)[:200] ** 2
    centres = np.quantile(x, np.linspace(0.05, 0.95, _SPREAD_TERMS))
    columns = [np.ones(len(x))]
    for corner in np.eye(_SPREAD_TERMS)[1:]:
        parts = (np.interp(candidate.first(p.u), centres, corner) for p in record.pieces)
        spread = (filtered(energy, ONE, part) for part in parts)
        columns.append(
            np.concatenate([s[p.scored] for s, p in zip(spread, record.pieces, strict=True)])
        )
    sizes, table = np.abs(errors) - np.abs(errors).mean(), np.array(columns).T
    explained = np.sum((table @ np.linalg.lstsq(table, sizes)[0]) ** 2) / (sizes.var() + 1e-300)
    shape = len(x) * (np.mean(errors**3) ** 2 / 6 + (np.mean(errors**4) - 3) ** 2 / 24)
    plain = np.concatenate(replace(squares, weights=ONE).errors(candidate))
    passed = np.mean(candidate.curve.function.slope(x) ** 2) * np.sum(response_of(candidate) ** 2)
    return Signs(
        level=float(plain.std() / (np.sqrt(passed) * x.std() + 1e-300)),
        spread_chance=float(chdtrc(_SPREAD_TERMS - 1, explained)),
        shape_chance=float(chdtrc(2, shape)),
    )


def output_noise_bics(squares: Squares, fit: Scored) -> tuple[float, float]:
    """With coloured Gaussian noise at the output, and with the best of several other such noises.

    Those may have heavy tails and a spread that follows the output, as sensors' noise often does.
    """
    from scipy.stats import t as student

    record, candidate = squares.record, fit.candidate
    pieces = replace(squares, weights=ONE).errors(candidate)
    tail = autoregression(pieces)[0]
    runs = [
        (p.y[p.scored] - e, filtered(np.append(1, tail), ONE, e))
        for p, e in zip(record.pieces, pieces, strict=True)
    ]
    output, errors = np.concatenate([np.array(run)[:, len(tail) :] for run in runs], axis=1)
    base = fit.parameters + len(tail) + 1

    def bic(log_likelihood: float, more: int) -> float:
        loss = record.rows * np.exp(-2 * log_likelihood) / (2 * np.pi * np.e)
        return replace(fit, loss=loss, rows=record.rows, parameters=base + more).bic

    level = np.interp(output, np.quantile(output, [0.01, 0.99]), [-1, 1])
    logs = np.log(np.abs(errors) + 0.05 * errors.std())
    trend = (
        np.polynomial.Polynomial.fit(level, logs, 2, domain=[-1, 1])(level) if np.ptp(level) else 0
    )
    others = []
    for spread, more in ((np.ones(len(errors)), 1), (np.exp(trend + 0 * level), 3)):
        for freedom in _DEGREES_OF_FREEDOM:
            squared = (errors / spread) ** 2
            variance = squared.mean()
            for _ in range(15):
                variance = np.mean(squared * (freedom + 1) / (freedom + squared / variance))
            fits = student.logpdf(errors, freedom, scale=spread * np.sqrt(variance))
            others.append(bic(float(fits.mean()), more))
    gaussian = bic(-0.5 * np.log(2 * np.pi * np.e * np.mean(errors**2)), 0)
    return gaussian, min(gaussian, *others)
