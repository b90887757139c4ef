"""Experiments in one row, for regressions with long lags that must not reach across a join."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.data.dataset import Dataset
from freerun.data.opening import is_step_test, opens_steady
from freerun.numerics.vectors import mean_and_spread, rescale


@dataclass(frozen=True)
class Lineup:
    """Each experiment follows a lead. Before one that opens at rest, the lead holds its first
    values, so that an early step is not lost to the lags. Any other lead is unknown.
    """

    signals: Floats  # the inputs, the outputs and a constant; standardised, and 0 where unknown
    known: Mask  # (inputs and outputs, columns)
    spread: Floats  # by which each was divided
    places: list[slice]  # the columns of each experiment

    @classmethod
    def of(cls, data: Dataset, lead: int) -> Self:
        columns = [*data.u.T, *data.y.T]
        places = [
            slice(rows.start + n * lead, rows.stop + n * lead)
            for n, rows in enumerate(data.rows, 1)
        ]
        signals = np.full((len(columns) + 1, places[-1].stop), np.nan)
        signals[-1] = 1.0
        spreads = np.ones(len(columns))
        for k, column in enumerate(columns):
            mean, spread, _ = mean_and_spread(column)
            spreads[k] = spread if spread > 0 else 1.0
            for rows, place in zip(data.rows, places, strict=True):
                rescale(signals[k, place], column[rows], mean, 1 / spreads[k])
        for rows, place in zip(data.rows, places, strict=True):
            u = signals[: len(data.inputs), place]
            if _rests(u.T, data.y[rows]):
                signals[:, place.start - lead : place.start] = signals[:, place.start, None]
        known = np.isfinite(signals[:-1])
        signals[:-1][~known] = 0.0
        return cls(signals, known, spreads, places)

    @property
    def recorded(self) -> Mask:
        """The columns that are no lead."""
        recorded = np.zeros(self.signals.shape[1], bool)
        for place in self.places:
            recorded[place] = True
        return recorded

    def history(self, channels: slice) -> Integers:
        """For each column, how many in a row up to it have all of these channels."""
        return run_lengths(np.logical_and.reduce(self.known[channels], axis=0))


def run_lengths(mask: Mask) -> Integers:
    """For each row, how many in a row up to it are True."""
    rows = np.arange(len(mask))
    return rows - np.maximum.accumulate(np.where(mask, -1, rows))


def bridged(x: Floats, known: Mask) -> Floats:
    """With straight lines across what is not known."""
    if known.all() or not known.any():
        return np.nan_to_num(x)
    return np.asarray(np.interp(np.arange(len(x)), np.flatnonzero(known), x[known]))


def _rests(u: Floats, y: Floats) -> bool:
    if not u.shape[1]:
        return False
    if not np.isfinite(u.sum()):
        u = np.column_stack([bridged(x, np.isfinite(x)) for x in u.T])
    return is_step_test(u) or opens_steady(u, y)
