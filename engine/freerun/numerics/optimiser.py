"""Nonlinear least squares by Levenberg-Marquardt, with the damping set by a trust region."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats
from freerun.numerics.least_squares import Factors

_DAMPINGS = np.append(0.0, np.logspace(-24, 8, 129))[:, None]
_ROUNDING = 1e-27  # a mean square this small, of signals scaled to one, is rounding error
_PATIENCE = 5


@dataclass(slots=True)
class Optimum:
    parameters: Floats
    factors: Factors  # of the Jacobian and the residual there
    iterations: int
    converged: bool

    @property
    def loss(self) -> float:
        return self.factors.loss


def minimise(
    linearise: Callable[[Floats], Factors],
    start: Floats,
    *,
    feasible: Callable[[Floats], Floats],
    on_iteration: Callable[[int], None],
    tolerance: float,
    max_iterations: int,
) -> Optimum:
    """Minimise a sum of squares.

    `linearise` factors minus the Jacobian against the residual. `feasible` moves a point into
    the allowed set. The search ends when it cannot gain `tolerance` times the residual variance,
    that is, when it is within sqrt(tolerance) standard errors of the optimum.
    """
    parameters = feasible(start)
    here = linearise(parameters)
    radius, crawling = np.inf, 0
    for iteration in range(max_iterations + 1):
        worthwhile = tolerance * here.loss / here.rows + _ROUNDING * here.rows
        if here.reducible <= worthwhile or crawling >= _PATIENCE:
            return Optimum(parameters, here, iteration, bool(np.isfinite(here.loss)))
        if iteration == max_iterations:
            break
        while True:
            on_iteration(iteration + 1)
            move = _move_within(here, radius)
            length = float(np.sqrt(move @ move))
            left = here.projections - here.singular * move
            promised = here.reducible - float(left @ left)
            trial = feasible(parameters + here.directions @ move)
            there = linearise(trial)
            gained = here.loss - there.loss
            if gained < 0.25 * promised:
                radius = length / (2 if gained > 0 else 4)
            elif gained > 0.7 * promised:
                radius = max(radius, 2.5 * length)
            if gained > 0:
                break
            if promised <= worthwhile or radius < 1e-14:
                return Optimum(parameters, here, iteration, True)
        # On a flat ridge or against a bound, the promise stays large while the gain does not.
        crawling = crawling + 1 if gained < 10 * worthwhile else 0
        parameters, here = trial, there
    return Optimum(parameters, here, max_iterations, False)


def _move_within(here: Factors, radius: float) -> Floats:
    """The least damped move, along the singular directions, that is no longer than radius."""
    if radius == np.inf:
        return here.projections / here.singular
    moves = here.singular * here.projections / (here.singular**2 + _DAMPINGS)
    lengths = np.sqrt(np.einsum("ij,ij->i", moves, moves))
    choice = min(np.count_nonzero(lengths > radius), len(moves) - 1)
    move: Floats = moves[choice] * min(1.0, radius / lengths[choice])
    return move
