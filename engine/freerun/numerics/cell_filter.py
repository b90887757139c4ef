"""The likelihood of y = G2 f(x0 + w) + e, by a filter that keeps a Gaussian over the state.

Given x, a step is linear and Gaussian, so each output costs one integral over x. The posterior's
mean and covariance are then matched. That is exact where G2 has no memory and w is white.

All lanes (see `cell_integral`) run side by side, which gives every sample's scores in one pass.
"""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask
from freerun.numerics.cell_integral import LOOK, MEAN, NOISE, ON_X, ON_Z, VARIANCE, integrate
from freerun.numerics.compiled import compiled

_UNSEEN = 1e12  # the noise variance of a missing output


@dataclass(frozen=True)
class Lanes:
    """Each array's last axis is the lanes."""

    edges: Floats  # of the cells, shared by all lanes
    lines: Floats  # (cells, 2): intercept and slope, and in lanes after the first their changes
    b: Floats  # G2's numerator
    f: Floats  # and its denominator, from the leading 1
    level: Floats  # added to the output
    reflections: Floats  # of w's autoregression
    process: Floats  # the standard deviation of w
    measurement: Floats  # and that of e


def autoregression_of(reflections: Floats) -> Floats:
    """The tail of the stable polynomial with these reflection coefficients, along axis 0."""
    tail = reflections[:0]
    for reflection in reflections:
        tail = np.concatenate([tail + reflection * tail[::-1], reflection[None]])
    return tail


def log_likelihoods(lanes: Lanes, x: Floats, y: Floats) -> Floats:
    """(samples, lanes): log p(y[t] | earlier y) in lane 0, and its change in the others.

    `x` is (samples, lanes), without w. The state of G2 starts as unknown.
    """
    width, colour = x.shape[1], max(len(lanes.reflections), 1)
    order = max(len(lanes.b), len(lanes.f), 2) - 1
    b, f = (np.pad(p, ((0, order + 1 - len(p)), (0, 0))) for p in (lanes.b, lanes.f))
    # The state is w's past, then G2's in transposed direct form. The last column takes f(x).
    size = colour + order
    step = np.zeros((size, size + 1, width))
    step[0, : len(lanes.reflections)] = -autoregression_of(lanes.reflections)
    step[range(1, colour), range(colour - 1)] = step[
        range(colour, size - 1), range(colour + 1, size)
    ] = 1
    step[colour:, colour], step[colour:, size] = -f[1:], b[1:] - f[1:] * b[0]
    fresh = lanes.process**2 * np.prod(1 - lanes.reflections**2, axis=0)
    mean, covariance = np.zeros((size + 1, width)), np.zeros((size + 1, size + 1, width))
    covariance[range(colour), range(colour)] = lanes.process**2
    covariance[range(colour, size), range(colour, size)] = 10.0 * step[colour:].any()
    constants = np.array([b[0], lanes.level, lanes.measurement**2, fresh])
    out, lines = np.empty(x.shape), np.ascontiguousarray(lanes.lines)
    used = np.asarray(step.any(axis=2), bool)
    tables = (lanes.edges, lines, constants, step, used)
    _run(np.ascontiguousarray(x), np.array(y), *tables, colour, mean, covariance, out)
    return out


@compiled
def _run(
    x: Floats,
    y: Floats,
    edges: Floats,
    lines: Floats,
    constants: Floats,
    step: Floats,
    used: Mask,
    r: int,
    mean: Floats,
    cov: Floats,
    out: Floats,
) -> None:
    """State 0 is w, and state `r` is the share of y that comes from the past."""
    size, lanes = step.shape[0], x.shape[1]
    problem, found, work = np.empty((6, lanes)), np.empty((6, lanes)), np.empty((len(lines) + 6, 6))
    # Given x and y, each state is by_x x + by_z z plus a part with no tie to either.
    with_x, with_y = np.zeros((size + 1, lanes)), np.zeros((size + 1, lanes))
    by_x, by_z = np.zeros((size + 1, lanes)), np.ones((size + 1, lanes))
    half, moved = np.empty((size, size + 1, lanes)), np.empty((size, lanes))
    for t in range(len(y)):
        seen = y[t] == y[t]
        for n in range(lanes):
            on_x = cov[r, 0, n] / cov[0, 0, n]
            problem[MEAN, n], problem[VARIANCE, n] = x[t, n] + mean[0, n], cov[0, 0, n]
            problem[LOOK, n] = (y[t] if seen else 0.0) - constants[1, n] - mean[r, n]
            problem[ON_X, n], problem[ON_Z, n] = on_x, constants[0, n]
            own = constants[2, n] if seen else _UNSEEN
            problem[NOISE, n] = own + max(cov[r, r, n] - on_x * cov[r, 0, n], 0.0)
        integrate(problem, edges, lines, found, work)
        for n in range(lanes):
            out[t, n] = found[0, n]
            found[3, n] -= found[1, n] * found[1, n]
            found[4, n] -= found[1, n] * found[2, n]
            found[5, n] -= found[2, n] * found[2, n]
            found[1, n] -= problem[MEAN, n] - problem[MEAN, 0]
            mean[size, n] = found[2, n]
        for i in range(size):
            for n in range(lanes):
                with_x[i, n] = cov[i, 0, n] / problem[VARIANCE, n]
                with_y[i, n] = (cov[r, i, n] - cov[i, 0, n] * problem[ON_X, n]) / problem[NOISE, n]
            for n in range(lanes):
                by_x[i, n] = with_x[i, n] - with_y[i, n] * problem[ON_X, n]
                by_z[i, n] = -with_y[i, n] * problem[ON_Z, n]
            for n in range(lanes):
                known = with_y[i, n] * problem[LOOK, n]
                mean[i, n] += known + by_x[i, n] * found[1, n] + by_z[i, n] * found[2, n]
        for i in range(size + 1):
            for j in range(i + 1):
                kept = 1.0 if i < size else 0.0
                for n in range(lanes):
                    cov[i, j, n] = (
                        kept * cov[i, j, n]
                        - with_x[i, n] * with_x[j, n] * problem[VARIANCE, n]
                        - with_y[i, n] * with_y[j, n] * problem[NOISE, n]
                        + by_x[j, n] * (by_x[i, n] * found[3, n] + by_z[i, n] * found[4, n])
                        + by_z[j, n] * (by_x[i, n] * found[4, n] + by_z[i, n] * found[5, n])
                    )
        _advance(step, used, mean, cov, half, moved)
        for n in range(lanes):
            cov[0, 0, n] += constants[3, n]


@compiled
def _advance(
    step: Floats, used: Mask, mean: Floats, cov: Floats, half: Floats, moved: Floats
) -> None:
    """mean = step mean and cov = step cov step', read from cov's lower triangle."""
    size, lanes = moved.shape
    half.fill(0.0)
    moved.fill(0.0)
    for i in range(size):
        for k in range(size + 1):
            if used[i, k]:
                for n in range(lanes):
                    moved[i, n] += step[i, k, n] * mean[k, n]
                for j in range(size + 1):
                    row, column = max(j, k), min(j, k)
                    for n in range(lanes):
                        half[i, j, n] += step[i, k, n] * cov[row, column, n]
    cov.fill(0.0)
    for i in range(size):
        for n in range(lanes):
            mean[i, n] = moved[i, n]
        for j in range(i + 1):
            for k in range(size + 1):
                if used[j, k]:
                    for n in range(lanes):
                        cov[i, j, n] += half[i, k, n] * step[j, k, n]
            for n in range(lanes):
                cov[j, i, n] = cov[i, j, n]
