"""The best fit of each shape for one input, each started from those of simpler shapes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.discrete_start import discrete_denominator
from freerun.methods.continuous.forms import Branch, Routh, Scales
from freerun.methods.continuous.grid import Guess, guesses
from freerun.methods.continuous.problem import Problem
from freerun.methods.continuous.shapes import Shape
from freerun.numerics.realisation import roots_in_s

SCREENING = 25, 0.1  # iterations, and the tolerance in residual variances
_SCANNED_DELAYS = 12


@dataclass
class Ladder:
    """The other inputs' branches start from `current`, and are fitted along."""

    current: Candidate
    input: int
    scales: Scales
    allowed: list[Shape]
    thorough: bool  # also start from the poles of a discrete model
    hint: Guess | None = None
    _found: dict[Shape | None, Candidate] = field(default_factory=dict)

    def best(self, shape: Shape | None) -> Candidate:
        """None is no effect."""
        if shape not in self._found:
            self._found[shape] = self._search(shape) if shape else self._fit(None)
        return self._found[shape]

    def afresh(self, shape: Shape) -> Candidate:
        """A first-order shape, from the grid alone."""
        return self._fit(self._branch(shape, self._guess(shape)))

    def try_without_zero(self, shape: Shape) -> None:
        """A small zero may only have helped the search past a local optimum of the dead time."""
        plain, (top, bottom, delay) = replace(shape, zeros=0), self._of(shape)
        if plain in self._found and abs(top[1]) < abs(top[0]) * (bottom[-1] ** (1 / shape.poles)):
            again = self._fit(self._branch(plain, (top, bottom, delay - top[1] / top[0])))
            self._found[plain] = min(self._found[plain], again, key=lambda each: each.loss)

    def _search(self, shape: Shape) -> Candidate:
        found = [self._fit(self._branch(shape, guess)) for guess in self._starts(shape)]
        best = min(found, key=lambda candidate: candidate.loss)
        wanted = shape in self.allowed and self.scales.knows_gain and not best.is_exact
        if wanted and not shape.jumps and (guess := _mirrored(best.branches[self.input])):
            best = min(best, self._fit(self._branch(shape, guess)), key=lambda c: c.loss)
        if wanted and self.thorough and shape.poles > 1 and np.isfinite(best.loss):
            denominator = discrete_denominator(best, self.input)
            if denominator is not None:
                best = min(best, self._from_poles(best, denominator), key=lambda c: c.loss)
        return self._at_best_whole_delay(best) if shape.jumps and wanted else best

    def _starts(self, shape: Shape) -> Iterator[Guess]:
        own = self.current.branches.get(self.input)
        if own and own.shape == shape:
            yield *own.fraction, own.delay
        if self.hint and (shape.zeros + 1, shape.poles + 1) == tuple(map(len, self.hint[:2])):
            yield self.hint
        if shape.dead_time and (prompt := replace(shape, dead_time=False)) in self.allowed:
            yield self._of(prompt)
        if not shape.zeros and shape.poles <= 2 * (not shape.integrator):
            yield self._guess(shape)
        fewer_poles = replace(shape, poles=shape.poles - 1)
        if shape.zeros and (shape.poles <= 3 or shape.jumps):
            top, bottom, delay = self._of(replace(shape, zeros=shape.zeros - 1))
            yield top, bottom, delay
            if delay > 1 and not shape.jumps:  # an inverse response passes for dead time
                yield np.convolve(top, [1, -delay / 2]), bottom, delay / 3
        if shape.zeros and shape.poles > 1 and not shape.jumps:  # a slow tail, or a hump
            top, bottom, delay = self._of(replace(fewer_poles, zeros=shape.zeros - 1))
            slow = min(4 * bottom[1], self.scales.record / 3)
            yield np.convolve(top, [1, 0.95 * slow]), np.convolve(bottom, [1, slow]), delay
        if shape.poles == 3 and not shape.zeros:  # a quick oscillation passes for dead time
            top, bottom, delay = self._of(replace(shape, poles=1))
            span = max(delay / 2, bottom[1] / 10)
            yield top, np.convolve(bottom, [1, 0.6 * span, span**2]), delay / 2
        if fewer_poles.is_possible and (
            shape.poles <= 3 or not fewer_poles.jumps
        ):  # and so does a short lag
            top, bottom, delay = self._of(fewer_poles)
            fastest = 1 / np.abs(roots_in_s(bottom)).max(initial=1 / (2 * delay + 2))
            lag = min(max(delay / 2, 0.2 * fastest), 0.5 * fastest)
            lag = 1.0 if fewer_poles.jumps else lag
            yield top, np.convolve(bottom, [1, lag]), max(delay - lag, 0)

    def _of(self, shape: Shape) -> Guess:
        branch = self.best(shape).branches[self.input]
        return *branch.fraction, branch.delay

    def _guess(self, shape: Shape) -> Guess:
        if not self.scales.knows_gain or not np.isfinite(self.current.loss):
            return idle_guess(shape, self.scales.record)
        return (self._delayed_guesses if shape.dead_time else self._prompt_guesses)[shape.poles]

    @cached_property
    def _delayed_guesses(self) -> list[Guess]:
        form = Routh(Shape(1), self.scales)
        return guesses(self.current, self.input, (form.lower[-1], form.upper[-1]))

    @cached_property
    def _prompt_guesses(self) -> list[Guess]:
        return guesses(self.current, self.input, (0, 0))

    def _branch(self, shape: Shape, guess: Guess) -> Branch:
        return Branch.near(Routh(shape, self.scales), *guess)

    def _fit(self, branch: Branch | None) -> Candidate:
        problem, common = self.current.problem, self.current.common.copy()
        branches = {j: other for j, other in self.current.branches.items() if j != self.input}
        branches |= {self.input: branch} if branch else {}
        if any(each.shape.integrator for each in branches.values()) != problem.integrates:
            common[0] = 0
        return Candidate.fitted(problem.record, branches, common, problem.progress, *SCREENING)

    def _from_poles(self, best: Candidate, denominator: Floats) -> Candidate:
        """With the numerator and the dead time that suit these poles."""
        own, problem = best.branches[self.input], best.problem
        place, gains = problem.places[self.input], own.shape.zeros + 1
        linear = np.zeros(len(best.theta), bool)
        linear[place][:gains] = linear[problem.constant] = True
        delays = np.linspace(0, 1.5 * own.delay + 2, _SCANNED_DELAYS) * own.shape.dead_time
        scanned = []
        for delay in np.unique(np.append(delays, own.delay)):
            theta = best.theta.copy()
            theta[place] = Branch.near(own.form, np.zeros(1), denominator, delay).theta
            scanned.append(_solved(problem, theta, linear))
        theta = min(scanned, key=lambda each: each[0])[1]
        return self._fit(Branch(own.form, theta[place]))

    def _at_best_whole_delay(self, best: Candidate) -> Candidate:
        for direction in (1, -1):
            while True:
                own = best.branches[self.input]
                delay = own.delay + direction * best.problem.record.step
                if not own.form.lower[-1] <= delay <= own.form.upper[-1]:
                    break
                moved = self._fit(Branch(own.form, np.append(own.theta[:-1], delay)))
                if not moved.loss < best.loss:
                    break
                best = moved
        return best


def idle_guess(shape: Shape, record: int) -> Guess:
    """With no gain yet, for up to two poles."""
    span = record / 20
    return np.zeros(1), np.array([1, span, span**2])[: shape.poles + 1], 0.0


def _mirrored(branch: Branch) -> Guess | None:
    """With the fastest real zero in the other half plane, and a dead time that makes up for it."""
    top, bottom = branch.fraction
    zeros = [zero.real for zero in roots_in_s(top) if zero and not zero.imag]
    if not zeros or not branch.form.free[-1]:
        return None
    span = 1 / max(zeros, key=abs)
    if not -branch.delay - 1 < span < branch.form.scales.record / 10:
        return None
    flipped = np.convolve(polynomial.polydiv(top, [1, -span])[0], [1, span])
    return flipped, bottom, max(branch.delay + 2 * span, 0)


def _solved(
    problem: Problem, theta: Floats, linear: np.typing.NDArray[np.bool_]
) -> tuple[float, Floats]:
    factors = problem.linearise(theta, linear)
    return factors.loss - factors.reducible, theta + factors.solution()
