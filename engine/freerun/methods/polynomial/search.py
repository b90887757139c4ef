"""The search for the global optimum: several starts on a part of the record, one polish on all."""

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.polynomial.problem import Problem, Stretch
from freerun.methods.polynomial.starts import starts
from freerun.numerics.optimiser import Optimum, minimise

_PILOT_ROWS, _SECOND_ROWS = 4000, 64_000
_SHORT_POLISH = 5
_SCREENING, _FINAL = 0.02, 1e-4  # tolerances, in residual variances
_SCREENING_ITERATIONS = 40


def solve(problem: Problem, max_iterations: int, progress: Progress) -> Optimum:
    if problem.structure.is_linear:
        return polish(problem, np.zeros(problem.structure.size), max_iterations, progress)
    found: list[Optimum] = []
    screened = 0
    for rows, stage in (
        (_PILOT_ROWS, progress.part(0, 0.6)),
        (_SECOND_ROWS, progress.part(0.6, 1)),
    ):
        pilot = _pilot(problem, rows)
        if pilot.rows <= screened:
            break
        start = _screen(pilot, min(max_iterations, _SCREENING_ITERATIONS), stage)
        found.append(polish(problem, start, max_iterations, stage.part(0.5, 1)))
        screened = pilot.rows
        # A long polish means that the part was too short to show which optimum is the best.
        if found[-1].iterations <= _SHORT_POLISH:
            break
    return min(found, key=lambda optimum: optimum.loss)


def polish(problem: Problem, start: Floats, max_iterations: int, progress: Progress) -> Optimum:
    def report(iteration: int) -> None:
        progress.report(iteration / (iteration + 5), f"iteration {iteration}")

    return minimise(
        problem.linearise,
        start,
        feasible=problem.feasible,
        on_iteration=report,
        tolerance=_FINAL,
        max_iterations=max_iterations,
    )


def _screen(problem: Problem, max_iterations: int, progress: Progress) -> Floats:
    """Try starts until two agree on the lowest loss."""
    found: list[Optimum] = []
    for number, start in enumerate(starts(problem), 1):
        progress.report(0.5 * number / (number + 3), f"start {number}")
        found.append(
            minimise(
                problem.linearise,
                start,
                feasible=problem.feasible,
                on_iteration=lambda _: progress.check(),
                tolerance=_SCREENING,
                max_iterations=max_iterations,
            )
        )
        found.sort(key=lambda optimum: optimum.loss)
        if len(found) > 1 and _agree(found[0], found[1], problem.rows):
            break
    return found[0].parameters


def _agree(best: Optimum, other: Optimum, rows: int) -> bool:
    return other.loss - best.loss <= 0.5 * best.loss / rows + 1e-24 * rows


def _pilot(problem: Problem, fewest: int) -> Problem:
    """The shortest opening of the data that is like the whole, and long beside its dynamics."""
    rows = max(fewest, 20 * problem.structure.origin, 100 * problem.structure.size)
    while 2 * rows <= problem.rows:
        heads, left = [], rows
        for stretch in sorted(problem.stretches, key=len, reverse=True):
            if left > 0:
                heads.append(stretch.head(left))
            left -= len(stretch)
        if _is_typical(heads, problem):
            pilot = Problem(problem.structure, heads, problem.frame, problem.progress)
            if pilot.spare_rows > 20 * problem.structure.size:
                return pilot
        rows *= 4
    return problem


def _is_typical(heads: list[Stretch], problem: Problem) -> bool:
    for s, spread in enumerate(problem.frame.spread):
        signal = np.concatenate([head.signals[s] for head in heads])
        signal = signal[np.isfinite(signal)]
        if len(signal) < 100 or signal.std() < 0.5 * spread:
            return False
        means = signal[: len(signal) // 20 * 20].reshape(20, -1).mean(axis=1)
        if means.std() > 0.7 * signal.std():
            return False
    return True
