"""The posterior of a Gaussian X, given one noisy look at X and at Z = f(X).

The look is d = b Z + a X + noise. Its peak can be far narrower than any fixed quadrature, so f is
taken as straight on each of some cells, where the integrals are those of a truncated Gaussian.

Arrays have a last axis of lanes. Lane 0 is integrated. The others hold slightly different
problems, and their results follow to first order, from lane 0's moments up to the fourth.
"""

import math

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled

MEAN, VARIANCE, LOOK, ON_X, ON_Z, NOISE = range(6)  # the rows of a problem
_NEGLIGIBLE = 18.0  # nats below the best cell
_ROOT_HALF, _ROOT_TWO_PI = math.sqrt(0.5), math.sqrt(2 * math.pi)


@compiled
def _tail(t: float) -> float:
    """The Gaussian's mass beyond t ≥ 0, times exp(t² / 2)."""
    if t < 25:
        return 0.5 * math.erfc(t * _ROOT_HALF) * math.exp(0.5 * t * t)
    r = 1 / (t * t)
    return (1 - r * (1 - 3 * r * (1 - 5 * r))) / (t * _ROOT_TWO_PI)


@compiled
def _truncated(low: float, high: float) -> tuple[float, float, float, float, float]:
    """The standard Gaussian's moments 0 to 4 over an interval, relative to its height there."""
    near = min(max(0.0, low), high)
    left, right = (math.exp(0.5 * (near**2 - low**2)), math.exp(0.5 * (near**2 - high**2)))
    if low > 0:
        m0 = _tail(low) - _tail(high) * right
    elif high < 0:
        m0 = _tail(-high) - _tail(-low) * left
    else:
        m0 = 0.5 * (math.erf(high * _ROOT_HALF) - math.erf(low * _ROOT_HALF))
    left, right = left / _ROOT_TWO_PI, right / _ROOT_TWO_PI
    m1 = left - right
    m2 = m0 + low * left - high * right
    m3 = 2 * m1 + low**2 * left - high**2 * right
    return m0, m1, m2, m3, 3 * m2 + low**3 * left - high**3 * right


@compiled
def integrate(problem: Floats, edges: Floats, lines: Floats, out: Floats, work: Floats) -> None:
    """Fill `out` with log p(d) and the posterior means of X, Z, X², XZ and Z².

    X is counted from lane 0's prior mean. `lines` holds each cell's intercept and slope in lane 0,
    and their changes in the other lanes; row 0 of `out` holds changes there too. `work` is
    (cells + 6, at least 6).
    """
    mean, variance, look = problem[MEAN, 0], problem[VARIANCE, 0], problem[LOOK, 0]
    on_x, on_z, noise = problem[ON_X, 0], problem[ON_Z, 0], problem[NOISE, 0]
    cells, lanes, best = len(lines), out.shape[1], -np.inf
    for c in range(cells):
        gain = on_z * lines[c, 1, 0] + on_x
        miss = look - on_z * (lines[c, 0, 0] + lines[c, 1, 0] * mean)
        precision = 1 / (noise + gain * gain * variance)
        centre = gain * variance * miss * precision
        near = min(max(centre, edges[c] - mean), edges[c + 1] - mean)
        height = -0.5 * (near * near / variance + (miss - gain * near) ** 2 / noise)
        work[c, 0], work[c, 1], work[c, 2] = height, centre, precision
        best = max(best, height)
    # Row i, column j: the moment of the i-th result with the j-th term of the change of log p.
    moments = work[cells:]
    for i in range(6):
        for j in range(6):
            moments[i, j] = 0.0
        for lane in range(lanes):
            out[i, lane] = 0.0
    for c in range(cells):
        if not work[c, 0] > best - _NEGLIGIBLE:
            continue
        # On this cell X, Z and the look's error E are straight lines in a standard Gaussian.
        x0, x1 = work[c, 1], math.sqrt(variance * noise * work[c, 2])
        z0, z1 = lines[c, 0, 0] + lines[c, 1, 0] * (mean + x0), lines[c, 1, 0] * x1
        e0, e1 = look - on_z * z0 - on_x * x0, -on_z * z1 - on_x * x1
        m = _truncated((edges[c] - mean - x0) / x1, (edges[c + 1] - mean - x0) / x1)
        weight = math.exp(work[c, 0] - best) * math.sqrt(work[c, 2])
        x, z = (x0, x1, 0.0), (z0, z1, 0.0)
        xx, zz = (x0 * x0, 2 * x0 * x1, x1 * x1), (z0 * z0, 2 * z0 * z1, z1 * z1)
        results = ((1.0, 0.0, 0.0), x, z, xx, (x0 * z0, x0 * z1 + x1 * z0, x1 * z1), zz)
        by_z = ((0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (0.0, 0.0), (x0, x1), (2 * z0, 2 * z1))
        for i in range(6):
            g0, g1, g2 = results[i]
            h0 = weight * (g0 * m[0] + g1 * m[1] + g2 * m[2])
            h1 = weight * (g0 * m[1] + g1 * m[2] + g2 * m[3])
            h2 = weight * (g0 * m[2] + g1 * m[3] + g2 * m[4])
            with_e, with_e1 = e0 * h0 + e1 * h1, e0 * h1 + e1 * h2
            with_x, with_ex = x0 * h0 + x1 * h1, x0 * with_e + x1 * with_e1
            moments[i, 0] += with_e
            moments[i, 1] += z0 * with_e + z1 * with_e1
            moments[i, 2] += with_ex
            moments[i, 3] += e0 * with_e + e1 * with_e1
            moments[i, 4] += with_x
            moments[i, 5] += x0 * with_x + x1 * (x0 * h1 + x1 * h2)
            # Moving this cell's line changes the weights, and Z itself.
            d0, d1 = by_z[i]
            own, own1 = weight * (d0 * m[0] + d1 * m[1]), weight * (d0 * m[1] + d1 * m[2])
            raised = on_z / noise * with_e + own
            tilted = on_z / noise * with_ex + x0 * own + x1 * own1 + mean * raised
            total = out[i, 0] + h0
            for lane in range(lanes):
                out[i, lane] += raised * lines[c, 0, lane] + tilted * lines[c, 1, lane]
            out[i, 0] = total
    mass = out[0, 0]
    for i in range(1, 6):
        out[i, 0] /= mass
    for lane in range(1, lanes):
        shift = problem[MEAN, lane] - mean
        wider = 0.5 * (problem[VARIANCE, lane] - variance) / variance
        noisier = 0.5 * (problem[NOISE, lane] - noise) / noise
        terms = (
            (look - problem[LOOK, lane] - on_x * shift) / noise,
            (problem[ON_Z, lane] - on_z) / noise,
            (problem[ON_X, lane] - on_x) / noise,
            noisier / noise,
            shift / variance,
            wider / variance,
        )
        for i in range(6):
            change = out[i, lane]
            for j in range(6):
                change += moments[i, j] * terms[j]
            out[i, lane] = change / mass
        for i in range(1, 6):
            out[i, lane] += out[i, 0] * (1 - out[0, lane])
        out[0, lane] -= wider + noisier
    out[0, 0] = best + math.log(mass / _ROOT_TWO_PI)
