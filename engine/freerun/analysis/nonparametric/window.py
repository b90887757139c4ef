"""Least squares over a few neighbouring spectral lines.

There the response and each record's leakage are both close to parabolas in frequency, and what
the fit leaves is the disturbance: the local polynomial method of Schoukens, Pintelon and
co-workers. At a peak too sharp for that, they share a parabola as denominator, as in McKelvey
and Guérin's local rational method.
"""

from dataclasses import dataclass

import numpy as np

from freerun.analysis.nonparametric.lines import Lines
from freerun.core import Complexes, Floats, Integers, Mask

TERMS, EXTRA_TERMS = 3, 2
_FLOOR = 1e-13


@dataclass(frozen=True)
class Regression:
    """Each array has a row an output."""

    coefficients: Complexes
    leverage: Floats  # each coefficient's variance, over the noise's
    errors: Complexes
    freedom: Integers
    output: Floats  # the mean power of a line, without the leakage

    @property
    def loss(self) -> Floats:
        loss: Floats = (np.abs(self.errors) ** 2).sum(axis=1)
        return loss

    def beats(self, simpler: "Regression", chance: float) -> Mask:
        from scipy.special import fdtrc

        extra = np.maximum(simpler.freedom - self.freedom, 1)
        ratio = np.maximum(simpler.loss - self.loss, 0) / extra / (self.loss + 1e-300)
        return np.asarray(fdtrc(2 * extra, 2 * self.freedom, ratio * self.freedom) < chance)

    def where(self, outputs: Mask, other: "Regression") -> "Regression":
        """The other's coefficients and errors for the rest of the outputs."""
        count, rows = other.coefficients.shape[1], outputs[:, None]
        return Regression(
            np.where(rows, self.coefficients[:, :count], other.coefficients),
            np.where(rows, self.leverage[:, :count], other.leverage),
            np.where(rows, self.errors, other.errors),
            np.where(outputs, self.freedom, other.freedom),
            other.output,
        )


class Window:
    """The first coefficients of each fit are the response at `centre`, without its delays."""

    def __init__(self, lines: Lines, centre: float, delays: Integers) -> None:
        lines = lines[np.argsort(lines.records, kind="stable")]
        _, self._starts, self._counts = np.unique(
            lines.records, return_index=True, return_counts=True
        )
        self._offset = (lines.frequencies - centre) / np.abs(lines.frequencies - centre).max()
        self._u = lines.u * np.exp(-2j * np.pi * lines.frequencies * delays[..., None])
        self._y = lines.y[:, None]

    def polynomial(self, terms: int = TERMS) -> Regression:
        return self._regress(self._powers(self._u, range(terms)), self._y, np.ones(1))

    def rational(self) -> Regression:
        """Levy's linear fit, reweighted once, and then a step of Gauss and Newton."""
        numerator, powers = self._powers(self._u, range(TERMS)), range(1, EXTRA_TERMS + 1)
        both = np.hstack([numerator, self._powers(self._y, powers)])
        weights: Floats | Complexes = np.ones(1)
        for _ in range(2):
            found = self._regress(both * weights, self._y * weights, weights)
            bend = found.coefficients[:, None, -EXTRA_TERMS:] @ self._offset ** np.c_[powers]
            weights = 1 / (1 - bend + _FLOOR)
        fitted = self._y - self._regress(numerator * weights, self._y, weights).errors[:, None]
        slopes = np.hstack([numerator, self._powers(fitted, powers)])
        return self._regress(slopes * weights, self._y, weights)

    def _powers(self, signals: Complexes, powers: range) -> Complexes:
        return np.hstack([signals * self._offset**power for power in powers])

    def _regress(self, terms: Complexes, y: Complexes, weights: Floats | Complexes) -> Regression:
        """`weights` multiply the leakage's parabolas."""
        columns, count = np.hstack([terms, y]), terms.shape[1]
        sizes = np.linalg.norm(columns, axis=2) + 1e-100
        columns /= sizes[..., None]
        self._remove_leakage(columns, weights)
        spare = len(self._offset) - np.minimum(self._counts, TERMS).sum()
        floor = np.broadcast_to(_FLOOR * np.eye(count + 1), (*sizes.shape, count + 1))
        triangle = np.asarray(np.linalg.qr(np.concatenate([columns, floor], axis=2).mT, mode="r"))
        inverse = np.linalg.inv(triangle[:, :-1, :-1])
        scaled, pivots = inverse @ triangle[:, :-1, -1:], triangle.diagonal(axis1=1, axis2=2)
        return Regression(
            coefficients=scaled[..., 0] * sizes[:, -1:] / sizes[:, :-1],
            leverage=(np.abs(inverse) ** 2).sum(axis=2) / sizes[:, :-1] ** 2,
            errors=(columns[:, -1] - (scaled.mT @ columns[:, :-1])[:, 0]) * sizes[:, -1:],
            freedom=spare - (np.abs(pivots[:, :-1]) > 10 * _FLOOR).sum(axis=1),
            output=(np.abs(triangle[..., -1]) ** 2).sum(axis=1) * sizes[:, -1] ** 2 / spare,
        )

    def _remove_leakage(self, columns: Complexes, weights: Floats | Complexes) -> None:
        def sums(values: Complexes) -> Complexes:
            """Over each line's own record."""
            return np.repeat(np.add.reduceat(values, self._starts, axis=-1), self._counts, axis=-1)

        shapes: list[Complexes] = []
        for power in range(TERMS):
            shape = np.asarray(weights * self._offset**power, complex)
            for earlier in shapes:
                shape -= earlier * sums(earlier.conj() * shape)
            shape *= np.repeat(self._counts > power, self._counts)
            shape /= np.sqrt(sums(shape.conj() * shape).real + 1e-300)
            columns -= shape * sums(shape.conj() * columns)
            shapes.append(shape)
