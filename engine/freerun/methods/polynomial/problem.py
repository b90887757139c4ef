"""One output's prediction-error problem, on scaled signals."""

from dataclasses import dataclass
from typing import final

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress
from freerun.data.lineup import bridged
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.methods.polynomial.structure import Structure
from freerun.numerics.filters import stabilised
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.predictor import evaluate
from freerun.numerics.regressors import Regressors, lagged, runs_of, span
from freerun.numerics.vectors import rescale


@dataclass
class Segment:
    work: Floats
    runs: Integers  # the scored columns of `work`
    free_state: bool
    levels: Floats  # scaled; subtracted from the signals, so that their past is zero
    stretch: int  # its number


@final
class Problem:
    """`settling` is the number of rows after a missing output that the filter 1/C is given."""

    def __init__(
        self,
        structure: Structure,
        stretches: list[Stretch],
        frame: Frame,
        progress: Progress,
        settling: int | None = None,
    ) -> None:
        self.structure, self.stretches, self.frame = structure, stretches, frame
        self.progress = progress
        self.settling = structure.nc if settling is None else settling
        self.free = np.ones(structure.size, bool)
        self.free[-1] = frame.has_constant
        self.segments: list[Segment] = []
        self.rows = self.states = 0
        for number, stretch in enumerate(stretches):
            runs = scored_runs(structure, stretch, self.settling)
            rows = int((runs[:, 1] - runs[:, 0]).sum())
            states = structure.states if stretch.rest is None else 0
            if rows > states:
                self.segments.append(self._segment(number, runs + structure.origin))
                self.rows += rows
                self.states += states
        self.parts: list[Regressors] = []
        self._anchor = 0.0
        self._evaluated_at = b""

    @property
    def spare_rows(self) -> int:
        return self.rows - self.states - int(self.free.sum())

    @property
    def fewest_rows(self) -> int:
        return max(20 * self.structure.origin, 100 * self.structure.size)

    def on(self, stretches: list[Stretch]) -> "Problem":
        return Problem(self.structure, stretches, self.frame, self.progress, self.settling)

    def _segment(self, number: int, runs: Integers) -> Segment:
        structure, frame, stretch = self.structure, self.frame, self.stretches[number]
        work = np.empty((structure.work_rows, structure.origin + len(stretch)))
        work[:, : structure.origin] = 0
        work[structure.constant_row, structure.origin :] = 1
        centres = frame.centre if stretch.rest is None else stretch.rest
        for s, signal in enumerate(stretch.signals):
            self.progress.check()
            row = work[s, structure.origin :]
            rescale(row, signal, centres[s], 1 / frame.spread[s])
            if not stretch.complete and not (known := np.isfinite(row)).all():
                # Only to keep the filters running: no row that this reaches is scored.
                row[:] = bridged(row, known)
        levels = (centres - frame.centre) / frame.spread
        return Segment(work, runs, stretch.rest is None, levels, number)

    def evaluate(self, theta: Floats) -> list[Regressors]:
        """Each segment's Jacobian and error. They are valid until the next evaluation."""
        if theta.tobytes() == self._evaluated_at:
            return self.parts
        s, self.parts = self.structure, []
        for segment in self.segments:
            self.progress.check()
            constant, mixing = self._constant(theta, segment.levels)
            tables = (segment.work, s.term_table, s.noise_table)
            basis = evaluate(*tables, theta, constant, segment.runs, s.origin, segment.free_state)
            nuisance = basis if len(basis) else None
            self.parts.append(Regressors(segment.work, s.columns, segment.runs, nuisance, mixing))
            if self._anchor and not segment.free_state:
                row = np.zeros((s.size + 1, 1))
                row[-2:, 0] = self._anchor, -self._anchor * constant
                columns = lagged(*((entry, [0]) for entry in range(s.size + 1)))
                self.parts.append(Regressors(row, columns, span(0, 1), None, mixing))
        self._evaluated_at = theta.tobytes()
        return self.parts

    def anchor_rest(self, theta: Floats) -> bool:
        """Make each start at rest count as one measurement of the steady output.

        A free run does that by itself, but an equation with past outputs sees only A(1) times the
        mismatch, which for a slow plant is next to nothing. Returns whether the problem changed.
        """
        own = self.structure.own_past
        if own is None or all(s.free_state for s in self.segments):
            return False
        self._anchor = anchor_weight(theta[own], self.structure.is_coupled)
        self._evaluated_at = b""
        return True

    def _constant(self, theta: Floats, levels: Floats) -> tuple[float, Floats | None]:
        """A segment's constant with its rest levels' steady response, and its chain rule."""
        if not levels.any():
            return theta[-1], None
        s = self.structure
        constant, mixing = theta[-1] - levels[0], np.eye(s.size + 1)
        for term, b, f in zip(s.terms, s.b, s.f, strict=True):
            through = levels[term.source] / (1 + theta[f].sum())
            constant += through * theta[b].sum()
            mixing[-2, b] = through
            mixing[-2, f] = -through * theta[b].sum() / (1 + theta[f].sum())
        return constant, mixing

    def linearise(self, theta: Floats, free: Mask | None = None) -> Factors:
        chosen = self.free if free is None else self.free & free
        return factorise(self.evaluate(theta), chosen, self.progress)

    def feasible(self, theta: Floats) -> Floats:
        """With the predictor made stable."""
        theta = theta.copy()
        for place in self.structure.stable:
            theta[place] = stabilised(theta[place])
        return theta

    def errors(self, theta: Floats) -> list[Floats]:
        """The scored errors of each segment."""
        self.evaluate(theta)
        pieces = []
        for segment in self.segments:
            runs = [segment.work[self.structure.error_row, a:b] for a, b in segment.runs]
            pieces.append(runs[0] if len(runs) == 1 else np.concatenate(runs))
        return pieces


def anchor_weight(own_past: Floats, coupled: bool) -> float:
    """1 / A(1), which turns an equation's error at rest into the error of the steady output."""
    if not len(own_past):
        return 0.0
    # Coupled outputs may be slow together though each is quick alone, so hold those firmly.
    return 1 / max(0 if coupled else abs(1 - float(own_past.sum())), 1e-4)


def scored_runs(structure: Structure, stretch: Stretch, settling: int) -> Integers:
    """The rows whose error depends on no unknown past and on no missing output."""
    first = 0 if stretch.rest is not None else structure.reach + structure.nd
    if stretch.complete:
        return span(first, len(stretch))
    spoiled = ~np.isfinite(stretch.signals[0])
    for term in structure.terms:
        if term.is_output:
            missing = ~np.isfinite(stretch.signals[term.source])
            spoiled |= _smeared(missing, term.nb) | missing.all()
    scored = ~_smeared(spoiled, structure.nd + settling)
    scored[:first] = False
    return runs_of(scored)


def _smeared(mask: Mask, reach: int) -> Mask:
    """True at each True and for `reach` rows after it."""
    rows = np.arange(len(mask))
    smeared: Mask = rows - np.maximum.accumulate(np.where(mask, rows, -reach - 1)) <= reach
    return smeared
