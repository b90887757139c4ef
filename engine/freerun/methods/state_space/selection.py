"""The choice of order and delays, by fitting each candidate to a part of the record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.dynamic.search import solve
from freerun.methods.state_space.candidate import Candidate
from freerun.methods.state_space.problem import Problem
from freerun.methods.state_space.starts import Starts, grown

MOST_STATES = 20  # when the order is left to us
_PATIENCE = 3  # orders tried beyond the best; a pair of poles shows only at the second
_ITERATIONS, _TOLERANCE = 12, 0.3  # enough to compare candidates
_THOROUGH_ITERATIONS = 25
_ROWS_PER_PARAMETER = 4
_WORTH_A_STATE = 0.005  # of the error variance; on long records far less would be significant


@dataclass(frozen=True)
class Ladder:
    """Estimates of rising order for one choice of delays, each helped by the one below."""

    problem: Problem
    starts: Starts
    progress: Progress

    def best(self, rival: Candidate | None) -> Candidate:
        """`rival` has other delays. These get a full search only if they do better at its order."""
        method = self.starts.method
        if method.order:
            return self._thorough(self.problem) if method.refine else self._rung(method.order)
        if rival:
            weighted = replace(self, problem=replace(self.problem, weights=rival.problem.weights))
            if not (probe := weighted._rung(rival.problem.order)).beats(rival):
                return probe
        best = found = self._rung(1)
        reach = (self.starts.main_view.horizon - 1) * len(self.problem.weights)
        for order in range(2, min(reach, MOST_STATES) + 1):
            problem, added = replace(self.problem, order=order), order - best.problem.order
            if (
                added > _PATIENCE
                or _ROWS_PER_PARAMETER * (problem.size + problem.states) > problem.rows
            ):
                break
            self.progress.report(order / (order + 5), f"order {order}")
            found = self._rung(order, found)
            if problem.predicts and method.refine and found.settles and not found.converged:
                # Only its optimum shows whether a predictor's plant model stays stable.
                found = found.refined(5 * _ITERATIONS, self.progress.silent(), _TOLERANCE)
            # An integrator or an unstable pole dominates a plant: it is no fine detail.
            doubtful = method.stable and best.settles and not found.settles
            worth = np.log(2) if doubtful else _WORTH_A_STATE
            if _gain(found, best) > worth * added and found.beats(best):
                best = found = self._finished(found) if self.starts.stride > 1 else found
        return best

    def _finished(self, found: Candidate) -> Candidate:
        """On oversampled data, further states would make up for a long delay or a slow search."""
        method, quiet = self.starts.method, self.progress.silent()
        better = found
        if method.refine and method.delay is None:
            better = with_shorter_delays(better, self.starts.stride, quiet)
        if method.refine and not better.converged:
            better = better.refined(5 * _ITERATIONS, quiet, _TOLERANCE, rounds=1)
        return better if better.settles or not found.settles else found

    def _rung(self, order: int, below: Candidate | None = None) -> Candidate:
        problem = replace(below.problem if below else self.problem, order=order)
        if not self.starts.method.refine:
            return self.starts.candidate(problem, self.starts.main_view)
        starts = list(self.starts.of(problem, likeliest=True))
        starts += [grown(below, problem, 0.9)] if below or order == 1 else []
        return min(map(self._refined, starts), key=lambda found: found.deviance)

    def _thorough(self, problem: Problem) -> Candidate:
        iterations = min(self.starts.method.max_iterations, _THOROUGH_ITERATIONS)
        theta = solve(problem, self._every_start, iterations, self.progress).parameters
        return self._refined(Candidate(problem, theta))

    def _every_start(self, problem: Problem) -> Iterator[Floats]:
        yield from (candidate.theta for candidate in self.starts.of(problem))
        if problem.order > MOST_STATES:  # each step costs about the sixth power of the order
            return
        ladder, found = replace(self, problem=problem), None
        for order in range(1, problem.order + 1):
            found = ladder._rung(order, found)
        assert found is not None
        yield found.theta

    def _refined(self, start: Candidate) -> Candidate:
        if not self.starts.method.refine:
            return start
        iterations = min(self.starts.method.max_iterations, _ITERATIONS)
        return start.refined(iterations, self.progress.silent(), _TOLERANCE, rounds=1)


def _gain(found: Candidate, other: Candidate) -> float:
    """The logarithm of the ratio of their error variances, averaged over the outputs."""
    return (other.deviance - found.deviance) / found.problem.rows


def with_shorter_delays(found: Candidate, stride: int, progress: Progress) -> Candidate:
    """A slow rise hides where it begins, so an estimated delay tends to be too long."""
    for j in range(len(found.problem.signals.delays)):
        step = stride
        while step := min(step, (delays := found.problem.signals.delays)[j]):
            shorter = tuple(delay - step * (i == j) for i, delay in enumerate(delays))
            signals = replace(found.problem.signals, delays=shorter)
            start = Candidate(replace(found.problem, signals=signals), found.theta).with_drive()
            other = start.refined(_ITERATIONS, progress, _TOLERANCE, rounds=1)
            if other.beats(found, extra=1):
                found = other
            else:
                step //= 2
    return found
