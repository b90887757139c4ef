"""The choice among regressors. Each is tuned afresh in each fold, so that nothing leaks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress
from freerun.methods.kernel.regressors import Mean, Regressor
from freerun.methods.kernel.sample import FOLDS, Sample

_ENOUGH, _MOST_SCORED = 1500, 4000  # held-out rows: no further fold is run; of one fold
_DECIDED = 400  # held-out rows that are enough to score the last entry left
_BEATEN, _SKILFUL = 2.5, 2.6  # standard errors
_WORTHWHILE = 0.97  # of the squared errors of the mean


@dataclass
class Entry:
    """A regressor, which is fitted only to the `usable` rows, and its held-out forecasts."""

    regressor: Regressor
    usable: Mask | None = None
    title: str = ""
    forecasts: Floats = field(default_factory=lambda: np.empty(0))  # NaN where undefined
    errors: Floats = field(default_factory=lambda: np.empty(0))  # there, those of the mean

    def rows_of(self, sample: Sample, among: Mask | bool = True) -> Sample:
        return sample[among & (np.ones(len(sample), bool) if self.usable is None else self.usable)]


@dataclass(frozen=True)
class Contest:
    """An entry that was clearly beaten sat out the later folds, and has fewer errors."""

    entries: Sequence[Entry]
    baseline: Entry
    best: Entry
    rows: Integers  # that were held out, in the order of the errors
    gap: int

    def has_skill(self, entry: Entry) -> bool:
        """Whether an entry that ran to the end beats the mean by more than luck would."""
        own, mean = entry.errors, self.baseline.errors
        # A few large outputs make the squares too erratic to show even a plain lead.
        leads = [_lead(entry, self.baseline, self.gap, power) for power in (1, 2)]
        return bool(own @ own < _WORTHWHILE * (mean @ mean) and max(leads) > _SKILFUL)


def choose(
    sample: Sample, entries: Sequence[Entry], progress: Progress, race: bool = True
) -> Contest:
    """In a race, an entry drops out once it is clearly beaten."""
    baseline, running, rows = Entry(Mean()), list(entries), np.empty(0, int)
    folds = min(FOLDS, -(-FOLDS * _ENOUGH // len(sample)))
    # Stretches of time differ, so one of them is too few however long it is.
    folds = max(folds, 2) if sample.gap else folds
    for number, (fitted, scored) in zip(range(folds), sample.folds(), strict=False):
        held = np.flatnonzero(scored)[sample[scored].spread(_MOST_SCORED)]
        rows = np.append(rows, held)
        for i, entry in enumerate([*running, baseline]):
            done = (number + i / (len(running) + 1)) / folds
            progress.report(done, f"cross-validation, fold {number + 1} of {folds}")
            own = entry.rows_of(sample, fitted)
            found = entry.regressor.fit(own if len(own) > 1 else sample[fitted], progress)
            forecasts = found.predict(sample.rows[held])
            errors = sample.targets[held] - np.where(np.isnan(forecasts), found.level, forecasts)
            entry.title = found.title
            entry.forecasts = np.append(entry.forecasts, forecasts)
            entry.errors = np.append(entry.errors, errors)
        best = min(running, key=lambda entry: float(entry.errors @ entry.errors))
        if race and (number or not sample.gap):
            running = [entry for entry in running if _lead(best, entry, sample.gap) < _BEATEN]
            if len(running) == 1 and len(rows) >= _DECIDED:
                break
    # Rows are left out only where that is clearly better.
    best = min(running, key=lambda e: (e.usable is not None, float(e.errors @ e.errors)))
    return Contest(entries, baseline, best, rows, sample.gap)


def _lead(one: Entry, other: Entry, gap: int, power: int = 2) -> float:
    """By how many standard errors `one` has the smaller errors, in batches of rows."""
    gains = np.abs(other.errors) ** power - np.abs(one.errors) ** power
    size = min(gap + 1, max(len(gains) // 10, 1))
    batches = np.add.reduceat(gains, np.arange(0, len(gains), size))
    if len(batches) < 4:
        return 0.0
    return float(batches.mean() * np.sqrt(len(batches)) / (batches.std(ddof=1) + 1e-300))
