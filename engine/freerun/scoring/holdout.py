"""The split of static rows. They are in no order, so the last third would be no fair sample."""

from dataclasses import dataclass, field

import numpy as np

from freerun.core import Floats, Integers, Mask, frozen
from freerun.data.dataset import Dataset
from freerun.numerics.regressors import runs_of
from freerun.scoring.split import Range, Span, Split
from freerun.scoring.trial import Level, Start, Trial

_FEWEST = 15  # rows; of fewer, none can be spared


@dataclass(frozen=True)
class RowSplit(Split):
    """Row by row. The spans are the ranges that the user chose, and empty if the draw is random."""

    fitted: Mask = field(kw_only=True)
    scored: Mask = field(kw_only=True)
    seed: int = field(kw_only=True)

    @property
    def estimation_data(self) -> Dataset:
        return _rows_of(self.data if self.sealed is None else self.sealed, self.fitted)

    @property
    def overlaps(self) -> bool:
        return bool((self.fitted & self.scored).any())

    @property
    def basis(self) -> str:
        if self.validation:
            return super().basis
        return f"validation data, {self.scored.sum()} rows drawn at random (seed {self.seed})"

    def trial(
        self, rest_levels: tuple[Level, ...], start: Start = "auto", warm_up: int | None = None
    ) -> Trial:
        return Trial.of(_rows_of(self.data, self.scored), warm_up=0)


def split_rows(
    data: Dataset, estimation: Range | None, validation: Range | None, seed: int
) -> RowSplit:
    """With no range, hold out a third at random; with one, the other is the rest."""
    if estimation is None and validation is None:
        positions = shuffled_positions(np.column_stack([data.u, data.y]), seed)
        if (count := positions.max() + 1) >= _FEWEST:
            scored = positions < count // 3
            return RowSplit(data, [], [], fitted=~scored, scored=scored, seed=seed)
        estimation = (0, None)
    fitted, scored = (_mask(data, rows) for rows in (estimation, validation))
    if estimation is None:
        fitted = scored if scored.all() else ~scored
    elif validation is None:
        scored = fitted if fitted.all() else ~fitted
    reason = "none were held out" * bool(fitted.all() and scored.all())
    spans = _spans(data, fitted), _spans(data, scored)
    return RowSplit(data, *spans, reason, fitted=fitted, scored=scored, seed=seed)


def shuffled_positions(table: Floats, seed: int = 0) -> Integers:
    """A random place for each distinct row, whatever the order of the rows and their units."""
    distinct, which = np.unique(np.nan_to_num(table, nan=np.inf), return_inverse=True, axis=0)
    if len(distinct) < _FEWEST:  # a few levels, which repeat by design
        which = which.argsort(kind="stable").argsort()
    return np.random.default_rng(seed).permutation(which.max() + 1)[which]


def _mask(data: Dataset, rows: Range | None) -> Mask:
    mask = np.zeros(len(data), bool)
    for experiment, start, stop in data.cuts(slice(*rows)) if rows else ():
        mask[data.rows[experiment]][start:stop] = True
    return mask


def _spans(data: Dataset, mask: Mask) -> list[Span]:
    runs = (runs_of(mask[rows]).tolist() for rows in data.rows)
    return [Span(i, start, stop) for i, each in enumerate(runs) for start, stop in each]


def _rows_of(data: Dataset, rows: Mask) -> Dataset:
    return data.replace(
        u=frozen(data.u[rows]),
        y=frozen(data.y[rows]),
        extras={name: signal[rows] for name, signal in data.extras.items()},
        lengths=(int(rows.sum()),),
        first_rows=(0,),
    )
