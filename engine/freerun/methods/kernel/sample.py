"""Scaled rows with their targets, and how to hold some out without a leak."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.numerics.smoothing import LeftOut
from freerun.scoring.holdout import shuffled_positions

FOLDS = 5
_FOLD_ORDER = (2, 4, 0, 3, 1)  # where the first few are enough, they are spread out
_ALIKE = 0.2  # errors that correlate by more tell on each other


@dataclass(frozen=True)
class Sample:
    """Finite `rows`, as (points, columns), and `targets`, both scaled to a spread of about one.

    Rows whose `positions` differ by `gap` or less never forecast each other in a score.
    """

    rows: Floats
    targets: Floats
    positions: Integers
    gap: int = 0

    @classmethod
    def static(cls, rows: Floats, targets: Floats) -> Self:
        """In no order. A row that is repeated whole is held out with its copies."""
        return cls(rows, targets, shuffled_positions(np.column_stack([rows, targets])))

    @classmethod
    def in_time(cls, rows: Floats, targets: Floats) -> Self:
        """In time order. The gap lasts as long as the errors of a plane stay correlated."""
        design = np.column_stack([np.ones(len(rows)), rows])
        errors = targets - design @ np.linalg.lstsq(design, targets)[0]
        gap = 0
        while gap < len(rows) // 25:
            lag = gap + 1 + gap // 4
            if errors[lag:] @ errors[:-lag] <= _ALIKE * (errors @ errors):
                break
            gap = lag
        return cls(rows, targets, np.arange(len(rows)), gap)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, chosen: Mask | Integers) -> Self:
        rows, targets = self.rows[chosen], self.targets[chosen]
        return replace(self, rows=rows, targets=targets, positions=self.positions[chosen])

    def spread(self, most: int) -> Integers:
        """Up to `most` rows, evenly along the positions."""
        order = np.argsort(self.positions, kind="stable")
        return order.take(np.linspace(0, len(self) - 1, min(most, len(self))).round().astype(int))

    def left_out(self, most: int) -> LeftOut:
        return LeftOut(self.spread(most), self.positions, self.gap)

    def folds(self) -> Iterator[tuple[Mask, Mask]]:
        """The rows to fit and to score. Each fold is a block of positions."""
        for fold in (np.array_split(np.unique(self.positions), FOLDS)[i] for i in _FOLD_ORDER):
            if len(fold):
                beyond = np.maximum(fold[0] - self.positions, self.positions - fold[-1])
                yield beyond > self.gap, beyond <= 0
