"""Candidates' errors on held-out rows, and the choice among them."""

from dataclasses import dataclass, field

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError, Progress
from freerun.methods.base import Fit, Method
from freerun.methods.polynomial import ARX
from freerun.models.base import Linear, Predicting
from freerun.scoring.split import Split

BLIND = ARX(na=4, nb=0, coupled=False)
_UNSTABLE = 1.02  # a pole radius that no estimate of an integrator reaches
_BLOCKS = 24  # long enough to be nearly independent, many enough to show a scatter
_NEGLIGIBLE, _WORTH_NONLINEARITY = 0.01, 0.05  # shares of the error
_EXACT = 1e-6  # of the output's spread: smaller errors are rounding
_WILD = 1e3


@dataclass(frozen=True)
class Measure:
    horizon: int | None = None  # of the prediction that decides; None for the free run
    reason: str = ""  # why not the free run

    def __str__(self) -> str:
        return f"{self.horizon}-step prediction" if self.horizon else "free run"


@dataclass(frozen=True)
class Entrant:
    """An error is the RMS error over the output's spread, averaged over the outputs."""

    method: Method
    fit: Fit  # of the first fold
    validation: Validation  # of the first fold
    squares: Floats  # (blocks, outputs)
    counts: Floats

    @property
    def error(self) -> float:
        return float(_error(self.squares.sum(axis=0), self.counts.sum(axis=0)))

    @property
    def is_linear(self) -> bool:
        return isinstance(self.fit.model, Linear)

    @property
    def uses_inputs(self) -> bool:
        return self.method != BLIND

    @property
    def is_unstable(self) -> bool:
        model = self.fit.model
        return isinstance(model, Linear) and np.abs(model.poles()).max(initial=0) > _UNSTABLE

    @property
    def size(self) -> int:
        return self.fit.criteria.parameters

    def beats(self, other: "Entrant", standard_errors: float, share: float) -> bool:
        """By more than this share, and by more than the noise in the difference.

        The noise is found by leaving out each block in turn, and taken of the errors' ratio, so
        that one wild block cannot excuse a model.
        """
        if other.error - self.error <= share * other.error + _EXACT:
            return False
        ratios = np.log(other._without_each() + _EXACT) - np.log(self._without_each() + _EXACT)
        noise = min(ratios.std() * np.sqrt(len(ratios) - 1), 0.25)
        return bool(
            np.log((other.error + _EXACT) / (self.error + _EXACT)) > standard_errors * noise
        )

    def _without_each(self) -> Floats:
        return _error(*(np.abs(x.sum(axis=0) - x) for x in (self.squares, self.counts)))


@dataclass
class Tournament:
    folds: list[Split]
    measure: Measure
    entrants: list[Entrant] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def enter(self, method: Method, progress: Progress) -> Entrant | None:
        """A method makes its own choices anew in each fold, so they never see held-out rows."""
        if known := next((each for each in self.entrants if each.method == method), None):
            return known
        fits, runs, blocks, count = [], [], [], len(self.folds)
        for number, fold in enumerate(self.folds):
            try:
                stage = progress.part(number / count, (number + 1) / count, f"{method.label}, ")
                fits.append(fit := method.fit(fold.estimation_data, stage))
                runs.append(Validation(fit.model, fold.trial(fit.rest_levels)))
                blocks += np.array_split(self._errors(runs[-1]), _BLOCKS // count)
            except FreerunError as error:
                self.failures[method.label] = str(error)
                return None
        squares = np.array([np.nansum(block**2, axis=0) for block in blocks])
        counts = np.array([np.isfinite(block).sum(axis=0) for block in blocks], float)
        self.entrants.append(Entrant(method, fits[0], runs[0], squares, counts))
        return self.entrants[-1]

    def _errors(self, run: Validation) -> Floats:
        predicts = isinstance(run.model, Predicting)
        with np.errstate(all="ignore"):
            errors = run.errors(self.measure.horizon if predicts else None) / np.nanstd(
                self.folds[0].data.y, axis=0
            )
        return np.asarray(np.clip(errors, -_WILD, _WILD), float)

    @property
    def eligible(self) -> list[Entrant]:
        """An unstable plant shows as such at every order. Where most models are stable, one that
        is not has learnt the controller or the noise."""
        driven = [each for each in self.entrants if each.uses_inputs]
        if self.measure.horizon != 1 or 2 * sum(each.is_unstable for each in driven) >= len(driven):
            return self.entrants
        return [each for each in self.entrants if not each.is_unstable]

    def simplest(self, linear: bool) -> Entrant | None:
        """Of that kind, the smallest that the best does not clearly beat."""
        field = [each for each in self.eligible if each.is_linear == linear]
        if not field:
            return None
        best = min(field, key=lambda entrant: entrant.error)
        level = [each for each in field if not best.beats(each, 1, _NEGLIGIBLE)]
        return min(level, key=lambda entrant: (entrant.size, entrant.error))

    @property
    def chosen(self) -> Entrant | None:
        linear, other = self.simplest(linear=True), self.simplest(linear=False)
        if not (linear and other):
            return linear or other
        rivals = (each for each in self.eligible if each.is_linear)
        return (
            other if all(other.beats(each, 2, _WORTH_NONLINEARITY) for each in rivals) else linear
        )


def _error(squares: Floats, counts: Floats) -> Floats:
    errors: Floats = np.sqrt(squares / np.maximum(counts, 1)).mean(axis=-1)
    return errors
