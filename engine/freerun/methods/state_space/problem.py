"""The prediction-error problem of a state-space model, on scaled signals."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, final

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.methods.state_space.layout import Blocks
from freerun.methods.state_space.runs import Record, Run
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.states import mirrored, radius


@dataclass(frozen=True)
class Signals:
    """Stretches of the outputs and then the inputs, with each input's delay."""

    stretches: list[Stretch]
    frame: Frame
    delays: tuple[int, ...]
    skip: int  # at least the longest delay; the same for delays that are to be compared

    @cached_property
    def records(self) -> list[Record]:
        every = (
            Record.of(stretch, self.frame, self.delays, self.skip) for stretch in self.stretches
        )
        return [record for record in every if record.observed.any()]


@final
@dataclass(frozen=True)
class Problem:
    signals: Signals
    progress: Progress
    order: int
    weights: Floats  # of each output's errors
    predicts: bool  # else K is zero, and the errors are those of the free run
    feedthrough: bool
    keeps_stable: bool = False  # A too, and not only the predictor
    moving: Literal["all", "drive", "gain"] = "all"  # the drive is B, D and the constants

    @property
    def stretches(self) -> list[Stretch]:
        return self.signals.stretches

    @property
    def frame(self) -> Frame:
        return self.signals.frame

    @cached_property
    def records(self) -> list[Record]:
        """Those that have more to tell than their own initial state."""
        every = self.signals.records
        return [r for r in every if r.rest is not None or r.observed.sum() > self.order]

    @cached_property
    def observed(self) -> Integers:
        return sum((r.observed for r in self.records), np.zeros(len(self.weights), np.int64))

    @property
    def rows(self) -> int:
        return int(self.observed.sum())

    @property
    def states(self) -> int:
        return self.order * sum(record.rest is None for record in self.records)

    @property
    def size(self) -> int:
        """The number of parameters that the data must determine."""
        return int(self.allowed.sum()) - self.order * (self.order + self._drifts)

    @property
    def spare_rows(self) -> int:
        return self.rows - self.states - self.size

    @property
    def fewest_rows(self) -> int:
        return max(20 * self.signals.skip, 100 * self.size // len(self.weights))

    def on(self, stretches: list[Stretch]) -> "Problem":
        return replace(self, signals=replace(self.signals, stretches=stretches))

    def blank(self) -> Blocks:
        return Blocks.zeros(self.order, len(self.signals.delays), len(self.weights))

    def blocks(self, theta: Floats) -> Blocks:
        return Blocks(theta.reshape(self.order + len(self.weights), -1), self.order)

    @property
    def _drifts(self) -> bool:
        """An integrator needs a constant of its own, but a plant that has rested has none."""
        return self.frame.has_constant and all(s.rest is None for s in self.stretches)

    @cached_property
    def allowed(self) -> Mask:
        marks = self.blank()
        marks.a[:] = marks.b[:] = marks.c[:] = 1
        marks.d[:], marks.k[:] = self.feedthrough, self.predicts
        marks.drift[:], marks.level[:] = self._drifts, self.frame.has_constant
        return marks.theta > 0

    def free(self, theta: Floats) -> Mask:
        if self.moving == "all":
            return self.blocks(theta).determinable(self.allowed, self._drifts)
        marks = self.blank()
        if self.moving == "gain":
            marks.k[:] = 1
        else:
            marks.b[:] = marks.d[:] = marks.level[:] = 1
        return self.allowed & (marks.theta > 0)

    def runs(self, theta: Floats, free: Mask | None = None) -> list[Run]:
        model = self.blocks(theta)
        chosen = np.zeros(len(theta), bool) if free is None else free
        entries = np.ascontiguousarray(np.argwhere(chosen.reshape(model.whole.shape)))
        return [Run(record, model, entries, self.weights, self.progress) for record in self.records]

    def linearise(self, theta: Floats) -> Factors:
        if not radius(self.blocks(theta).predictor) <= 1:
            return Factors.infeasible(self.rows, len(theta))
        free = self.free(theta)
        factors = factorise(self.runs(theta, free), progress=self.progress)
        directions = np.zeros((len(theta), len(factors.singular)))
        directions[free] = factors.directions
        return replace(factors, directions=directions)

    def feasible(self, theta: Floats) -> Floats:
        model = self.blocks(theta).copy()
        if self.moving == "all" and np.isfinite(theta).all():
            correction = 0 if self.keeps_stable else model.k @ model.c
            model.a[:] = mirrored(model.a - correction) + correction
        return model.theta

    def errors(self, theta: Floats) -> list[Floats]:
        return [piece for pieces in self.errors_by_output(theta) for piece in pieces]

    def errors_by_output(self, theta: Floats) -> list[list[Floats]]:
        """Weighted; for each output a piece from each record, without its missing samples."""
        pieces: list[list[Floats]] = [[] for _ in self.weights]
        for run in self.runs(theta):
            for k, column in enumerate(run.errors().T):
                whole = run.record.observed[k] == len(column)
                known = column if whole else column[np.isfinite(run.record.signals[k])]
                pieces[k].append(known * self.weights[k])
        return pieces
