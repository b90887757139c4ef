"""The colour of residuals, and the covariance of least-squares estimates under it."""

from collections.abc import Iterator, Sequence

import numpy as np

from freerun.core import Floats, Progress
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import divide, memory
from freerun.numerics.least_squares import Factors
from freerun.numerics.regressors import Regressors
from freerun.numerics.vectors import dot

_MAX_ORDER = 30
_PENALTY = 3.0  # per coefficient; Akaike's 2 too often finds colour in white noise


def autoregression(pieces: Sequence[Floats]) -> tuple[Floats, float]:
    """A stable AR model of separate stretches of one signal, by Burg's method.

    Returns the polynomial's tail, and the share of the variance that it leaves unexplained.
    A long record is read only as far as the model's own memory calls for.
    """
    total, wanted = sum(map(len, pieces)), 2048
    while True:
        chosen = _first(pieces, wanted)
        edges = np.cumsum([0, *map(len, chosen)])
        order = min(_MAX_ORDER, int(edges[-1]) // 10)
        tail, share = _burg(np.concatenate(chosen), edges, order)
        if wanted >= total or 50 * memory(tail, total, 0.05) <= wanted:
            return tail, share
        wanted *= 8


def _first(pieces: Sequence[Floats], count: int) -> list[Floats]:
    chosen = []
    for piece in pieces:
        if count > 0:
            chosen.append(piece[:count])
        count -= len(piece)
    return chosen


@compiled
def _burg(x: Floats, edges: np.typing.NDArray[np.int64], max_order: int) -> tuple[Floats, float]:
    forward, backward = x, x.copy()
    tail, best = np.zeros(max_order), np.zeros(0)
    share = best_share = 1.0
    best_score = 0.0
    for order in range(1, max_order + 1):
        cross = energy = 0.0
        for piece in range(len(edges) - 1):
            start, stop = edges[piece], edges[piece + 1]
            if stop - start > order:
                ahead, behind = forward[start + order : stop], backward[start : stop - order]
                cross += dot(ahead, behind)
                energy += dot(ahead, ahead) + dot(behind, behind)
        if not energy > 0 or order > len(best) + 12:
            break
        reflection = min(max(-2 * cross / energy, -0.999999), 0.999999)
        for piece in range(len(edges) - 1):
            start, stop = edges[piece], edges[piece + 1]
            if stop - start > order:
                ahead, behind = forward[start + order : stop], backward[start : stop - order]
                for t in range(len(ahead)):
                    f, b = ahead[t], behind[t]
                    ahead[t], behind[t] = f + reflection * b, b + reflection * f
        previous = tail.copy()
        for k in range(order - 1):
            tail[k] += reflection * previous[order - 2 - k]
        tail[order - 1] = reflection
        share *= 1 - reflection**2
        score = len(x) * np.log(share) + _PENALTY * order
        if score < best_score:
            best, best_score, best_share = tail[:order].copy(), score, share
    return best, best_share


def covariance(
    parts: Sequence[Regressors],
    factors: Factors,
    colour: tuple[Floats, float],
    variance: float,
    progress: Progress,
) -> Floats:
    """(J'J)^-1 J' S J (J'J)^-1, where S is the residuals' covariance under their AR model."""
    whitener = factors.directions / factors.singular  # J @ whitener has orthonormal columns
    tail, share = colour
    if not len(tail) or not whitener.size:
        return variance * whitener @ whitener.T
    size = whitener.shape[1]
    plain, coloured, rows = np.zeros((size, size)), np.zeros((size, size)), 0
    for block, through_colour in _coloured_blocks(parts, whitener, tail):
        progress.check()
        plain += block @ block.T
        coloured += through_colour @ through_colour.T
        rows += block.shape[1]
        weights, vectors = np.linalg.eigh(plain * factors.rows / rows)
        # Once the rows so far look like the whole record, the others add nothing.
        typical = weights[0] > 0.7 and weights[-1] < 1.4
        if typical and 50 * memory(tail, rows, 0.05) <= rows < factors.rows / 2:
            root = (vectors * (weights * rows / factors.rows) ** -0.5) @ vectors.T
            coloured = root @ coloured @ root
            break
    result: Floats = variance * share * whitener @ coloured @ whitener.T
    return result


def _coloured_blocks(
    parts: Sequence[Regressors], whitener: Floats, tail: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of the orthonormal Jacobian as (columns, rows), plain and through the AR filter."""
    order, size = len(tail), whitener.shape[1]
    ring_out = memory(tail, 200_000, 1e-3)

    def carried_on(past: Floats, block: Floats) -> Floats:
        buffer = np.concatenate([past[:, -order:], block], axis=1)
        for column in buffer:
            divide(column, tail, order)
        return buffer

    for part in parts:
        buffer = np.zeros((size, order))
        for raw in part.blocks():
            block = whitener.T @ raw.T[:-1]
            buffer = carried_on(buffer, block)
            yield block, buffer[:, order:]
        yield np.zeros((size, 0)), carried_on(buffer, np.zeros((size, ring_out)))[:, order:]
