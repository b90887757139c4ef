"""The free run of a linear map plus a kernel map, both of lagged signals."""

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.compiled import compiled
from freerun.numerics.kernel_point import MapArrays, value_at


@compiled
def run_kernels(
    columns: Integers,
    slopes: Floats,
    maps: tuple[MapArrays, ...],
    spread: Floats,
    limits: Floats,
    signals: Floats,
    start: int,
    stop: int,
) -> int:
    """Like `monomials.run_free`. The kernel maps work on signals over their `spread`."""
    first, x = len(signals) - len(maps), np.empty(len(columns))
    for t in range(start, stop):
        for i in range(len(maps)):
            total = 0.0
            for v in range(len(columns)):
                value = signals[columns[v, 0], t - columns[v, 1]]
                total += slopes[i, v] * value
                x[v] = value / spread[columns[v, 0]]
            total += spread[first + i] * value_at(x, maps[i])
            if not abs(total) < limits[2, i]:
                return t
            signals[first + i, t] = min(max(total, limits[0, i]), limits[1, i])
    return stop
