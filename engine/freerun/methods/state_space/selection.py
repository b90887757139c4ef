"""The choice of order and delays, by fitting each candidate to a part of the record."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.dynamic.search import solve
from freerun.methods.state_space.candidate import Candidate
from freerun.methods.state_space.problem import Problem
from freerun.methods.state_space.starts import Starts, grown

MOST_STATES = 20  # when the order is left to us
_PATIENCE = 3  # orders tried beyond the best; a pair of poles shows only at the second
_ITERATIONS, _TOLERANCE = 25, 0.05
_ROWS_PER_PARAMETER = 4


@dataclass
class Ladder:
    """The best estimate of each order, for one choice of delays."""

    problem: Problem
    starts: Starts
    progress: Progress
    _found: dict[int, Candidate] = field(default_factory=dict)

    def best(self, rival: Candidate | None) -> Candidate:
        """`rival` has other delays. Going far past its order would only imitate them."""
        if order := self.starts.method.order:
            return self.at(order, self.progress)
        best = self.at(1, self.progress.silent())
        reach = (self.starts.main_view.horizon - 1) * len(self.problem.weights)
        for order in range(
            2, min(reach, rival.problem.order + _PATIENCE if rival else MOST_STATES) + 1
        ):
            problem = replace(self.problem, order=order)
            crowded = _ROWS_PER_PARAMETER * (problem.size + problem.states) > problem.rows
            if crowded or order > best.problem.order + _PATIENCE:
                break
            self.progress.report(order / (order + 5), f"order {order}")
            if (found := self.at(order, self.progress.silent())).beats(best):
                best = found
        return best

    def at(self, order: int, progress: Progress) -> Candidate:
        if order not in self._found:
            problem, method = replace(self.problem, order=order), self.starts.method
            if method.refine:
                below = self._found.get(order - 1)
                problem = replace(problem, weights=below.problem.weights) if below else problem
                iterations = min(method.max_iterations, _ITERATIONS)
                theta = solve(problem, self._starts, iterations, progress).parameters
                found = Candidate(problem, theta).refined(iterations, progress.silent(), _TOLERANCE)
            else:
                found = self.starts.candidate(problem, self.starts.main_view)
            self._found[order] = found
        return self._found[order]

    def _starts(self, problem: Problem) -> Iterator[Floats]:
        subspaces = (candidate.theta for candidate in self.starts.of(problem))
        yield next(subspaces)
        # Growing the order below is cheap only where that is at hand.
        if at_hand := problem.order - 1 in self._found:
            yield self._grown(problem, 0.9)
            if self.starts.method.order is None and self._is_past_the_best(problem.order):
                return
        yield from subspaces
        yield self._grown(problem, 0.99 if at_hand else 0.9)

    def _is_past_the_best(self, order: int) -> bool:
        """Then a new state fits only noise, in a different way from each start."""
        return order > 2 and not self._found[order - 1].beats(self._found[order - 2])

    def _grown(self, problem: Problem, pole: float) -> Floats:
        below = self.at(problem.order - 1, self.progress.silent()) if problem.order > 1 else None
        return grown(below, problem, pole).theta


def with_shorter_delays(found: Candidate, progress: Progress) -> Candidate:
    """A slow rise hides where it begins, so an estimated delay tends to be too long."""
    for j in range(len(found.problem.signals.delays)):
        while (delays := found.problem.signals.delays)[j]:
            shorter = tuple((np.array(delays) - np.eye(len(delays), dtype=int)[j]).tolist())
            signals = replace(found.problem.signals, delays=shorter)
            start = Candidate(replace(found.problem, signals=signals), found.theta).with_drive()
            other = start.refined(_ITERATIONS, progress, _TOLERANCE)
            if not other.beats(found, extra=1):
                break
            found = other
    return found
