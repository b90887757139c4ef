"""k-means: greedy k-means++ seeds (Arthur and Vassilvitskii), then Lloyd's iteration.

The points are sorted into small boxes. A centre can only win points in a box that lies nearer to
it than the box's worst-served point does to its own centre, so most boxes are never opened.
"""

import numpy as np

from freerun.core import Floats, Integers, Progress
from freerun.numerics.compiled import compiled, compiled_sum

_BOX = 96  # the most points in one
_TOLERANCE = 5e-4  # of the inertia, gained in one iteration
_MAX_ITERATIONS = 100
_WORK = 20_000_000  # distances between two looks at the progress
Edges = np.typing.NDArray[np.uint64]  # unsigned, so that loops over them vectorise


def kmeans(
    points: Floats, groups: int, seed: int = 0, progress: Progress | None = None
) -> Integers:
    """Each row's group, from 0. There are fewer groups only if there are fewer distinct rows.

    The result does not depend on the order of the rows.
    """
    progress = progress or Progress()
    order = _spatial_order(points)
    x = np.ascontiguousarray(points[order].T)
    boxes = 2 ** max(int(np.ceil(np.log2(len(order) / _BOX))), 0)
    edges = np.linspace(0, len(order), boxes + 1).astype(np.int64)
    bounds = np.array([end.reduceat(x, edges[:-1], axis=1) for end in (np.minimum, np.maximum)])
    labels, nearest = np.zeros(len(order), np.int64), np.full(len(order), np.inf)
    loads = np.full((2, boxes), np.inf)  # each box's largest and total squared distance
    state = (x, edges.astype(np.uint64), bounds, labels, nearest, loads)
    draws = np.random.default_rng(seed).random((groups, 2 + int(np.log(groups))))
    centres, step = np.zeros((groups, len(x))), _WORK // (boxes * _BOX) + 16
    for first in range(0, groups, step):
        progress.report(0.5 * first / groups, "seeding the groups")
        _seed(*state, centres, draws, first, min(first + step, groups))
    inertia = np.inf
    for iteration in range(_MAX_ITERATIONS):
        _recentre(*state, centres)
        for first in range(0, groups, 8 * step):
            progress.report(0.5 + 0.5 * iteration / (iteration + 10), "grouping")
            _assign(*state, centres, first, min(first + 8 * step, groups))
        before, inertia = inertia, float(loads[1].sum())
        if before - inertia <= _TOLERANCE * inertia:
            break
    found = np.empty_like(labels)
    found[order] = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return found


def _spatial_order(points: Floats) -> Integers:
    from scipy.spatial import KDTree

    canonical = np.argsort(points @ np.sqrt(np.arange(2.0, points.shape[1] + 2)))
    tree = KDTree(points[canonical], leafsize=_BOX)
    return np.asarray(canonical[tree.indices], np.int64)


@compiled_sum
def _claim(
    x: Floats,
    edges: Edges,
    bounds: Floats,
    labels: Integers,
    nearest: Floats,
    loads: Floats,
    centre: Floats,
    label: int,
) -> float:
    """The inertia that a centre would remove. With a label ≥ 0, it takes those points."""
    boxes, gain = len(edges) - 1, 0.0
    gaps, squares = np.zeros(boxes), np.empty(_BOX + 1)
    for j in range(len(x)):
        at = centre[j]
        for box in range(boxes):
            gaps[box] += max(bounds[0, j, box] - at, at - bounds[1, j, box], 0.0) ** 2
    for box in range(boxes):
        if gaps[box] >= loads[0, box]:
            continue
        start, size = edges[box], edges[box + 1] - edges[box]
        for i in range(size):
            squares[i] = 0.0
        for j in range(len(x)):
            at = centre[j]
            for i in range(size):
                squares[i] += (x[j, start + i] - at) ** 2
        won = 0.0
        for i in range(size):
            won += max(nearest[start + i] - squares[i], 0.0)
        gain += won
        if label >= 0 and won > 0:
            worst = total = 0.0
            for i in range(size):
                labels[start + i] = label if squares[i] < nearest[start + i] else labels[start + i]
                nearest[start + i] = min(squares[i], nearest[start + i])
                worst, total = max(worst, nearest[start + i]), total + nearest[start + i]
            loads[0, box], loads[1, box] = worst, total
    return gain


@compiled
def _seed(
    x: Floats,
    edges: Edges,
    bounds: Floats,
    labels: Integers,
    nearest: Floats,
    loads: Floats,
    centres: Floats,
    draws: Floats,
    first: int,
    stop: int,
) -> None:
    """Each centre is the best of a few points, drawn with odds that are their squared distance."""
    for label in range(first, stop):
        centre, total = centres[label], 0.0
        for box in range(len(edges) - 1):
            total += loads[1, box]
        best, most = int(draws[0, 0] * len(labels)), -1.0
        for trial in range(draws.shape[1] if label else 0):
            left, box = draws[label, trial] * total, 0
            while box < len(edges) - 2 and left >= loads[1, box]:
                left, box = left - loads[1, box], box + 1
            point = int(np.int64(edges[box]))
            while point < len(labels) - 1 and left >= nearest[point] and total > 0:
                left, point = left - nearest[point], point + 1
            for j in range(len(x)):
                centre[j] = x[j, point]
            gain = _claim(x, edges, bounds, labels, nearest, loads, centre, -1 - trial)
            if gain > most:
                best, most = point, gain
        for j in range(len(x)):
            centre[j] = x[j, best]
        _claim(x, edges, bounds, labels, nearest, loads, centre, label)


@compiled
def _recentre(
    x: Floats,
    edges: Edges,
    bounds: Floats,
    labels: Integers,
    nearest: Floats,
    loads: Floats,
    centres: Floats,
) -> None:
    sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
    for i in range(len(labels)):
        sizes[labels[i]] += 1
        for j in range(len(x)):
            sums[labels[i], j] += x[j, i]
    for label in range(len(centres)):
        for j in range(len(x) if sizes[label] else 0):
            centres[label, j] = sums[label, j] / sizes[label]
    for box in range(len(edges) - 1):
        worst = total = 0.0
        for point in range(edges[box], edges[box + 1]):
            square = 0.0
            for j in range(len(x)):
                square += (x[j, point] - centres[labels[point], j]) ** 2
            nearest[point], worst, total = square, max(worst, square), total + square
        loads[0, box], loads[1, box] = worst, total


@compiled
def _assign(
    x: Floats,
    edges: Edges,
    bounds: Floats,
    labels: Integers,
    nearest: Floats,
    loads: Floats,
    centres: Floats,
    first: int,
    stop: int,
) -> None:
    for label in range(first, stop):
        _claim(x, edges, bounds, labels, nearest, loads, centres[label], label)
