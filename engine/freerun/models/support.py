"""Where a model's data lie, in inputs scaled to a mean of zero and a spread of one."""

from typing import Self

import numpy as np

from freerun.core import Array, Floats, Mask, Value

_MARGIN = 0.1  # of an input's range; one fresh row in a few passes the extremes by a little
_USUAL, _SLACK = 0.95, 1.5  # the quantile of the rows' spacing, and how far beyond it is far
_SPACINGS = 2000
_SHRINKAGE = 0.02


class Support(Value):
    """A point is outside if it is well beyond an input's range, or far from every row."""

    kind = "support"

    rows: Array  # distinct
    reach: float

    @classmethod
    def of(cls, rows: Floats) -> Self:
        from scipy.spatial import KDTree

        rows = np.unique(rows, axis=0)
        some = rows[:: len(rows) // _SPACINGS + 1]
        spacings = KDTree(rows).query(some, [2])[0] if len(rows) > 1 else np.zeros(1)
        return cls(rows=rows, reach=_SLACK * float(np.quantile(spacings, _USUAL)))

    def excludes(self, points: Floats) -> Mask:
        from scipy.spatial import KDTree

        low, high = self.rows.min(axis=0), self.rows.max(axis=0)
        outside: Mask = (np.abs(points - (low + high) / 2) > (0.5 + _MARGIN) * (high - low)).any(1)
        # Most points have a neighbour well within reach, which a rough search finds much sooner.
        tree, doubtful = KDTree(self.rows), np.flatnonzero(~outside)
        for roughness in (3, 0):
            doubtful = doubtful[tree.query(points[doubtful], eps=roughness)[0] > self.reach]
        outside[doubtful] = True
        return outside


def input_correlation(scaled: Floats) -> Floats:
    """From the rows in which both inputs of a pair are known, made positive definite."""
    known, zeroed = np.isfinite(scaled) * 1.0, np.clip(np.nan_to_num(scaled), -5, 5)
    values, vectors = np.linalg.eigh(zeroed.T @ zeroed / (known.T @ known + 2))
    correlation: Floats = vectors * (np.maximum(values, 0) + _SHRINKAGE) @ vectors.T
    return correlation


def filled(scaled: Floats, correlation: Floats) -> Floats:
    """With each empty cell at the value that the row's other inputs make likeliest."""
    empty, result = np.isnan(scaled), np.array(scaled)
    rows = np.flatnonzero(empty.any(axis=1))
    patterns, which, counts = np.unique(
        empty[rows], return_inverse=True, return_counts=True, axis=0
    )
    groups = np.split(rows[np.argsort(which, kind="stable")], counts.cumsum()[:-1])
    for gaps, group in zip(patterns, groups, strict=False):
        known = correlation[~gaps]
        slopes = np.linalg.solve(known[:, ~gaps], known[:, gaps])
        result[np.ix_(group, gaps)] = scaled[np.ix_(group, ~gaps)] @ slopes
    return result
