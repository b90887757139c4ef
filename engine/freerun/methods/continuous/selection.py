"""The choice of each input's shape: the simplest that no other beats by more than chance."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Progress
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Scales
from freerun.methods.continuous.grid import Guess
from freerun.methods.continuous.ladder import Ladder
from freerun.methods.continuous.shapes import Shape

_SWEEPS = 3
_FURTHER_PARAMETER, _EACH_STATE = 3.0, 2.0  # the evidence that each one needs
_MUCH_BETTER = 0.8  # of the loss


@dataclass(frozen=True)
class Menu:
    """What one input's branch may be."""

    shapes: list[Shape]
    may_vanish: bool
    scales: Scales
    hint: Guess | None = None  # a start that is known from elsewhere

    @property
    def searched(self) -> list[Shape]:
        """The search does not tell an underdamped pair from two lags."""
        plain = dict.fromkeys(replace(shape, underdamped=False) for shape in self.shapes)
        return sorted(plain, key=lambda shape: (shape.size, shape.jumps))


def select(
    current: Candidate, menus: dict[int, Menu], thorough: bool, progress: Progress
) -> Candidate:
    """Each input in turn, and again while the others' branches keep changing."""
    settled: set[int] = set()
    turns = list(menus) * _SWEEPS
    for turn, j in enumerate(turns):
        if j in settled:
            continue
        progress.report(turn / (turn + len(menus)), "choosing the structure")
        menu, current = menus[j], current.reweighed()
        chosen = _choose(Ladder(current, j, menu.scales, menu.searched, thorough, menu.hint), menu)
        if _shapes(chosen) != _shapes(current) or chosen.loss < _MUCH_BETTER * current.loss:
            settled.clear()
        settled.add(j)
        current = chosen
    return current


def _shapes(candidate: Candidate) -> dict[int, Shape]:
    return {j: form.shape for j, form in candidate.problem.forms.items()}


def _choose(ladder: Ladder, menu: Menu) -> Candidate:
    shape = _climb(ladder, menu.searched)
    if menu.may_vanish and not _beats(ladder, shape, None):
        return ladder.best(None)
    return ladder.best(shape)


def _climb(ladder: Ladder, shapes: list[Shape]) -> Shape:
    """One order after another, until the last one did not help and the errors are white."""
    chosen, tried, loss = shapes[0], [], np.inf
    for order in sorted({shape.poles for shape in shapes}):
        for shape in (shape for shape in shapes if shape.poles == order):
            tried.append(shape)
            if shape.zeros and shape.poles > 1:
                ladder.try_without_zero(shape)
            if ladder.best(shape).is_exact:
                break
        tried.sort(key=lambda shape: (shape.size, ladder.best(shape).loss))
        chosen = next(
            shape
            for shape in tried
            if not any(_beats(ladder, other, shape) for other in tried if other.size > shape.size)
        )
        before, loss = loss, min(ladder.best(shape).loss for shape in tried)
        best = ladder.best(chosen)
        is_white = not len(best.colour[0]) and not best.problem.record.noise
        if best.is_exact or (is_white and chosen.poles < order and loss > _MUCH_BETTER * before):
            break
    return chosen


def _beats(ladder: Ladder, shape: Shape, simpler: Shape | None) -> bool:
    larger, added = ladder.best(shape), shape.size - (simpler.size if simpler else 0)
    states = larger.problem.states - ladder.best(simpler).problem.states
    needed = np.log(larger.problem.rows) + 1 + added * _FURTHER_PARAMETER + states * _EACH_STATE
    return bool(larger.evidence_against(ladder.best(simpler), wary=bool(simpler)) > needed)
