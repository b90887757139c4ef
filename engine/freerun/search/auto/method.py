from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import Literal

from pydantic import Field

from freerun.core import Diagnostic, FreerunError, Progress, Value
from freerun.data.dataset import Dataset
from freerun.methods.base import Fit, Method
from freerun.methods.continuous import Process
from freerun.methods.kernel import Kernel
from freerun.methods.polynomial import ARX
from freerun.methods.survey import survey
from freerun.numerics.threads import one_thread
from freerun.search.auto.account import account, contenders, static, unvalidated
from freerun.search.auto.folds import folds, typical_part
from freerun.search.auto.plan import Plan
from freerun.search.auto.searched import SearchedARX
from freerun.search.auto.tournament import Entrant, Tournament

_SHORT = 3000  # rows, below which one held-out third is too few to judge by
_WORTH_AN_INPUT = 0.01  # of the error


class Auto(Method):
    """Finds the delays, the orders and the family of model from the data alone.

    Candidates are judged on held-out parts of the estimation data, and the simplest within the
    noise of the best is fitted to all of it.
    """

    kind = "auto"
    title = "Auto-identify"

    effort: Literal["quick", "normal", "thorough"] = Field(
        default="normal",
        description="Quick tries only ARX; thorough holds out every third of long records too",
    )
    nonlinear: bool = Field(
        default=True, description="Try nonlinear models where a linear one leaves a pattern"
    )

    @property
    def label(self) -> str:
        return "Auto"

    @property
    def equation(self) -> str:
        return "The simplest model that does as well as the best"

    @one_thread()
    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        if data.sample_time is None:
            fit = Kernel().fit(data, progress)
            return _explained(fit, static(fit))
        survey(data)
        part = typical_part(data)
        splits = folds(part, 3 if len(part) < _SHORT or self.effort == "thorough" else 1)
        if not splits:
            return _without_folds(data, progress)
        plan = Plan.of(part, progress.part(0, 0.05))
        search = _Search(data, Tournament(splits, plan.measure), progress)
        linear = plan.linear(search.tournament)
        if self.effort == "quick":
            search.run(
                takewhile(lambda method: isinstance(method, ARX | SearchedARX), linear), 0.05, 0.9
            )
        else:
            search.run(linear, 0.05, 0.5)
            if self.nonlinear:
                search.run(plan.nonlinear(search.tournament), 0.5, 0.9)
        return search.finish()


class _Search:
    def __init__(self, data: Dataset, tournament: Tournament, progress: Progress) -> None:
        self.data, self.tournament, self.progress = data, tournament, progress
        self._fits: dict[int, Fit] = {}
        self._shared: Fit | None = None

    def run(self, methods: Iterable[Method], start: float, stop: float) -> None:
        """Each new leader is fitted to all the data and passed on, once the next is under way."""
        for number, method in enumerate(methods):
            low, high = (start + (stop - start) * n / (n + 3) for n in (number, number + 1))
            self._share()
            self.tournament.enter(method, self.progress.part(low, high))

    def finish(self) -> Fit:
        while leader := self._leader():
            try:
                fit = self._whole(leader, self.progress.part(0.9, 1))
            except FreerunError as error:
                self._drop(leader, error)
                continue
            told = account(fit, self.tournament, leader)
            return _explained(fit, told, contenders(self.tournament, leader))
        raise FreerunError(next(iter(self.tournament.failures.values())))

    def _leader(self) -> Entrant | None:
        chosen = self.tournament.chosen
        blind = next((each for each in self.tournament.entrants if not each.uses_inputs), None)
        if chosen and blind and self.data.inputs and not chosen.beats(blind, 2, _WORTH_AN_INPUT):
            return blind
        return chosen

    def _share(self) -> None:
        leader = self._leader() if self.progress.receiver else None
        if leader and self.progress.receiver and leader.uses_inputs:
            with suppress(FreerunError):  # `finish` reports it, if this one wins
                if (fit := self._whole(leader, self.progress.silent())) is not self._shared:
                    self._shared = fit
                    self.progress.receiver(fit)

    def _whole(self, entrant: Entrant, progress: Progress) -> Fit:
        if id(entrant) not in self._fits:
            self._fits[id(entrant)] = entrant.method.fit(self.data, progress)
        return self._fits[id(entrant)]

    def _drop(self, entrant: Entrant, error: FreerunError) -> None:
        self.tournament.entrants = [
            each for each in self.tournament.entrants if each is not entrant
        ]
        self.tournament.failures[entrant.method.label] = str(error)


def _without_folds(data: Dataset, progress: Progress) -> Fit:
    """A process model chooses its own structure, and needs the least of an input."""
    fit = (Process() if data.inputs else ARX(na=1)).fit(data, progress)
    return _explained(fit, unvalidated(fit, "This record is short, or has only a few moves"))


def _explained(fit: Fit, told: Diagnostic, *details: Value) -> Fit:
    return fit.replace(diagnostics=(told, *fit.diagnostics), details=(*details, *fit.details))
