"""The one regressor builder: a matrix whose columns are delayed copies of a few signals."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.numerics.compiled import compiled
from freerun.numerics.vectors import dot

BLOCK = 4096  # rows handled at once, so that they stay in the cache


def lagged(*groups: tuple[int, Iterable[int]]) -> Integers:
    """A column table with a (signal, lag) row for each lag of each (signal, lags) group."""
    pairs = [(signal, lag) for signal, lags in groups for lag in lags]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def runs_of(mask: Mask) -> Integers:
    """The (start, stop) of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges.reshape(-1, 2)


def span(start: int, stop: int) -> Integers:
    """The runs that hold just these rows."""
    return np.array([[start, stop]] if start < stop else [], dtype=np.int64).reshape(-1, 2)


def runs_from(runs: Integers, first: int) -> Integers:
    return np.maximum(runs[runs[:, 1] > first], first)


@dataclass(slots=True)
class Regressors:
    """The matrix with entries signals[s, t - lag], for (s, lag) in `columns` and t in `runs`.

    It is never built whole. The last column is the target. Lags must not reach before index 0.
    """

    signals: Floats
    columns: Integers
    runs: Integers
    # Orthonormal rows that are projected out of every column. They start at the first run's start.
    nuisance: Floats | None = None
    # Columns are finally replaced by columns @ mixing.
    mixing: Floats | None = None

    def __len__(self) -> int:
        return int((self.runs[:, 1] - self.runs[:, 0]).sum())

    def gram(self) -> Floats:
        gram = _gram(self.signals, self.columns, self.runs)
        if self.nuisance is not None:
            explained = _overlaps(self.nuisance, self.signals, self.columns, self.runs[0, 0])
            gram -= explained.T @ explained
        return gram if self.mixing is None else self.mixing.T @ gram @ self.mixing

    def blocks(self) -> Iterator[Floats]:
        """The matrix in pieces of (rows, columns), from the top."""
        first, last = self.runs[0, 0], self.runs[-1, 1]
        explained = None
        if self.nuisance is not None:
            explained = _overlaps(self.nuisance, self.signals, self.columns, first)
        for start in range(first, last, BLOCK):
            stop = min(start + BLOCK, last)
            block = _gather(self.signals, self.columns, start, stop)
            if self.nuisance is not None and explained is not None:
                basis = self.nuisance[:, start - first : stop - first]
                block[:, : basis.shape[1]] -= explained.T @ basis
            if len(self.runs) > 1:
                rows = np.arange(start, stop)
                block = block[:, self.runs.ravel().searchsorted(rows, side="right") % 2 == 1]
            if block.size:
                yield block.T if self.mixing is None else block.T @ self.mixing


@compiled
def _gram(signals: Floats, columns: Integers, runs: Integers) -> Floats:
    """Where two columns both follow their neighbours by one lag, only the ends are new."""
    count = len(columns)
    gram, piece = np.zeros((count, count)), np.zeros((count, count))
    follows = np.zeros(count, np.bool_)
    for i in range(1, count):
        follows[i] = columns[i, 0] == columns[i - 1, 0] and columns[i, 1] == columns[i - 1, 1] + 1
    for run in range(len(runs)):
        for start in range(runs[run, 0], runs[run, 1], BLOCK // 4):
            stop = min(start + BLOCK // 4, runs[run, 1])
            for i in range(count):
                s, k = columns[i, 0], columns[i, 1]
                for j in range(i + 1):
                    r, m = columns[j, 0], columns[j, 1]
                    if follows[i] and follows[j]:
                        entering = signals[s, start - k] * signals[r, start - m]
                        leaving = signals[s, stop - k] * signals[r, stop - m]
                        piece[i, j] = piece[i - 1, j - 1] + (entering - leaving)
                    else:
                        piece[i, j] = dot(signals[s, start - k : stop - k], signals[r, start - m :])
                    gram[i, j] += piece[i, j]
    for i in range(count):
        for j in range(i):
            gram[j, i] = gram[i, j]
    return gram


@compiled
def _overlaps(basis: Floats, signals: Floats, columns: Integers, first: int) -> Floats:
    overlaps = np.empty((len(basis), len(columns)))
    for i in range(len(basis)):
        for j in range(len(columns)):
            overlaps[i, j] = dot(basis[i], signals[columns[j, 0], first - columns[j, 1] :])
    return overlaps


@compiled
def _gather(signals: Floats, columns: Integers, start: int, stop: int) -> Floats:
    block = np.empty((len(columns), stop - start))
    for j in range(len(columns)):
        source, target = signals[columns[j, 0], start - columns[j, 1] :], block[j]
        for t in range(len(target)):
            target[t] = source[t]
    return block
