"""A study's figures, run by run, and the way to more of them."""

import contextlib
import threading
from concurrent.futures import Executor
from typing import Self

import numpy as np
from pydantic import model_validator

from freerun.core import Array, Cancelled, Floats, FreerunError, Progress, Value, frozen
from freerun.studies.runner import run_each
from freerun.studies.study import Outcome, Study

MAX_VALUES = 100_000_000
_CHUNK = 256  # runs that are kept as dicts before they become an array


class Results(Value):
    """The runs so far. Row n of each array is run n // cases of case n % cases."""

    kind = "study-results"

    study: Study
    figures: tuple[str, ...]
    table: Array  # (rows, estimators, figures); NaN where a fit failed or lacks that figure
    messages: tuple[str, ...]
    failed: Array  # (rows, estimators): the place of a failure's message, or -1

    @model_validator(mode="after")
    def _check(self) -> Self:
        shape = (len(self.table), len(self.study.estimators), len(self.figures))
        if self.table.shape != shape or self.failed.shape != shape[:2]:
            raise FreerunError("A study's figures do not match its estimators.")
        return self

    @classmethod
    def empty(cls, study: Study) -> Self:
        none = np.empty((0, len(study.estimators)))
        return cls(
            study=study, figures=(), table=none[..., None][..., :0], messages=(), failed=none
        )

    @property
    def runs(self) -> int:
        """Those that every case has."""
        return len(self.table) // len(self.study.cases)

    @property
    def is_finished(self) -> bool:
        return len(self.table) >= self.study.size

    def extended(self, runs: int) -> Self:
        """With room for this many runs. Those that were made are kept."""
        begun = -(-len(self.table) // len(self.study.cases))
        return self.replace(study=self.study.replace(runs=max(runs, begun)))

    def values(self, figure: str, estimator: str, case: int = 0) -> Floats:
        """One for each run; NaN where the fit failed or has no such figure."""
        rows = self._rows(self.table, estimator, case)
        if figure not in self.figures:
            if not len(self.table):
                return np.empty(0)
            raise FreerunError(f"There is no figure '{figure}'. See the results' `figures`.")
        return rows[:, self.figures.index(figure)]

    def failures(self, estimator: str, case: int = 0) -> dict[int, str]:
        """The message of each run that failed, by the run's number."""
        places = self._rows(self.failed, estimator, case)
        return {int(run): self.messages[int(places[run])] for run in np.flatnonzero(places >= 0)}

    def _rows(self, array: Floats, estimator: str, case: int) -> Floats:
        names, cases = list(self.study.estimators), len(self.study.cases)
        if estimator not in names:
            raise FreerunError(f"There is no estimator '{estimator}'. Choose {', '.join(names)}.")
        if not 0 <= case < cases:
            raise FreerunError(f"There is no case {case}. They count from 0 to {cases - 1}.")
        return array[case::cases, names.index(estimator)]

    def __str__(self) -> str:
        return f"<{self.study.title}: {self.runs} of {self.study.runs} runs>"

    __repr__ = __str__


class Tally:
    """A study under way. Any thread may ask for the results so far, also after a stop."""

    def __init__(self, start: Study | Results) -> None:
        self._results = Results.empty(start) if isinstance(start, Study) else start
        self._figures = {name: i for i, name in enumerate(self._results.figures)}
        self._messages = {text: i for i, text in enumerate(self._results.messages)}
        self._chunks = [(self._results.table, self._results.failed)]
        self._new: list[list[Outcome]] = []
        self._rows = len(self._results.table)
        self._lock = threading.Lock()

    def run(self, progress: Progress, executor: Executor | None = None) -> None:
        run_each(self._results.study, self._rows, self._take, progress, executor)

    def results(self) -> Results:
        """The same object for as long as no run has come in."""
        with self._lock:
            if self._rows > len(self._results.table):
                self._pack()
                shape = (self._rows, len(self._results.study.estimators), len(self._figures))
                table, row = np.full(shape, np.nan, order="F"), 0
                for chunk, _ in self._chunks:
                    table[row : row + len(chunk), :, : chunk.shape[2]] = chunk
                    row += len(chunk)
                self._results = self._results.replace(
                    figures=tuple(self._figures),
                    table=frozen(table),
                    messages=tuple(self._messages),
                    failed=np.concatenate([failed for _, failed in self._chunks]),
                )
                self._chunks = [(self._results.table, self._results.failed)]
            return self._results

    def _take(self, outcomes: list[Outcome]) -> None:
        with self._lock:
            self._new.append(outcomes)
            self._rows += 1
            if len(self._new) < _CHUNK:
                return
            self._pack()
        if self._results.study.size * len(outcomes) * len(self._figures) > MAX_VALUES:
            raise FreerunError(
                f"With {len(self._figures)} figures a fit, this study would hold over "
                f"{MAX_VALUES:,} numbers. Lower the runs or the orders."
            )

    def _pack(self) -> None:
        fits = [outcome for outcomes in self._new for outcome in outcomes]
        figures, messages = self._figures, self._messages
        places = [
            [] if isinstance(fit, str) else [figures.setdefault(name, len(figures)) for name in fit]
            for fit in fits
        ]
        table, failed = np.full((len(fits), len(figures)), np.nan), np.full(len(fits), -1.0)
        for row, fit in enumerate(fits):
            if isinstance(fit, str):
                failed[row] = messages.setdefault(fit, len(messages))
            else:
                table[row, places[row]] = list(fit.values())
        shape = (len(self._new), len(self._results.study.estimators))
        self._chunks.append((table.reshape(*shape, len(figures)), failed.reshape(shape)))
        self._new = []


def run_study(
    study: Study | Results, progress: Progress | None = None, executor: Executor | None = None
) -> Results:
    """Run a study, or go on with its results. A cancel returns the runs made by then."""
    tally = Tally(study)
    with contextlib.suppress(Cancelled):
        tally.run(progress or Progress(), executor)
    return tally.results()
