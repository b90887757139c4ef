"""The choice of lags, delays, degree and terms, of refinement, and of an ensemble."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from freerun.core import Progress
from freerun.methods.narx.candidate import Candidate, Pool
from freerun.methods.narx.ensemble import MEMBERS, error_ratio, joint_score, members_of
from freerun.methods.narx.families import Families, Family
from freerun.methods.narx.forms import (
    all_terms,
    can_shift,
    expanded,
    pruned_by_free_run,
    without_echoes,
)
from freerun.methods.narx.judging import ALL_FOLDS, NEGLIGIBLE, PLAIN, Score
from freerun.methods.narx.names import Equations
from freerun.methods.narx.options import NARXOptions
from freerun.methods.narx.record import Record
from freerun.methods.narx.refinement import refined_on_folds
from freerun.methods.narx.selection import significance
from freerun.numerics.colour import autoregression

SHORT = 5000  # rows
_SMALLER, _CLIMBS = 3, 6
_NO_SKILL = 0.9  # of the variance, left by the best free run
_WHITE = 0.98  # of the one-step errors' variance, that their own past cannot explain


@dataclass
class Search:
    options: NARXOptions
    predicting: bool
    progress: Progress
    tried: list[Candidate] = field(default_factory=list)
    price: float = 0.0  # of a term, in deviance
    _known: set[Equations] = field(default_factory=set)
    _families: Families | None = None

    def score(self, candidate: Candidate) -> Score:
        return candidate.one_step if self.predicting else candidate.free_run

    def best(self, among: Iterable[Candidate]) -> Candidate:
        return min(among, key=lambda candidate: self.score(candidate).error)

    def explore(self, families: Families) -> None:
        """A first spread of families, and then the neighbours of the best while they gain."""
        done: set[Family] = set()
        self._families = families
        waiting, least = families.first(), np.inf
        for _ in range(_CLIMBS):
            for family in waiting:
                done.add(family)
                text = f"selecting terms of degree {family.degree}, pool {len(done)}"
                self.progress.report(0.6 * len(done) / (len(done) + 10), text)
                pool = Pool.of(families.record, families.pool(family), self.progress, family)
                self.price = max(self.price, significance(len(pool.terms) + 1))
                self.add(pool, pool.ladder(self.options.max_terms))
            best = self.best(self.tried)
            if not self.score(best).error < (1 - NEGLIGIBLE) * least:
                break
            assert best.family is not None
            least = self.score(best).error
            waiting = [f for f in dict.fromkeys(families.around(best.family)) if f not in done]

    def add(self, pool: Pool, ladder: Iterable[Equations]) -> None:
        for equations in ladder:
            if equations not in self._known:
                self._known.add(equations)
                candidate = pool.candidate(equations)
                self.tried += [
                    replace(candidate, fed_back=f) for f in modes(self.options, pool.record)
                ]

    def conclude(self) -> tuple[list[Candidate], Score]:
        """The members of the model, and their held-out score."""
        if self.options.focus == "auto" and not self.score(self.best(self.tried)).error < _NO_SKILL:
            self.predicting = True
        pick = self._about_zero(self._pick())
        if self.predicting and not self.options.refine:
            return [pick], pick.one_step
        # Where the one-step errors are white, least squares is hard to beat but by luck.
        self.predicting, settled = False, _leaves_white_errors(pick, self.progress)
        field, short = self._finalists(pick), len(pick.record.rows) <= SHORT
        if self.options.refine is not False:
            plain = pick.on(ALL_FOLDS if short else ALL_FOLDS[-1:])
            field = refined = self._refined([each.on(plain.folds) for each in field])
            best = self.best(refined).free_run
            tied = [each for each in refined if each.free_run.ties_with(best, 1.0)] or refined[:1]
            rival = min(tied, key=lambda each: (each.size, each.order, each.free_run.error))
            likelier = False
            # A free run as good as a prediction is the mark of noise on the output alone.
            if not self.options.terms and rival.free_run.error < (1 + PLAIN) * pick.one_step.error:
                rival = self._lowest_order(self._pruned(rival), refined)
                likelier = self._cost(rival)[0] < self._cost(pick)[0] - 1
            gains = rival.free_run.error < plain.free_run.error and not settled
            if self.options.refine or likelier or gains or not plain.free_run.ties_with(best, 4.0):
                pick, settled = rival, likelier
        allowed = self.options.ensemble and short and pick.degree > 1
        if allowed and (members := self._ensemble(field, PLAIN if settled else 0)):
            return members, joint_score(members)
        return [pick], pick.free_run

    def _cost(self, candidate: Candidate) -> tuple[float, float]:
        return candidate.deviance + self.price * candidate.size, self.score(candidate).error

    def _pick(self) -> Candidate:
        """Of those whose held-out error is as good as the best, the most probable."""
        while True:
            best = self.best(self.tried)
            pick, least = min(self.tried, key=self._cost), self.score(best)
            close = self.score(pick).error < (1 + PLAIN) * least.error
            if not (close and _leaves_white_errors(pick, self.progress)):
                tied = [each for each in self.tried if self.score(each).ties_with(least)]
                pick = min(tied or [best], key=self._cost)
            if self.predicting or len(self.tried) == 1 or pick.stays_finite():
                return pick
            self.tried.remove(pick)

    def _shifts(self, candidate: Candidate) -> bool:
        return self.options.origin == "auto" and not self.options.terms and can_shift(candidate)

    def _sparser(self, one: Candidate, other: Candidate) -> Candidate:
        """`other`, if it has fewer terms and does as well."""
        fewer = other.size < one.size and self._cost(other) < self._cost(one)
        as_good = fewer and self.score(other).error < (1 + PLAIN) * self.score(one).error
        return other if as_good and (self.predicting or other.stays_finite()) else one

    def _about_zero(self, candidate: Candidate) -> Candidate:
        if not self._shifts(candidate):
            return candidate
        record, family = candidate.record.about_zero(), candidate.family
        pools = [all_terms(expanded(candidate.equations))]
        if self._families and family and len(record.rows) <= SHORT:
            pools.append(self._families.pool(family))
        shifted: list[Candidate] = []
        for terms in pools:
            pool = Pool.of(record, terms, self.progress, family)
            shifted += map(pool.candidate, pool.ladder(self.options.max_terms))
        other = min(shifted, key=lambda each: each.deviance + self.price * each.size)
        self.tried.append(other := replace(other, fed_back=candidate.fed_back))
        return self._sparser(candidate, other)

    def _pruned(self, candidate: Candidate) -> Candidate:
        def prune(record: Record, equations: Equations) -> Candidate:
            plain = Pool.of(record, all_terms(equations), self.progress).candidate(equations)
            each = replace(plain, fed_back=candidate.fed_back, folds=candidate.folds)
            each = pruned_by_free_run(each, self.price, self.progress)
            self.tried.append(each := refined_on_folds(each, self.progress))
            return each

        best = prune(candidate.record, candidate.equations)
        if not set(all_terms(shorter := without_echoes(best))) >= set(all_terms(best.equations)):
            best = self._sparser(best, prune(best.record, shorter))
        if self._shifts(best):
            best = self._sparser(best, prune(best.record.about_zero(), expanded(best.equations)))
        return best

    def _lowest_order(self, candidate: Candidate, field: Sequence[Candidate]) -> Candidate:
        """On slow data y(t-2) serves as well as y(t-1), but it brings a false pole."""
        for each in field:
            if each.size == candidate.size and each.order < candidate.order:
                each = pruned_by_free_run(each, self.price, self.progress)
                if self._cost(each)[0] < self._cost(candidate)[0] + self.price:
                    candidate = each
        return candidate

    def _finalists(self, pick: Candidate) -> list[Candidate]:
        """The pick, the best of the best families, and a few smaller ones.

        Noise on the output misleads least squares, so a small model may win once it is refined.
        """
        ranked = sorted(self.tried, key=lambda each: each.free_run.error)
        ranked = [each for each in ranked if np.isfinite(each.free_run.error)]
        if pick.degree <= 1:
            ranked = [each for each in ranked if each.degree <= 1]
        front: list[Candidate] = []
        leaders: dict[Family | None, Candidate] = {}
        for each in ranked:
            if 1 < each.size < (front[-1] if front else pick).size:
                front.append(each)
            if each.fed_back == ranked[0].fed_back and each.record is self.tried[0].record:
                leaders.setdefault(each.family, each)
        short = len(pick.record.rows) <= SHORT
        count = (MEMBERS if short else 1) * (pick.degree > 1)
        picks = [k * len(front) // (_SMALLER + 1) for k in range(1, _SMALLER + 1) if front]
        others = [*list(leaders.values())[:count], *(front[k] for k in picks)]
        others += [c for family, c in leaders.items() if short and family and family.lags <= 2][:2]
        return [pick, *(c for c in dict.fromkeys(others) if c is not pick and c.stays_finite())]

    def _refined(self, field: Sequence[Candidate]) -> list[Candidate]:
        refined = []
        for number, each in enumerate(field):
            text = f"refining the free run, model {number + 1} of {len(field)}"
            self.progress.report(0.6 + 0.3 * number / len(field), text)
            refined.append(refined_on_folds(each, self.progress))
        self.tried += refined
        return refined

    def _ensemble(self, field: Sequence[Candidate], margin: float) -> list[Candidate]:
        """Its members, if it gains this share of the error."""
        record, fed_back = self.tried[0].record, self.best(field).fed_back
        alike = [each for each in field if each.record is record and each.fed_back == fed_back]
        singles = [each for each in self.tried if np.isfinite(each.free_run.error)]
        worthy = len(alike) > 2 and singles and error_ratio(alike, singles) < 1 - margin
        return members_of(alike) if worthy else []


def modes(options: NARXOptions, record: Record) -> list[bool]:
    """Whether the limits are fed back, for each way that is worth trying."""
    if options.saturation == "auto" and record.clipped.any():
        return [False, True]
    return [options.saturation == "plant"]


def _leaves_white_errors(candidate: Candidate, progress: Progress) -> bool:
    errors = candidate.one_step_errors(candidate.weights[-1], progress)
    return all(row @ row < 1e-10 * len(row) or autoregression([row])[1] > _WHITE for row in errors)
