"""The variance of residuals along time, as the steps that the data support."""

from itertools import pairwise

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.colour import autoregression
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import ONE, filtered

_MOST_CELLS, _SMALLEST_CELL = 1000, 10
_FLOOR = 1e-8  # of the mean variance, so that a stretch with no error cannot take all the weight


def noise_variance(residuals: Floats, edges: Integers, shortest: int) -> Floats:
    """For each row. Between two of `edges`, it steps only after at least `shortest` rows.

    Steps are placed by optimal partitioning under a Gaussian likelihood, so that noise of one
    level gets one variance.
    """
    squares = residuals**2
    overall = float(squares.mean()) + 1e-300
    variance = np.full(len(squares), overall)
    for start, stop in pairwise(edges.tolist()):
        if stop - start < shortest:
            continue
        cells = min(max((stop - start) // _SMALLEST_CELL, 1), _MOST_CELLS)
        cuts = np.linspace(0, stop - start, cells + 1).astype(np.int64)
        # Coloured noise has loud and quiet spells by chance; its innovations do not.
        tail = autoregression([residuals[start:stop]])[0]
        white = filtered(np.append(1.0, tail), ONE, residuals[start:stop]) ** 2
        white[: len(tail)] = white[len(tail) : 2 * len(tail)]
        energies = np.add.reduceat(white + _FLOOR * overall, cuts[:-1])
        steps = cuts[_partition(energies, cuts, shortest, 3 * np.log(stop - start))]
        sizes = np.diff(steps)
        levels = np.add.reduceat(squares[start:stop], steps[:-1]) / sizes
        variance[start:stop] = np.repeat(levels + _FLOOR * overall, sizes)
    return variance


@compiled
def _partition(
    energies: Floats, cuts: Integers, shortest: int, penalty: float
) -> np.typing.NDArray[np.bool_]:
    """Which cuts to keep."""
    costs, previous = np.zeros(len(cuts)), np.zeros(len(cuts), np.int64)
    for stop in range(1, len(cuts)):
        costs[stop], energy = np.inf, 0.0
        for start in range(stop - 1, -1, -1):
            rows, energy = cuts[stop] - cuts[start], energy + energies[start]
            cost = costs[start] + rows * np.log(energy / rows) + penalty
            if rows >= shortest and cost < costs[stop]:
                costs[stop], previous[stop] = cost, start
    kept, cut = np.zeros(len(cuts), np.bool_), len(cuts) - 1
    kept[0] = True
    while cut:
        kept[cut], cut = True, previous[cut]
    return kept
