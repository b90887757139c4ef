"""Nadaraya-Watson and local-linear estimates, a block of queries at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.numerics.compiled import compiled

Window = Literal["triangular", "parabolic", "gaussian"]
WIDENING = 1.5  # an empty box grows to this many times the distance of the nearest point
_CUT, _NEAR = 50.0, 14.0  # squared widths; what is cut weighs under exp(-18) of the nearest point
_BLOCK = 1 << 16
_FAR = 1e300


@dataclass(frozen=True)
class LeftOut:
    """Each query is the centre in `rows`, and ignores those within `gap` of its position."""

    rows: Integers
    positions: Integers
    gap: int

    def hidden(self, queries: Integers, centres: Integers) -> Mask:
        own, others = self.positions[self.rows[queries], None], self.positions[centres]
        return (others >= own - self.gap) & (others <= own + self.gap)


def squared_distances(a: Floats, b: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(a, b, "sqeuclidean")
    return distances


def box_distances(a: Floats, b: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(a, b, "chebyshev")
    return distances


def box_weights(a: Floats, b: Floats, window: Window, reach: Floats | float = 1.0) -> Floats:
    """The product over columns of a window that ends at a distance of `reach`."""
    a, b, reaches = (np.array(x, order="C") for x in (a, b, np.ravel(reach) * np.ones(len(a))))
    return _box_weights(a, b, window == "triangular", reaches)


@compiled
def _box_weights(a: Floats, b: Floats, triangular: bool, reaches: Floats) -> Floats:
    weights = np.empty((len(a), len(b)))
    for i in range(len(a)):
        scale = 1 / reaches[i]
        for j in range(len(b)):
            weight = 1.0
            for k in range(a.shape[1]):
                z = abs(a[i, k] - b[j, k]) * scale
                weight *= max(1 - (z if triangular else z * z), 0.0)
            weights[i, j] = weight
    return weights


def spread_sums(shares: Floats, a: Floats, b: Floats) -> Floats:
    """For each column k, the sum of shares[i, j] (a[i, k] - b[j, k])^2."""
    crossed = np.einsum("ik,ik->k", a, shares @ b)
    sums: Floats = shares.sum(axis=1) @ a**2 + shares.sum(axis=0) @ b**2 - 2 * crossed
    return sums


class Smoother:
    """The weighted mean of `values` near a query or, if `linear`, their weighted plane."""

    def __init__(
        self, centres: Floats, values: Floats, window: Window, linear: bool, widen: bool = False
    ) -> None:
        self.centres, self.values = np.ascontiguousarray(centres), values
        self.window, self.linear, self.widen = window, linear, widen
        self._pairs = np.triu_indices(centres.shape[1])
        columns = [np.ones(len(values)), values]
        if linear:
            products = centres[:, self._pairs[0]] * centres[:, self._pairs[1]]
            columns += [centres, centres * values[:, None], products]
        self._moments = np.ascontiguousarray(np.column_stack(columns))

    def estimate(
        self, queries: Floats, widths: Floats, ridge: float, left_out: LeftOut | None = None
    ) -> Floats:
        """NaN where no centre has any weight. `ridge` shrinks the slopes of the plane."""
        estimates = np.empty(len(queries))
        for rows, near, weights in self._blocks(queries / widths, widths, left_out):
            estimates[rows] = self._solve(queries[rows], weights @ self._moments[near], ridge)[0]
        return estimates

    def loss(self, widths: Floats, ridge: float, left_out: LeftOut) -> tuple[float, Floats]:
        """The sum of squared left-out errors, with its gradient in the logs of widths and ridge.

        An undefined estimate counts as zero, which is the mean of centred values.
        """
        queries, targets = self.centres[left_out.rows], self.values[left_out.rows]
        loss, gradient = 0.0, np.zeros(len(widths) + 1)
        for rows, near, weights in self._blocks(queries / widths, widths, left_out):
            sums, x = weights @ self._moments[near], self.centres[near]
            estimates, middle, slopes, lever = self._solve(queries[rows], sums, ridge)
            errors = np.nan_to_num(estimates) - targets[rows]
            loss += float(errors @ errors)
            # shares[i, j] is the derivative of the squared error i in the log of weight j.
            pull = 2 * errors / np.where(sums[:, 0] > 0, sums[:, 0], np.inf)
            level = np.nan_to_num(estimates) - np.einsum("ik,ik->i", slopes, queries[rows])
            shares = self.values[near] - level[:, None]
            if self.linear:
                shares -= slopes @ x.T
                shares *= lever @ x.T + (1 - np.einsum("ik,ik->i", lever, middle))[:, None]
                shrinkage = ridge * np.einsum("ik,ik->i", lever, slopes)
                shares -= shrinkage[:, None]
                gradient[-1] -= 2 * errors @ shrinkage
            shares *= weights
            shares *= pull[:, None]
            gradient[:-1] += self._by_width(shares, queries[rows] / widths, x / widths)
        return loss, gradient

    def _by_width(self, shares: Floats, a: Floats, b: Floats) -> Floats:
        if self.window == "gaussian":
            return spread_sums(shares, a, b)
        power, sums = 1 if self.window == "triangular" else 2, []
        for left, right in zip(a.T, b.T, strict=True):
            z = np.abs(left[:, None] - right) ** power
            sums.append(power * np.vdot(shares, z / np.where(z < 1, 1 - z, np.inf)))
        return np.array(sums)

    def _solve(
        self, queries: Floats, sums: Floats, ridge: float
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The estimates, the weighted mean of the centres, the slopes, and the queries' lever."""
        count, defined = queries.shape[1], sums[:, 0] > 0
        means = sums / np.where(defined, sums[:, 0], 1)[:, None]
        level = np.where(defined, means[:, 1], np.nan)
        if not self.linear:
            zeros = np.zeros(queries.shape)
            return level, zeros, zeros, zeros
        middle, crossed, products = np.split(means[:, 2:], [count, 2 * count], axis=1)
        spread = np.empty((len(queries), count, count))
        spread[:, *self._pairs] = spread[:, *self._pairs[::-1]] = products
        spread += ridge * np.eye(count) - middle[:, :, None] * middle[:, None]
        sides = np.stack([crossed - middle * means[:, 1:2], queries - middle], axis=2)
        slopes, lever = np.linalg.solve(spread, sides).transpose(2, 0, 1)
        return level + np.einsum("ik,ik->i", slopes, queries - middle), middle, slopes, lever

    def _blocks(
        self, queries: Floats, widths: Floats, left_out: LeftOut | None
    ) -> Iterator[tuple[Integers, Integers, Floats]]:
        """Queries that lie together, the centres that count for them, and their weights."""
        from scipy.spatial import KDTree

        centres, everyone = self.centres / widths, np.arange(len(self.centres))
        size = max(_BLOCK // len(centres), 32)
        order = KDTree(queries).indices if len(queries) > size else np.arange(len(queries))
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            near = everyone if len(order) <= size else self._near(queries[rows], centres)
            if 0 < len(near) < 0.8 * len(centres):
                hidden = left_out.hidden(rows, near) if left_out else None
                weights, lonely = self._weights(queries[rows], centres[near], hidden)
                yield rows[~lonely], near, weights[~lonely] if lonely.any() else weights
                rows = rows[lonely]
            if len(rows):
                hidden = left_out.hidden(rows, everyone) if left_out else None
                yield rows, everyone, self._weights(queries[rows], centres, hidden)[0]

    def _near(self, queries: Floats, centres: Floats) -> Integers:
        low, high = queries.min(axis=0), queries.max(axis=0)
        gaps = np.maximum(np.abs(centres - (low + high) / 2) - (high - low) / 2, 0)
        reach = _CUT if self.window == "gaussian" else centres.shape[1]
        return np.flatnonzero(np.einsum("jk,jk->j", gaps, gaps) < reach)

    def _weights(
        self, queries: Floats, centres: Floats, hidden: Mask | None
    ) -> tuple[Floats, Mask]:
        """Also which queries are so far from these centres that others may count too."""
        gaussian, lonely = self.window == "gaussian", np.zeros((len(queries), 1), bool)
        if gaussian or self.widen:
            distances = (squared_distances if gaussian else box_distances)(queries, centres)
            if hidden is not None:
                distances[hidden] = _FAR
            nearest = distances.min(axis=1, keepdims=True)
            lonely = nearest > _NEAR if gaussian else nearest >= 1
        if gaussian:  # relative to the nearest centre, so that they never all vanish
            distances -= nearest
            np.minimum(distances, 200.0, out=distances)  # exp is slow where it underflows
            distances *= -0.5
            weights = np.exp(distances, out=distances)
        else:
            reach = np.where(lonely, WIDENING * nearest, 1.0) if self.widen else 1.0
            weights = box_weights(queries, centres, self.window, reach)
        if hidden is not None:
            weights[hidden] = 0
        return weights, lonely[:, 0]
