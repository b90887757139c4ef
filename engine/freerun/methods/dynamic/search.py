"""The search for the global optimum: several starts on a part of the record, one polish on all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeVar

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.numerics.colour import autoregression
from freerun.numerics.least_squares import Factors
from freerun.numerics.optimiser import Optimum, minimise

PILOT_ROWS, SECOND_ROWS = 4000, 64_000
_SHORT_POLISH = 5
_SCREENING, FINAL = 0.02, 1e-4  # tolerances, in residual variances
_SCREENING_ITERATIONS = 40


class Problem(Protocol):
    """A sum of squared errors over some stretches."""

    @property
    def stretches(self) -> list[Stretch]: ...

    @property
    def frame(self) -> Frame: ...

    @property
    def rows(self) -> int:
        """That are scored."""

    @property
    def states(self) -> int:
        """That are solved for, over all stretches."""

    @property
    def spare_rows(self) -> int: ...

    @property
    def fewest_rows(self) -> int:
        """That a part of the record needs to stand for the whole."""

    def on(self, stretches: list[Stretch]) -> Self: ...

    def linearise(self, theta: Floats) -> Factors: ...

    def feasible(self, theta: Floats) -> Floats: ...

    def errors(self, theta: Floats) -> list[Floats]:
        """The scored errors, in pieces that are each unbroken and of one output."""


Kind = TypeVar("Kind", bound=Problem)


def solve(
    problem: Kind,
    starts: Callable[[Kind], Iterable[Floats]],
    max_iterations: int,
    progress: Progress,
) -> Optimum:
    found: list[Optimum] = []
    screened = 0
    for rows, stage in ((PILOT_ROWS, progress.part(0, 0.6)), (SECOND_ROWS, progress.part(0.6, 1))):
        part = pilot(problem, rows)
        if part.rows <= screened:
            break
        start = _screen(part, starts(part), min(max_iterations, _SCREENING_ITERATIONS), stage)
        found.append(polish(problem, start, max_iterations, stage.part(0.5, 1)))
        screened = part.rows
        # A long polish means that the part was too short to show which optimum is the best.
        if found[-1].iterations <= _SHORT_POLISH:
            break
    return min(found, key=lambda optimum: optimum.loss)


def polish(
    problem: Problem,
    start: Floats,
    max_iterations: int,
    progress: Progress,
    tolerance: float = FINAL,
) -> Optimum:
    def report(iteration: int) -> None:
        progress.report(iteration / (iteration + 5), f"iteration {iteration}")

    return minimise(
        problem.linearise,
        start,
        feasible=problem.feasible,
        on_iteration=report,
        tolerance=tolerance,
        max_iterations=max_iterations,
    )


def _screen(
    problem: Problem, starts: Iterable[Floats], max_iterations: int, progress: Progress
) -> Floats:
    """Try starts until two agree on the lowest loss."""
    found: list[Optimum] = []
    for number, start in enumerate(starts, 1):
        progress.report(0.5 * number / (number + 3), f"start {number}")
        found.append(polish(problem, start, max_iterations, progress.silent(), _SCREENING))
        found.sort(key=lambda optimum: optimum.loss)
        if len(found) > 1 and _agree(found[0], found[1], problem.rows):
            break
    return found[0].parameters


def _agree(best: Optimum, other: Optimum, rows: int) -> bool:
    return other.loss - best.loss <= 0.5 * best.loss / rows + 1e-24 * rows


def pilot(problem: Kind, fewest: int) -> Kind:
    """The shortest opening of the data that is like the whole, and long beside its dynamics."""
    rows, total = max(fewest, problem.fewest_rows), sum(map(len, problem.stretches))
    while 2 * rows <= total:
        heads, left = [], rows
        for stretch in sorted(problem.stretches, key=len, reverse=True):
            if left > 0:
                heads.append(stretch.head(left))
            left -= len(stretch)
        if _is_typical(heads, problem.frame):
            part = problem.on(heads)
            if part.spare_rows > problem.fewest_rows // 5:
                return part
        rows *= 4
    return problem


def _is_typical(heads: list[Stretch], frame: Frame) -> bool:
    for s, spread in enumerate(frame.spread):
        signal = np.concatenate([head.signals[s] for head in heads])
        signal = signal[np.isfinite(signal)]
        if len(signal) < 100 or signal.std() < 0.5 * spread:
            return False
        means = signal[: len(signal) // 20 * 20].reshape(20, -1).mean(axis=1)
        if means.std() > 0.7 * signal.std():
            return False
    return True


def with_free_states(problem: Kind) -> Kind:
    return problem.on([replace(stretch, rest=None) for stretch in problem.stretches])


@dataclass(frozen=True)
class Rival:
    """The estimate with a free state, where the fit took a start at rest."""

    theta: Floats
    # What the free state gains, for each state, in units of the residuals' long-run variance.
    doubt_of_rest: float


def rival(
    problem: Problem, rested: Optimum, max_iterations: int, progress: Progress
) -> Rival | None:
    if all(stretch.rest is None for stretch in problem.stretches):
        return None
    freed = with_free_states(problem)
    if freed.spare_rows < 1:
        return None
    free = polish(freed, rested.parameters, min(max_iterations, 30), progress.silent(), _SCREENING)
    tail, share = autoregression(freed.errors(free.parameters))
    long_run = free.loss / freed.spare_rows * max(share / float(1 + tail.sum()) ** 2, 1.0)
    states = max(freed.states - problem.states + problem.rows - freed.rows, 1)
    return Rival(
        free.parameters, (rested.loss - free.loss) / (states * long_run + 1e-20 * freed.rows)
    )
