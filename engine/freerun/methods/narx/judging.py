"""Errors on held-out blocks of the estimation data, and when two of them differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from freerun.core import Floats
from freerun.methods.narx.record import FOLDS, Record

Advance = Callable[[int, Floats, int, int], int]
"""With a fold's model, run the signals free from a row to a row; returns the row reached."""
ALL_FOLDS = tuple(range(FOLDS))
NEGLIGIBLE = 0.02  # of a mean square
PLAIN = 0.25  # a difference that counts however much the blocks disagree
_BATCHES = 20
_EXACT = 1e-10


@dataclass(frozen=True)
class Score:
    batches: Floats  # (outputs, batches): parts of the mean square error, in variances

    @classmethod
    def of_runs(cls, record: Record, runs: Floats, folds: Sequence[int] = ALL_FOLDS) -> Self:
        """From `held_out`, or the median of several."""
        spans = [slice(a, b) for fold in folds for _, a, b in record.held_out_runs[fold]]
        measured = np.hstack([record.y[:, span] for span in spans])
        low, high = record.scaled_limits[:, :, None]
        known = ~np.isnan(measured)
        errors = np.where(known, measured.clip(low, high) - runs.clip(low, high), 0)
        errors[~np.isfinite(runs)] = np.inf
        edges = np.unique(np.arange(_BATCHES) * errors.shape[1] // _BATCHES)
        sums = np.add.reduceat(errors**2 + _EXACT, edges, axis=1)
        return cls(sums / known.sum(axis=1, keepdims=True))

    @classmethod
    def of_folds(cls, squares: Floats, rows: int) -> Self:
        """From the (outputs, folds) sums of squared one-step errors."""
        return cls(np.maximum(squares / rows, _EXACT))

    @cached_property
    def error(self) -> float:
        """The geometric mean over the outputs, so that none outweighs the others."""
        return float(self.batches.sum(axis=1).prod() ** (1 / len(self.batches)))

    def ties_with(self, best: "Score", standard_errors: float = 2.0) -> bool:
        if not self.error < (1 + PLAIN) * best.error:
            return False
        excess = ((self.batches - best.batches) / best.batches.sum(axis=1)[:, None]).mean(axis=0)
        luck = standard_errors * excess.std() * np.sqrt(len(excess))
        return bool(excess.sum() <= max(luck, NEGLIGIBLE))


def held_out(record: Record, advance: Advance, folds: Sequence[int] = ALL_FOLDS) -> Floats:
    """The free runs on these folds, end to end, as (outputs, rows); infinite once diverged."""
    parts, past = [], max(record.reach, record.memory)
    for fold in folds:
        for start, first, stop in record.held_out_runs[fold]:
            signals = record.signals[:, start - past : stop].copy()
            outputs = signals[record.inputs :]
            outputs[:, advance(fold, signals, past, signals.shape[1]) :] = np.inf
            parts.append(outputs[:, past + first - start :])
    return np.hstack(parts)
