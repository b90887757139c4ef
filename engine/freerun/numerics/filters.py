"""Linear filters. A polynomial is its coefficients in rising powers of the delay q^-1."""

import numpy as np

from freerun.core import Complexes, Floats
from freerun.numerics.compiled import compiled
from freerun.numerics.vectors import add_scaled

ONE = np.ones(1)
MAX_RADIUS = 1 - 1e-9
_UNROLLED = 8
# A tiny input keeps a decaying state off subnormal numbers, which are slow. Its trace is cut off.
_TINY, _TRACE = 1e-150, 1e-120


@compiled
def add_product(out: Floats, factor: float, coefficients: Floats, lag: int, x: Floats) -> None:
    """out += factor q^-lag P(q) x, with zeros before x."""
    for start in range(0, len(out), 2048):  # in pieces that stay in the cache
        stop = min(start + 2048, len(out))
        for k in range(len(coefficients)):
            first = max(start, lag + k)
            if first < stop and coefficients[k] != 0:
                add_scaled(out[first:stop], factor * coefficients[k], x[first - lag - k :])


@compiled
def divide(x: Floats, tail: Floats, start: int) -> None:
    """x /= 1 + tail[0] q^-1 + ..., in place from `start`; earlier entries are past results."""
    order = len(tail)
    if order == 0:
        return
    if order > _UNROLLED:
        for t in range(start, len(x)):
            total = x[t]
            for k in range(min(order, t), 0, -1):
                total -= tail[k - 1] * x[t - k]
            x[t] = 0.0 if abs(total) < _TRACE else total
        return
    # With the past in registers, a sample costs the latency of one multiply-add.
    a, past = np.zeros(_UNROLLED), np.zeros(_UNROLLED)
    for k in range(order):
        a[k] = tail[k]
        past[k] = x[start - 1 - k] if k < start else 0.0
    a1, a2, a3, a4, a5, a6, a7, a8 = a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
    y1, y2, y3, y4 = past[0], past[1], past[2], past[3]
    y5, y6, y7, y8 = past[4], past[5], past[6], past[7]
    rest = x[start:]
    for t in range(len(rest)):
        older = rest[t] + _TINY - a8 * y8 - a7 * y7 - a6 * y6 - a5 * y5 - a4 * y4
        y = older - a3 * y3 - a2 * y2 - a1 * y1
        y8, y7, y6, y5, y4, y3, y2, y1 = y7, y6, y5, y4, y3, y2, y1, y
        rest[t] = 0.0 if abs(y) < _TRACE else y


def filtered(numerator: Floats, denominator: Floats, x: Floats) -> Floats:
    """x through numerator / denominator from zero state; denominator[0] is 1."""
    out = np.zeros(len(x))
    # Copies, since read-only or strided arguments would each compile the loops again.
    add_product(out, 1.0, np.array(numerator), 0, np.require(x, float, ["C", "W"]))
    divide(out, np.array(denominator[1:]), 0)
    return out


@compiled
def memory(tail: Floats, limit: int, tolerance: float) -> int:
    """The samples, up to `limit`, before the impulse response of 1 / P stays under tolerance."""
    length = 64 + 4 * len(tail)
    while True:
        response = np.zeros(length)
        response[0] = 1.0
        divide(response, tail, 0)
        peak, last = 0.0, 0
        for t in range(length):
            peak = max(peak, abs(response[t]))
            if not abs(response[t]) < tolerance * peak:
                last = t
        if last >= limit or 4 * (last + len(tail)) < 3 * length:
            return min(last + 1, limit)
        length = min(4 * length, 2 * limit + 4 * len(tail))


@compiled
def is_stable(tail: Floats) -> bool:
    """The Schur-Cohn test: whether all roots of 1 + tail[0] q^-1 + ... are in the unit circle."""
    a = tail.copy()
    for order in range(len(a), 0, -1):
        reflection = a[order - 1]
        if not abs(reflection) < 1:
            return False
        for low in range(order // 2):
            high = order - 2 - low
            first, second = a[low], a[high]
            a[low] = (first - reflection * second) / (1 - reflection**2)
            a[high] = (second - reflection * first) / (1 - reflection**2)
    return True


def roots(polynomial: Floats) -> Complexes:
    """The roots in z, without those at the origin or at infinity, which are only delays."""
    used = np.flatnonzero(polynomial)
    if len(used) < 2:
        return np.zeros(0, complex)
    companion = np.eye(used[-1] - used[0], k=-1)
    companion[0] = -polynomial[used[0] + 1 : used[-1] + 1] / polynomial[used[0]]
    return np.linalg.eigvals(companion).astype(complex)


def from_roots(poles: Complexes, order: int) -> Floats:
    """The tail of the monic polynomial with these roots, and the rest at the origin."""
    polynomial = np.zeros(order + 1, complex)
    polynomial[0] = 1
    for pole in poles:
        polynomial[1:] -= pole * polynomial[:-1]
    return polynomial.real[1:].copy()


def stabilised(tail: Floats) -> Floats:
    """The same polynomial with roots outside the unit circle mirrored into it."""
    if is_stable(tail):
        return tail
    poles = roots(np.append(1.0, tail))
    radii = np.abs(poles)
    tail = from_roots(poles / radii * np.minimum(radii, 1 / radii).clip(max=MAX_RADIUS), len(tail))
    margin = 1e-8
    while not is_stable(tail):  # rounding can push a cluster of roots back out
        tail = tail * (1 - margin) ** np.arange(1, len(tail) + 1)
        margin = min(10 * margin, 0.5)
    return tail
