"""Estimates whose rows depend on the estimate."""

from collections.abc import Callable

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.regression.table import Table, residuals

_SETTLED = 1e-3  # a step's squared length, in standard errors
_PATIENCE = 20  # then steps shrink, since a noise model that changes its order can make a cycle


def settle(
    table: Table,
    theta: Floats,
    rows_at: Callable[[Floats], Floats],
    max_iterations: int,
    progress: Progress,
) -> tuple[Floats, bool]:
    """The rows whose solution gives the same rows again, and whether they were reached."""
    for iteration in range(1, max_iterations + 1):
        progress.report(iteration / (iteration + 5), f"iteration {iteration}")
        matrix = rows_at(theta)
        step = table.solve(matrix) - theta
        moved, errors = matrix[:, :-1] @ step, residuals(matrix, theta + step)
        # Within a standard error, a cycle is as good as a point.
        allowed = _SETTLED if iteration < _PATIENCE else 1.0
        if moved @ moved <= allowed * np.mean(errors**2) + 1e-24 * len(matrix):
            return matrix, True
        theta = theta + step * (1 if iteration < _PATIENCE else 0.5)
    return matrix, False
