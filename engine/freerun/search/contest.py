"""The scores of the structures tried so far, and the choice among them."""

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.search.bank import PARTS, Bank

_SCREENING = 4e7  # multiplications that the first look at the free runs may take
_FEWEST_SCREENED = 1000  # rows
_FINALISTS = 2  # of each size
_NEGLIGIBLE = 0.01  # of the best error
_EXACT = 1e-6  # of the output's spread: smaller errors are rounding
_STANDARD_ERRORS = 2.0


class Contest:
    """An error is the RMS error over the output's spread, averaged over the outputs."""

    def __init__(self, bank: Bank, structures: Integers, free: bool, held_out: bool) -> None:
        self.bank, self.free, self._held_out = bank, free, held_out
        self.structures = structures[:0]
        self.predicted, self._screened = np.zeros(0), np.zeros(0)
        self._squares = np.zeros((0, PARTS, bank.outputs))  # NaN but for the finalists
        self._counts = np.ones((PARTS, bank.outputs))
        self._rows = 0
        self.enter(structures)

    def enter(self, structures: Integers) -> bool:
        """Score those that are new, and tell whether any were."""
        seen = set(map(tuple, self.structures.tolist()))
        new = [row for row in dict.fromkeys(map(tuple, structures.tolist())) if row not in seen]
        if not new:
            return False
        bank, added = self.bank, np.array(new)
        weights = bank.solve(added)
        self._rows = self._rows or max(int(_SCREENING / weights.size), _FEWEST_SCREENED)
        predicted = _error(bank.prediction_errors(weights))
        self.structures = np.concatenate([self.structures, added])
        self.predicted = np.append(self.predicted, predicted * self._optimism(added))
        blank = np.full((len(added), PARTS, bank.outputs), np.nan)
        self._squares = np.concatenate([self._squares, blank])
        finalists = self._leaders(self.predicted, 1 if self.free else _FINALISTS)
        if self.free and bank.judged_rows < 2 * self._rows:
            finalists[:] = True
        elif self.free:
            self._screened = np.append(self._screened, _error(bank.screen(weights, self._rows)))
            finalists |= self._leaders(self._screened, _FINALISTS)
        if (due := finalists[-len(added) :]).any():
            squares, self._counts = bank.squared_errors(weights[due], self.free)
            self._squares[-len(added) :][due] = squares
        return True

    @property
    def errors(self) -> Floats:
        """By the measure that decides; NaN for a structure that was out before the final."""
        mean_squares = self._squares.sum(axis=1) / self._counts.sum(axis=0)
        return _error(mean_squares) * self._optimism(self.structures)

    @property
    def best(self) -> int:
        return int(np.nanargmin(self.errors))

    @property
    def recommended(self) -> int:
        """The smallest that the best does not beat by more than the noise in the scores.

        The noise is found by leaving out each part of the rows in turn. It is that of the
        difference, but no more than that of the best error itself, since one wild part would
        otherwise excuse any model.
        """
        errors, best = self.errors, self.best
        rest = self._squares.sum(axis=1, keepdims=True) - self._squares
        without = _error(np.abs(rest) / (self._counts.sum(axis=0) - self._counts))
        paired = (without - without[best]).std(axis=1) * np.sqrt(PARTS - 1)
        own = max(without[best].std() * np.sqrt(PARTS - 1), self._chance * errors[best])
        noise = np.minimum(_STANDARD_ERRORS * paired, own)
        allowed = errors[best] + np.maximum(noise, _NEGLIGIBLE * errors[best] + _EXACT)
        order = np.lexsort((errors, self.bank.sizes(self.structures)))
        return int(order[(errors <= allowed)[order]][0])

    @property
    def _chance(self) -> float:
        """The relative scatter of the RMS of white noise."""
        return float((2 * self._counts.sum()) ** -0.5)

    def _leaders(self, errors: Floats, places: int) -> Mask:
        sizes = self.bank.sizes(self.structures)
        order = np.lexsort((errors, sizes))
        leading = np.zeros(len(order), bool)
        leading[order] = np.arange(len(order)) - sizes[order].searchsorted(sizes[order]) < places
        return leading

    def _optimism(self, structures: Integers) -> Floats:
        """Akaike's final prediction error makes up for a score on the fitted rows."""
        used = self.bank.sizes(structures) / self.bank.outputs * (not self._held_out)
        rows = self.bank.fitted_rows
        return np.sqrt((rows + used) / (rows - used))


def _error(mean_squares: Floats) -> Floats:
    errors: Floats = np.sqrt(mean_squares).mean(axis=-1)
    return errors
