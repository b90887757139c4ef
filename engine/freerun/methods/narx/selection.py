"""Forward orthogonal selection with pruning, on a Gram matrix whose last column is the target.

The forward pass is Chen, Billings and Luo's. A term's worth is n log(loss without / loss with).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from freerun.core import Floats
from freerun.numerics.least_squares import floored_cholesky

_NEW = 1e-10  # of a term's energy, that the chosen ones must leave unexplained
_VAGUE = 0.3  # the largest standard error of a weight, where the term is as large as the target
_LEEWAY = 10
_EXACT = 1e-11  # of the target's energy
_SIMPLER = 1e-7  # settles ties, such as u and u³ for a binary input, for the earlier column
_PATIENCE, _ROUNDS, _STEP = 3, 3, 3.0


def significance(candidates: int) -> float:
    """The worth that the best of so many useless terms reaches about once in 200 times."""
    return float(2 * np.log(candidates) + 7)


def ladder(gram: Floats, rows: int, most: int, kept: Sequence[int]) -> Iterator[list[int]]:
    """Ever smaller sets of columns, pruned at ever higher prices. All hold `kept`."""
    gram = unit_diagonal(gram)
    price, chosen = significance(len(gram)), list(kept)
    for _ in range(_ROUNDS):
        generous = forward(gram, chosen, most, rows, price / 3)[0]
        pruned = prune(gram, generous, rows, price, kept)
        before, chosen = chosen, prune(gram, exchange(gram, pruned, rows, kept), rows, price, kept)
        if chosen == before:
            break
    yield prune(gram, generous, rows, price / 3, kept)
    while len(chosen) > max(len(kept), 1):
        yield chosen
        price *= _STEP
        chosen = prune(gram, chosen, rows, price, kept)
    yield chosen


def unit_diagonal(gram: Floats) -> Floats:
    sizes = np.sqrt(gram.diagonal()) + 1e-150
    return np.asarray(gram / sizes / sizes[:, None])


def forward(
    gram: Floats, start: Sequence[int], most: int, rows: float = 1e30, price: float = 0.0
) -> tuple[list[int], list[float]]:
    """The columns in the order taken, and the share of the target that each one explains."""
    count = len(gram) - 1
    most = min(max(most, len(start)), count)
    basis, left, overlap = np.zeros((most, count + 1)), gram.diagonal().copy(), gram[-1].copy()
    favour, misses = 1 - _SIMPLER * np.arange(count), 0
    chosen: list[int] = []
    shares: list[float] = []
    for k in range(most):
        if k < len(start):
            best = start[k]
        else:
            gains = overlap[:-1] ** 2 / left[:-1].clip(_NEW) * favour
            gains *= left[:-1] > _least_new(left[-1], rows)
            best = int(gains.argmax())
            # Two terms may help only together, so a few weak ones are taken on trust.
            misses = 0 if rows * gains[best] > price * left[-1] else misses + 1
            if not gains[best] or misses > _PATIENCE or left[-1] < _EXACT:
                break
        basis[k] = (gram[best] - basis[:k, best] @ basis[:k]) / np.sqrt(max(left[best], _NEW))
        left -= basis[k] ** 2
        left[best] = 0
        overlap -= basis[k] * basis[k, -1]
        chosen.append(best)
        shares.append(float(basis[k, -1] ** 2))
    return chosen, shares


def _least_new(loss: float, rows: float) -> float:
    """Or the lags of a smooth input would fit slow noise, with huge opposing weights."""
    return max(_NEW, loss / rows / _VAGUE**2)


def prune(
    gram: Floats, chosen: Sequence[int], rows: int, price: float, kept: Sequence[int] = ()
) -> list[int]:
    """Drop the least useful column while it is worth less than the price. One always stays."""
    columns = np.array(sorted(chosen))
    inverse, weights, loss = solved(gram, columns)
    inside, fixed = np.ones(len(columns), bool), (columns[:, None] == np.array(kept)).any(axis=1)
    for _ in columns[1:]:
        costs = np.where(inside & ~fixed, weights**2 / np.maximum(inverse.diagonal(), 0.5), np.inf)
        # Later terms can leave an early one next to nothing of its own.
        vague = np.isfinite(costs) & (inverse.diagonal() * _least_new(loss, rows) > _LEEWAY)
        worst = np.where(vague, costs, np.inf).argmin() if vague.any() else costs.argmin()
        if not vague.any() and rows * np.log1p(costs[worst] / loss) >= price:
            break
        share = inverse[worst] / inverse[worst, worst]
        weights -= share * weights[worst]
        inverse -= share[:, None] * inverse[worst]
        inside[worst], loss = False, loss + costs[worst]
    return list(columns[inside].tolist())


def exchange(gram: Floats, chosen: Sequence[int], rows: int, kept: Sequence[int]) -> list[int]:
    """Swap a column for one outside while that lowers the loss: an early choice may be a proxy."""
    columns = np.array(chosen)
    for _ in chosen:
        inverse, weights, loss = solved(gram, columns)
        mixes = inverse @ gram[columns, :-1]
        left = gram.diagonal()[:-1] - np.einsum("ij,ij->j", mixes, gram[columns, :-1])
        overlap = gram[-1, :-1] - weights @ gram[columns, :-1]
        # What every column has left, and shares with the target, once each chosen one is gone.
        sizes = inverse.diagonal()[:, None]
        lefts, overlaps = left + mixes**2 / sizes, overlap + mixes * weights[:, None] / sizes
        gains = overlaps**2 / lefts.clip(_NEW) * (lefts > _least_new(loss, rows))
        gains -= weights[:, None] ** 2 / sizes
        gains[:, columns] = gains[np.isin(columns, kept)] = 0
        out, into = np.unravel_index(gains.argmax(), gains.shape)
        if gains[out, into] < 1e-4 * loss + _EXACT:
            break
        columns[out] = into
    return list(columns.tolist())


def solved(gram: Floats, columns: np.typing.NDArray[np.int64]) -> tuple[Floats, Floats, float]:
    """The inverse Gram matrix of these columns, their weights, and the loss that they leave."""
    root = np.linalg.inv(floored_cholesky(gram[columns][:, columns]))
    projections = root @ gram[columns, -1]
    loss = max(float(gram[-1, -1] - projections @ projections), _EXACT)
    return root.T @ root, projections @ root, loss
