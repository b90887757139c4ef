"""A fitted set of branches for one output, and the test of one against another."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.continuous.forms import Branch
from freerun.methods.continuous.problem import Problem
from freerun.methods.continuous.segments import Record
from freerun.methods.dynamic.search import polish
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered, memory
from freerun.numerics.optimiser import Optimum
from freerun.numerics.vectors import dot

_LEAST_WORTH = 4.0
_EXACT = 1e-14  # a mean square this small, of a scaled output, is no error


@dataclass(frozen=True)
class Candidate:
    problem: Problem
    optimum: Optimum

    @classmethod
    def fitted(
        cls,
        record: Record,
        branches: dict[int, Branch],
        common: Floats,
        progress: Progress,
        iterations: int,
        tolerance: float,
    ) -> "Candidate":
        """`common` is the constant and the noise model."""
        branches = dict(sorted(branches.items()))
        problem = Problem(record, {j: branch.form for j, branch in branches.items()}, progress)
        start = np.concatenate([*(branch.theta for branch in branches.values()), common])
        return cls(problem, polish(problem, start, iterations, progress, tolerance))

    @property
    def theta(self) -> Floats:
        return self.optimum.parameters

    @property
    def loss(self) -> float:
        """With the prior's share."""
        return self.optimum.loss if self.problem.spare_rows > 1 else np.inf

    @property
    def branches(self) -> dict[int, Branch]:
        problem = self.problem
        return {j: Branch(form, self.theta[problem.places[j]]) for j, form in problem.forms.items()}

    @property
    def common(self) -> Floats:
        return self.theta[self.problem.constant :]

    @cached_property
    def squares(self) -> float:
        return sum(float(e @ e) for e in self.errors) if np.isfinite(self.loss) else np.inf

    @property
    def variance(self) -> float:
        return self.squares / max(self.problem.spare_rows, 1)

    @property
    def is_exact(self) -> bool:
        return self.variance < _EXACT

    @cached_property
    def errors(self) -> list[Floats]:
        return self.problem.errors(self.theta)

    @cached_property
    def colour(self) -> tuple[Floats, float]:
        return autoregression(self.errors)

    @cached_property
    def independent_rows(self) -> float:
        """How many rows of white noise would tell as much about slow effects."""
        if not np.isfinite(self.loss) or self.is_exact:
            return self.problem.rows
        tail, share = self.colour
        return max(self.problem.rows * min(float(1 + tail.sum()) ** 2 / share, 1), _LEAST_WORTH)

    def reweighed(self) -> "Candidate":
        """With the prior weighed by the colour of these errors."""
        record = self.problem.record
        if 0.5 < self.independent_rows / record.worth < 2:
            return self
        record = replace(record, worth=self.independent_rows)
        return self.fitted(record, self.branches, self.common, self.problem.progress, 0, 1.0)

    def _power(self, differences: list[Floats]) -> float:
        """The variance of these errors along one direction."""
        (tail, share), plain, coloured = self.colour, 1e-300, 1e-300
        ring_out = np.zeros(memory(tail, self.problem.rows, 1e-2))
        for difference in differences:
            through = filtered(ONE, np.append(1.0, tail), np.append(difference, ring_out))
            plain += dot(difference, difference)
            coloured += dot(through, through)
        # The fit has taken up part of the noise, and most of all the slow part.
        absorbed = 1 + 2 * int(self.problem.free.sum()) / self.independent_rows
        return float(
            self.variance * share * absorbed * coloured / plain + _EXACT * self.problem.rows
        )

    def evidence_against(self, simpler: "Candidate", *, wary: bool = True) -> float:
        """The loss that this one saves, in units of what noise alone would let it save.

        Coloured noise has more power in some directions than in others. The one that counts is
        the difference between the two fitted outputs. A larger model hides slow noise by fitting
        it, so a `wary` test also takes the colour of the simpler one's errors into account.
        """
        if not np.isfinite(self.loss) or not np.isfinite(simpler.loss):
            return np.inf if np.isfinite(self.loss) else 0.0
        saved = simpler.squares - self.squares
        if saved <= 0:
            return 0.0
        differences = [a - b for a, b in zip(simpler.errors, self.errors, strict=True)]
        power = self._power(differences)
        return saved / (float(np.sqrt(power * simpler._power(differences))) if wary else power)
