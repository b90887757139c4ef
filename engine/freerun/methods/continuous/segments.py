"""One output's data, scaled, with the rows that are scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from freerun.core import Floats, Integers, Mask
from freerun.data.opening import is_step_test
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.regressors import runs_of

# Of a stretch's first error, which has no past to be predicted from. It ties down the level
# where the noise wanders so slowly that the other errors hardly see a constant.
_FIRST_WEIGHT = 0.1
_STEP_TEST, _OPENING = 60, 20_000  # the fewest and the most rows that show a step test
_MOVED = 0.2  # of an input's spread
_HELD = 0.98  # the share of an input's variance that its means over blocks must keep


@dataclass(frozen=True)
class Segment:
    y: Floats  # zero where it is missing
    u: list[Floats]
    before: list[float]  # each input's level before the first row
    free_state: bool
    scored: Mask
    runs: Integers
    first: int  # scored row
    rows: int  # that are scored

    def whiten(self, signals: Floats, tail: Floats, start: int = 0) -> None:
        """Through the inverse noise model, in place. The signals begin at the row `start`."""
        first = signals[:, self.first - start] * _FIRST_WEIGHT
        for signal in signals:
            signal[:] = filtered(np.append(1.0, tail), ONE, signal)
        signals[:, self.first - start] = first

    def weighed(self, signals: Floats, tail: Floats) -> Floats:
        """Signals that begin at the first scored row, as they count in the loss."""
        if len(tail):
            signals = signals.copy()
            self.whiten(signals, tail, self.first)
        if len(self.runs) == 1 and self.runs[0, 1] == len(self.y):
            return signals
        return signals * self.scored[self.first : self.first + signals.shape[1]]


@dataclass(frozen=True)
class Record:
    """Each stretch holds the output and then the inputs."""

    stretches: list[Stretch]
    frame: Frame
    noise: int = 0  # the order of the noise model
    lead: int = 0  # rows after an unknown past that a dead time may still reach back from
    step: int = 1  # samples in a row
    worth: float = np.inf  # how many independent rows it is worth, against the prior
    holds_noise: bool = False  # the noise model is given

    @cached_property
    def segments(self) -> list[Segment]:
        segments = (self._segment(stretch) for stretch in self.stretches)
        return [segment for segment in segments if segment is not None]

    @cached_property
    def rests_at_centre(self) -> bool:
        return not any(s.free_state or any(s.before) for s in self.segments)

    @property
    def size(self) -> int:
        return sum(map(len, self.stretches))

    @property
    def longest(self) -> int:
        return max(map(len, self.stretches))

    def _segment(self, stretch: Stretch) -> Segment | None:
        centre, spread = self.frame.centre, self.frame.spread
        y, *u = ((x - c) / s for x, c, s in zip(stretch.signals, centre, spread, strict=True))
        scored = np.isfinite(y)
        y[~scored] = 0
        if stretch.rest is not None:
            before = ((stretch.rest - centre) / spread)[1:].tolist()
        elif len(y) >= _STEP_TEST and is_step_test(
            opening := np.array([x[:_OPENING] for x in u]).T
        ):
            # The inputs held before the record too, and the rows after the first step are precious.
            before = opening[0].tolist()
            moved = np.abs(opening[: self.lead] - opening[0]).max(axis=1, initial=0) > _MOVED
            scored[: moved.argmax() if moved.any() else self.lead] = False
        else:
            before = [0.0] * len(u)
            scored[: self.lead] = False
        first = int(scored.argmax())
        if self.noise and scored.any():
            rows = np.arange(len(y))
            scored = rows - np.maximum.accumulate(np.where(scored, -1, rows)) > self.noise
            scored[first] = True
        if (count := int(scored.sum())) < 2:
            return None
        return Segment(y, u, before, stretch.rest is None, scored, runs_of(scored), first, count)

    def thinned(self, factor: int) -> Self | None:
        """With means over blocks of samples for its rows, if the inputs are slow enough."""
        stretches = [_thinned(s, factor) for s in self.stretches if len(s) >= 10 * factor]
        if 2 * factor * sum(map(len, stretches)) < self.size:
            return None
        for j in range(1, len(self.frame.spread)):
            full, thin = (
                np.concatenate([s.signals[j] for s in each]) for each in (self.stretches, stretches)
            )
            if thin.var() < _HELD * full.var():
                return None
        return replace(self, stretches=stretches, lead=-(-self.lead // factor), step=factor)


def _thinned(stretch: Stretch, factor: int) -> Stretch:
    """An input's mean is over the time it is held, and the output's about the row's instant."""
    rows, (y, *u) = len(stretch) // factor, stretch.signals
    centred = np.append(np.full(factor // 2, np.nan), y)[: rows * factor].reshape(rows, factor)
    known = np.isfinite(centred)
    with np.errstate(invalid="ignore"):
        means = np.where(known, centred, 0).sum(axis=1) / known.sum(axis=1)
    inputs = [x[: rows * factor].reshape(rows, factor).mean(axis=1) for x in u]
    return replace(stretch, signals=[means, *inputs])
