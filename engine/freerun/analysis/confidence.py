"""What a fit's covariance means for any property of its model, to first order."""

from collections.abc import Callable

import numpy as np

from freerun.core import Complexes, Floats, FreerunError
from freerun.methods.base import Fit
from freerun.models.base import Linear

NORMAL_95 = 1.959964
_PLANE_95 = 2.447747  # the radius that holds 95 % of a two-dimensional normal distribution
_NUDGE = 1e-4  # of a standard error
_MOST_DIRECTIONS = 150  # beyond them, random mixtures give standard errors to about 6 %


class Confidence:
    """The model moved a little along each independent direction of its uncertainty."""

    def __init__(self, fit: Fit) -> None:
        if fit.covariance is None or not isinstance(fit.model, Linear):
            raise FreerunError("Only a linear fit with a covariance has confidence regions.")
        sizes = np.sqrt(fit.covariance.diagonal()) + 1e-300
        squares, vectors = np.linalg.eigh(fit.covariance / sizes / sizes[:, None])
        kept = squares > 1e-15 * squares.max(initial=0)
        steps = (sizes[:, None] * vectors[:, kept] * np.sqrt(squares[kept])).T
        if len(steps) > _MOST_DIRECTIONS:
            mixtures = np.random.default_rng(0).normal(size=(_MOST_DIRECTIONS, len(steps)))
            steps = mixtures @ steps / np.sqrt(_MOST_DIRECTIONS)
        self.model: Linear = fit.model
        moved = (fit.model_at(fit.values + _NUDGE * step) for step in steps)
        self._moved = [model for model in moved if isinstance(model, Linear)]

    @classmethod
    def of(cls, fit: Fit | None) -> "Confidence | None":
        known = fit and fit.covariance is not None and isinstance(fit.model, Linear)
        return cls(fit) if fit and known else None

    def standard_error(self, quantity: Callable[[Linear], Floats]) -> Floats:
        centre = quantity(self.model)
        total = np.zeros(np.shape(centre))
        with np.errstate(all="ignore"):
            for model in self._moved:
                total += (quantity(model) - centre) ** 2
        return np.sqrt(total) / _NUDGE

    def bode_errors(self, frequencies: Floats) -> tuple[Floats, Floats]:
        """The standard errors of the magnitude's logarithm and of the phase in radians."""
        centre = self.model.frequency_response(frequencies)

        def relative(model: Linear) -> Floats:
            with np.errstate(all="ignore"):
                ratio = model.frequency_response(frequencies) / centre
            return np.array([ratio.real, ratio.imag])

        magnitude, phase = self.standard_error(relative)
        return magnitude, phase

    def ellipses(self, roots: Callable[[Linear], Complexes], corners: int = 49) -> Complexes:
        """The edge of each pole's or zero's 95 % region, as (roots, corners).

        A real root stays real, and its region is its 95 % interval.
        """
        centres = roots(self.model)
        moves = np.zeros((len(self._moved) + 2, len(centres)), complex)
        for move, model in zip(moves, self._moved, strict=False):
            if len(centres) and len(offsets := roots(model)[:, None] - centres):
                move[:] = offsets[np.abs(offsets).argmin(axis=0), np.arange(len(centres))] / _NUDGE
        plane = np.stack([moves.real.T, moves.imag.T], axis=2)
        _, sizes, axes = np.linalg.svd(plane, full_matrices=False)
        turn = np.linspace(0, 2 * np.pi, corners)
        edges = np.column_stack([np.cos(turn), np.sin(turn)]) @ (sizes[:, :, None] * axes)
        radii = np.where(centres.imag == 0, NORMAL_95, _PLANE_95)[:, None]
        return np.asarray(centres[:, None] + radii * (edges @ [1, 1j]), complex)
