"""Every ARX structure up to some largest lags, from one pass over the data.

A structure is a row of whole numbers: na, then nb for each input, then nk for each input.
"""

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress
from freerun.data.dataset import Dataset
from freerun.data.lineup import Lineup
from freerun.numerics.least_squares import square_root
from freerun.numerics.regressors import Regressors, lagged, runs_of
from freerun.scoring.split import Span, split
from freerun.search.loops import add_squared_errors, solve_subsets

PARTS = 12  # of the held-out rows, whose scatter tells the noise in a score
_TOGETHER = 128  # models that run side by side, within the cache
_STRIDE = 2e8  # multiplications between two chances to cancel


class Rows:
    """Which rows fit and which judge: those that all structures can use."""

    def __init__(self, data: Dataset, lineup: Lineup) -> None:
        parts, self.lineup, inputs = split(data), lineup, len(data.inputs)
        self.reason = parts.reason  # why none are held out, if so
        self._fitted, self._judged = self._mask(parts.estimation), self._mask(parts.validation)
        self._inputs = lineup.history(slice(inputs))
        self._outputs = lineup.history(slice(inputs, None))

    def fitted(self, na: int, reach: int) -> Mask:
        return self._fitted & (self._inputs > reach) & (self._outputs > na)

    def judged(self, na: int, reach: int) -> Mask:
        return self._judged & (self._inputs > reach) & (self._outputs > na)

    def free_runs(self, starts: Mask, within: Mask | bool, reach: int) -> Integers:
        """A run needs past outputs only to start, and goes on across missing ones."""
        runs, firsts = runs_of(self._judged & within & (self._inputs > reach)), runs_of(starts)
        following = firsts[:, 1].searchsorted(runs[:, 0], side="right")
        runs[:, 0] = np.maximum(runs[:, 0], np.append(firsts[:, 0], len(starts))[following])
        return runs[runs[:, 0] < runs[:, 1]]

    def _mask(self, spans: list[Span]) -> Mask:
        mask = np.zeros(self.lineup.signals.shape[1], bool)
        for span in spans:
            mask[self.lineup.places[span.experiment]][span.start : span.stop] = True
        return mask


class Bank:
    """Errors are mean squares, as shares of each output's variance."""

    def __init__(
        self, rows: Rows, na: int, lags: list[range], coupled: bool, progress: Progress
    ) -> None:
        self._rows, self._na, self._progress = rows, na, progress
        self._signals, self.inputs = rows.lineup.signals, len(lags)
        self.outputs = len(self._signals) - 1 - self.inputs
        self._coupled = coupled or self.outputs == 1
        self._reach = max((each.stop - 1 for each in lags), default=0)
        outputs = range(self.inputs, self.inputs + self.outputs)
        past = ((i, range(1, na + 1)) for i in outputs)
        self._columns = lagged((outputs.stop, [0]), *past, *enumerate(lags))
        table = np.concatenate([self._columns, lagged(*((i, [0]) for i in outputs))])
        fitted, self._judged = rows.fitted(na, self._reach), rows.judged(na, self._reach)
        self.fitted_rows, self.judged_rows = int(fitted.sum()), int(self._judged.sum())
        self._fitted_root, self._judged_root = (
            square_root(Regressors(self._signals, table, runs_of(mask)), progress).T.copy()
            for mask in (fitted, self._judged)
        )

    def sizes(self, structures: Integers) -> Integers:
        """The coefficients of all the outputs together."""
        past = structures[:, 0] * (self.outputs if self._coupled else 1)
        sizes: Integers = self.outputs * (past + structures[:, 1 : 1 + self.inputs].sum(axis=1))
        return sizes

    def solve(self, structures: Integers) -> Floats:
        """The weights of the columns, as (structures, outputs, columns)."""
        sources, lags = self._columns.T
        is_input = sources < self.inputs
        chosen = lags <= structures[:, :1]
        nb, nk = (structures[:, 1 + k * self.inputs + sources[is_input]] for k in (0, 1))
        chosen[:, is_input] = (nk <= lags[is_input]) & (lags[is_input] < nk + nb)
        columns, targets = np.split(self._fitted_root, [len(sources)])
        parts = []
        for some in np.array_split(chosen, int(len(chosen) * len(sources) ** 3 / _STRIDE) + 1):
            self._progress.check()
            if self._coupled:
                parts.append(solve_subsets(columns, targets, some))
                continue
            own = is_input | (lags == 0) | (sources == self.inputs + np.c_[: self.outputs])
            each = zip(targets, own, strict=True)
            parts.append(np.hstack([solve_subsets(columns, y[None], some & k) for y, k in each]))
        return np.concatenate(parts)

    def prediction_errors(self, weights: Floats) -> Floats:
        """One step ahead, as (structures, outputs). It takes no further pass over the data."""
        columns, targets = np.split(self._judged_root, [len(self._columns)])
        errors: Floats = ((weights @ columns - targets) ** 2).sum(axis=2) / self.judged_rows
        return errors

    def squared_errors(self, weights: Floats, free: bool) -> tuple[Floats, Floats]:
        """Their sums as (structures, parts, outputs), and their counts as (parts, outputs)."""
        runs = self._rows.free_runs(self._judged, True, self._reach)
        return self._run(weights, runs if free else runs_of(self._judged), free)

    def screen(self, weights: Floats, rows: int) -> Floats:
        """Free-run errors as (structures, outputs), over the liveliest stretch of so many rows."""
        places = np.flatnonzero(self._judged)
        stretches = np.array_split(places, max(len(places) // rows, 1))
        outputs = self._signals[self.inputs : -1]
        best = max(stretches, key=lambda stretch: outputs[:, stretch].var(axis=1).sum())
        within = np.zeros_like(self._judged)
        within[best[0] : best[-1] + 1] = True
        runs = self._rows.free_runs(self._judged, within, self._reach)
        squares, counts = self._run(weights, runs, free=True)
        errors: Floats = squares.sum(axis=1) / counts.sum(axis=0)
        return errors

    def largest_pole(self, weights: Floats) -> float:
        """Of one structure."""
        if not self._na:
            return 0.0
        size = self.outputs * self._na
        past = weights[:, 1 : 1 + size].reshape(self.outputs, self.outputs, self._na)
        companion = np.eye(size, k=-self.outputs)
        companion[: self.outputs] = past.transpose(0, 2, 1).reshape(self.outputs, size)
        return float(np.abs(np.linalg.eigvals(companion)).max())

    def _run(self, weights: Floats, runs: Integers, free: bool) -> tuple[Floats, Floats]:
        places = np.concatenate([np.arange(start, stop) for start, stop in runs])
        bins = np.full((self.outputs, self._signals.shape[1]), -1)
        counts = np.zeros((PARTS, self.outputs))
        for i, known in enumerate(self._rows.lineup.known[self.inputs :]):
            scored = places[known[places]]
            bins[i, scored] = parts = np.arange(len(scored)) * PARTS // len(scored)
            counts[:, i] = np.bincount(parts, minlength=PARTS)
        together = int(np.clip(_STRIDE / (len(places) * weights[0].size), 16, _TOGETHER))
        sums = []
        for start in range(0, len(weights), together):
            self._progress.check()
            some = weights[start : start + together].transpose(1, 2, 0).copy()
            squares = np.zeros((PARTS, self.outputs, some.shape[2]))
            fed_back = self._na * free
            add_squared_errors(squares, self._signals, self._columns, some, runs, bins, fed_back)
            sums.append(np.fmin(squares, 1e100).transpose(2, 0, 1))
        return np.concatenate(sums), counts
