"""A kernel map at one point, for compiled loops that feed their outputs back."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled
from freerun.numerics.smoothing import WIDENING

RULES = ("sum", "average", "plane")
SHAPES = ("smooth", "matern", "gaussian", "triangular", "parabolic")
MapArrays = tuple[int, int, Floats, Floats, Floats, float, float, bool]
"""Rule and shape as indices of the above; centres, values, widths, level, ridge and widen."""


@compiled
def value_at(point: Floats, arrays: MapArrays) -> float:
    """NaN where the map is undefined."""
    rule, shape, centres, values, widths, level, ridge, widen = arrays
    rows, count = centres.shape
    weights, nearest = np.empty(rows), np.inf
    for j in range(rows):
        distance = 0.0
        for k in range(count):
            z = abs(point[k] - centres[j, k]) / widths[k]
            distance = distance + z * z if shape <= 2 else max(distance, z)
        weights[j], nearest = distance, min(nearest, distance)
    reach = WIDENING * nearest if widen and nearest >= 1 else 1.0
    total = mean = 0.0
    for j in range(rows):
        if shape == 1:
            distance = np.sqrt(3 * weights[j])
            weights[j] = (1 + distance) * np.exp(-distance)
        elif shape <= 2:
            weights[j] = np.exp(-0.5 * (weights[j] - (nearest if shape == 2 else 0.0)))
        else:
            weights[j] = 1.0
            for k in range(count):
                z = abs(point[k] - centres[j, k]) / (widths[k] * reach)
                weights[j] *= max(1 - (z if shape == 3 else z * z), 0.0)
        total += weights[j]
        mean += weights[j] * values[j]
    if rule == 0:
        return level + mean
    if rule == 1 or not total > 0:
        return level + mean / total
    # The normal equations of the plane about the point, with the intercept last.
    system, row = np.zeros((count + 1, count + 2)), np.ones(count + 2)
    for j in range(rows):
        if weights[j] > 1e-16 * total:
            for k in range(count):
                row[k] = centres[j, k] - point[k]
            row[count + 1] = values[j]
            for a in range(count + 1):
                for b in range(a, count + 2):
                    system[a, b] += weights[j] * row[a] * row[b]
    for k in range(count):
        system[k, k] += ridge * total
        for a in range(k + 1, count + 1):
            for b in range(a, count + 2):
                system[a, b] -= system[k, a] / system[k, k] * system[k, b]
    return float(level + system[count, count + 1] / system[count, count])
