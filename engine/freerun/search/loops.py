"""Compiled loops that treat many regressions at once."""

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.numerics.compiled import compiled
from freerun.numerics.vectors import add_scaled, dot

_DEPENDENT = 1e-22  # of a column's energy: what rounding leaves of one that adds nothing


@compiled
def solve_subsets(columns: Floats, targets: Floats, chosen: Mask) -> Floats:
    """Least squares on each chosen subset of `columns`, as (subsets, targets, columns).

    Modified Gram-Schmidt, which keeps the work on the columns with which the last subset began.
    """
    count, width = columns.shape
    weights = np.zeros((len(chosen), len(targets), count))
    basis, triangle = np.zeros((count, width)), np.zeros((count, count))
    left, reached = np.zeros((count + 1, len(targets), width)), np.zeros((len(targets), count))
    for i in range(len(targets)):
        add_scaled(left[0, i], 1.0, targets[i])
    order, done = np.zeros(count, np.int64), 0
    for subset in range(len(chosen)):
        k = 0
        for column in range(count):
            if not chosen[subset, column]:
                continue
            if k >= done or order[k] != column:
                order[k], done, new = column, k + 1, basis[k]
                new[:] = 0.0
                add_scaled(new, 1.0, columns[column])
                for m in range(k):
                    triangle[m, k] = dot(basis[m], new)
                    add_scaled(new, -triangle[m, k], basis[m])
                energy = dot(new, new)
                useful = energy > _DEPENDENT * dot(columns[column], columns[column])
                triangle[k, k] = np.sqrt(energy) if useful else np.inf
                for t in range(width):
                    new[t] /= triangle[k, k]
                for i in range(len(targets)):
                    reached[i, k] = dot(new, left[k, i])
                    for t in range(width):
                        left[k + 1, i, t] = left[k, i, t] - reached[i, k] * new[t]
            k += 1
        for i in range(len(targets)):
            for row in range(k - 1, -1, -1):
                total = reached[i, row]
                for m in range(row + 1, k):
                    total -= triangle[row, m] * weights[subset, i, order[m]]
                weights[subset, i, order[row]] = total / triangle[row, row]
    return weights


@compiled
def add_squared_errors(
    squares: Floats,
    signals: Floats,
    columns: Integers,
    weights: Floats,
    runs: Integers,
    bins: Integers,
    fed_back: int,
) -> None:
    """Run all models side by side, and add their squared errors to (bins, outputs, models).

    `weights` is (outputs, columns, models). The outputs are the signals before the last. Up to
    `fed_back` lags of them are the models' own, after the start of a run. `bins` holds each
    output's bin at each row, or -1.
    """
    outputs, _, models = weights.shape
    first = len(signals) - 1 - outputs
    ring = np.zeros((fed_back + 1, outputs, models))
    for run in range(len(runs)):
        start = runs[run, 0]
        for t in range(start, runs[run, 1]):
            now = t % (fed_back + 1)
            for i in range(outputs):
                total = ring[now, i]
                total[:] = 0.0
                for c in range(len(columns)):
                    source, lag = columns[c, 0], columns[c, 1]
                    if source >= first and 0 < lag <= min(fed_back, t - start):
                        slot = now - lag if lag <= now else now - lag + fed_back + 1
                        for m in range(models):
                            total[m] += weights[i, c, m] * ring[slot, source - first, m]
                    else:
                        value = signals[source, t - lag]
                        for m in range(models):
                            total[m] += weights[i, c, m] * value
                if bins[i, t] >= 0:
                    into, measured = squares[bins[i, t], i], signals[first + i, t]
                    for m in range(models):
                        into[m] += (measured - total[m]) ** 2
