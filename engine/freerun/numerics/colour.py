"""The colour of residuals, and the covariance of least-squares estimates under it."""

from collections.abc import Iterator, Sequence

import numpy as np

from freerun.core import Floats, Progress
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import divide, memory
from freerun.numerics.least_squares import Factors, Rows, floored_cholesky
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
        # Short pieces leave few products at long lags, and chance would pass for colour there.
        usual = int(np.diff(edges) @ np.diff(edges)) // max(int(edges[-1]), 1)
        order = min(_MAX_ORDER, int(edges[-1]) // 10, usual // 4 + 1)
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
    parts: Sequence[Rows],
    factors: Factors,
    colours: Sequence[tuple[Floats, float]],
    variances: Floats,
    progress: Progress,
) -> Floats:
    """(J'J)^-1 J' S J (J'J)^-1, where S is the residuals' covariance under their AR models.

    With several outputs the rows take them in turn. Each has its colour, and `variances` is their
    covariance within one sample.
    """
    whitener = factors.directions / factors.singular  # J @ whitener has orthonormal columns
    tails, size = [tail for tail, _ in colours], whitener.shape[1]
    if not size or (len(tails) == 1 and not len(tails[0])):
        white: Floats = variances[0, 0] * whitener @ whitener.T
        return white
    shares = np.sqrt([share for _, share in colours])
    mixing = floored_cholesky(variances * np.outer(shares, shares)).T
    plain, coloured, rows = np.zeros((size, size)), np.zeros((size, size)), 0
    for block, through_colour in _coloured_blocks(parts, whitener, tails):
        progress.check()
        plain += block @ block.T
        mixed = (mixing @ through_colour).reshape(size, -1)
        coloured += mixed @ mixed.T
        rows += block.shape[1]
        if (
            not len(tails) * 50 * max(memory(t, rows, 0.05) for t in tails)
            <= rows
            < factors.rows / 2
        ):
            continue
        # Once the rows so far look like the whole record, the others add nothing.
        weights, vectors = np.linalg.eigh(plain)
        if weights[0] > 0.7 * rows / factors.rows and weights[-1] < 1.4 * rows / factors.rows:
            root = (vectors * weights**-0.5) @ vectors.T
            coloured = root @ coloured @ root
            break
    result: Floats = whitener @ coloured @ whitener.T
    return result


def _coloured_blocks(
    parts: Sequence[Rows], whitener: Floats, tails: list[Floats]
) -> Iterator[tuple[Floats, Floats]]:
    """The orthonormal Jacobian: as (columns, rows), and filtered as (columns, outputs, samples)."""
    order, shape = max(1, *map(len, tails)), (whitener.shape[1], len(tails))
    ring_out = max(memory(tail, 200_000, 1e-3) for tail in tails)

    def carried_on(past: Floats, block: Floats) -> Floats:
        buffer = np.empty((*shape, order + block.shape[2]))
        buffer[..., :order], buffer[..., order:] = past[..., -order:], block
        for column in buffer:
            for signal, tail in zip(column, tails, strict=True):
                divide(signal, tail, order)
        return buffer

    for part in parts:
        buffer = np.zeros((*shape, order))
        for raw in part.blocks():
            block = whitener.T @ raw.T[:-1]
            buffer = carried_on(buffer, block.reshape(shape[0], -1, shape[1]).transpose(0, 2, 1))
            yield block, buffer[..., order:]
        yield np.zeros((shape[0], 0)), carried_on(buffer, np.zeros((*shape, ring_out)))[..., order:]
