"""The scaled estimation data: which rows make an equation, and how they are held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from freerun.core import Floats, FreerunError, Integers, Mask, Progress
from freerun.data.dataset import Dataset
from freerun.data.excitation import complete_rows
from freerun.data.health.samples import clipping_limits
from freerun.methods.dynamic.options import spread as for_each
from freerun.methods.narx.options import NARXOptions
from freerun.methods.survey import survey
from freerun.models.lagged import DIVERGED
from freerun.numerics.monomials import Monomials, Term, products
from freerun.numerics.regressors import Regressors, lagged, runs_of

FOLDS = 5
_LEAD = 100  # rows that a held-out run is given to forget its start
_MOST_SCORED = 20_000  # rows of one fold
_PIECE = 512  # rows whose terms stay in the cache


@dataclass(frozen=True)
class Record:
    data: Dataset
    signals: Floats  # (inputs then outputs, rows) from the origin, over the spread; NaN is missing
    origin: Floats
    spread: Floats
    limits: Floats  # (2, outputs), in physical units
    reach: int = 0  # the longest lag of an input
    memory: int = 0  # and of an output

    @classmethod
    def of(cls, options: NARXOptions, data: Dataset) -> Self:
        seen = survey(data)
        for channel, size in zip(data.inputs, seen.spread, strict=False):
            if not size:
                raise FreerunError(
                    f"Input '{channel.name}' is constant in the estimation range, so its effect "
                    "cannot be found. Leave it out, or choose a range in which it moves."
                )
        signals = np.array([*data.u.T, *data.y.T])
        signals -= seen.mean[:, None]
        signals /= seen.spread[:, None]
        signals[np.isinf(signals)] = np.nan
        return cls(data, signals, seen.mean, seen.spread, _limits(options, data))

    def about_zero(self) -> Self:
        signals = self.signals + (self.origin / self.spread)[:, None]
        return replace(self, signals=signals, origin=np.zeros(len(signals)))

    @property
    def inputs(self) -> int:
        return len(self.data.inputs)

    @property
    def y(self) -> Floats:
        return self.signals[self.inputs :]

    @cached_property
    def covered(self) -> Floats:
        ends = np.array([np.nanmin(self.signals, axis=1), np.nanmax(self.signals, axis=1)])
        return np.asarray(ends * self.spread + self.origin)

    @cached_property
    def scaled_limits(self) -> Floats:
        return (self.limits - self.origin[self.inputs :]) / self.spread[self.inputs :]

    def bounds(self, fed_back: bool) -> Floats:
        """As `run_free` takes them."""
        inner = np.full(self.limits.shape, [[-np.inf], [np.inf]])
        return np.array([*(self.scaled_limits if fed_back else inner), [DIVERGED] * len(self.y)])

    @cached_property
    def clipped(self) -> Integers:
        """As (outputs, rows): 1 at the upper limit and -1 at the lower."""
        low, high = self.limits[:, :, None]
        return np.asarray((high <= self.data.y.T).astype(int) - (low >= self.data.y.T))

    @cached_property
    def _driven(self) -> Mask:
        """Rows whose inputs are known as far back as they are needed."""
        known = complete_rows(self.signals[: self.inputs].T)
        return self._with_history(known, max(self.reach, self.memory))

    @cached_property
    def usable(self) -> Mask:
        """Rows whose equation holds only measured numbers."""
        known = ~(np.isnan(self.y) | (self.clipped != 0)).any(axis=0)
        return self._driven & self._with_history(known, self.memory)

    def _with_history(self, known: Mask, lags: int) -> Mask:
        found = np.zeros(len(known), bool)
        for rows in self.data.rows:
            for start, stop in runs_of(known[rows]) + rows.start:
                found[start + lags : stop] = True
        return found

    @cached_property
    def rows(self) -> Integers:
        return np.flatnonzero(self.usable)

    @cached_property
    def segments(self) -> list[tuple[int, int]]:
        """The (start, stop) of each free run. It starts where the outputs before are known."""
        found = []
        for rows in self.data.rows:
            for start, stop in runs_of(self._driven[rows]) + rows.start:
                if (usable := self.usable[start:stop]).any():
                    found.append((int(start + usable.argmax()), int(stop)))
        return found

    @cached_property
    def folds(self) -> list[slice]:
        """Blocks of time with equally many usable rows."""
        edges = self.rows[np.arange(FOLDS) * len(self.rows) // FOLDS].tolist()
        return [slice(a, b) for a, b in pairwise([*edges, len(self.usable)])]

    @cached_property
    def held_out_runs(self) -> list[list[tuple[int, int, int]]]:
        """For each fold, the rows at which each of its runs starts, begins to count, and stops."""
        found = []
        for fold in self.folds:
            runs = []
            for start, stop in self.segments:
                first, last = (
                    max(start, fold.start),
                    min(stop, fold.stop, fold.start + _MOST_SCORED),
                )
                if first < last:
                    before = self.rows.searchsorted(max(start, first - _LEAD), "right") - 1
                    runs.append((int(self.rows[before]), first, last))
            found.append(runs)
        return found

    def runs(self, within: slice = slice(0, None)) -> Integers:
        return runs_of(self.usable[within]) + int(within.start)

    def regressors(self, columns: Integers, within: slice = slice(0, None)) -> Regressors:
        """These variables, then every output, on the usable rows."""
        targets = lagged(*((s, [0]) for s in range(self.inputs, len(self.signals))))
        return Regressors(self.signals, np.vstack([columns, targets]), self.runs(within))


@dataclass(frozen=True)
class TermRows:
    """The values of terms and then of some outputs, as `least_squares.Rows`."""

    regressors: Regressors
    factors: Integers
    progress: Progress

    @classmethod
    def of(
        cls, record: Record, terms: Sequence[Term], outputs: Sequence[int], progress: Progress
    ) -> Self:
        monomials = Monomials.of([[*terms, *(((record.inputs + i, 0),) for i in outputs)]])
        regressors = Regressors(record.signals, monomials.columns, record.runs())
        return cls(regressors, monomials.factors, progress)

    def on(self, runs: Integers) -> Self:
        return replace(self, regressors=replace(self.regressors, runs=runs))

    def __len__(self) -> int:
        return len(self.regressors)

    def gram(self) -> Floats:
        gram = np.zeros((len(self.factors), len(self.factors)))
        for block in self.blocks():
            gram += block.T @ block
        return gram

    def blocks(self) -> Iterator[Floats]:
        for block in self.regressors.blocks():
            self.progress.check()
            for start in range(0, len(block), _PIECE):
                yield products(block[start : start + _PIECE].T.copy(), self.factors).T


def _limits(options: NARXOptions, data: Dataset) -> Floats:
    count = len(data.outputs)
    limits = np.full((2, count), [[-np.inf], [np.inf]])
    if options.saturation == "off":
        return limits
    seen = zip(*map(clipping_limits, data.y.T), strict=True)
    for ends, name, found in zip(limits, ("output_low", "output_high"), seen, strict=True):
        given = getattr(options, name)
        for i, end in enumerate(found if given is None else for_each(name, given, count, "output")):
            ends[i] = ends[i] if end in (None, "none") else end
    if not (limits[0] < limits[1]).all():
        raise FreerunError("output_low must be below output_high.")
    return limits
