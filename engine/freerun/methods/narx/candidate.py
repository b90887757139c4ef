"""A set of terms, with its least-squares weights on all the data and without each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.narx.families import Family
from freerun.methods.narx.judging import ALL_FOLDS, Score, held_out
from freerun.methods.narx.names import Equations
from freerun.methods.narx.record import Record, TermRows
from freerun.methods.narx.selection import ladder
from freerun.numerics.monomials import Monomials, Term, run_free

_RIDGE = 1e-13  # for a term that moves only within the fold that is held out


@dataclass(frozen=True, eq=False)
class Candidate:
    record: Record
    family: Family | None
    equations: Equations
    weights: Floats  # (folds + 1, terms); the last row is from all the data
    deviance: float  # of the one-step errors on all the data
    one_step: Score
    fed_back: bool = False
    refined: bool = False
    folds: Sequence[int] = ALL_FOLDS  # on which it is judged

    @cached_property
    def monomials(self) -> Monomials:
        return Monomials.of(self.equations)

    @property
    def size(self) -> int:
        return len(self.weights[0])

    @property
    def degree(self) -> int:
        return max(len(term) for terms in self.equations for term in terms)

    @property
    def order(self) -> int:
        """The longest lag of an output."""
        signal, lag = self.monomials.columns.T
        return int(lag[signal >= self.record.inputs].max(initial=0))

    @cached_property
    def bounds(self) -> Floats:
        return self.record.bounds(self.fed_back)

    def advance(self, fold: int, signals: Floats, start: int, stop: int) -> int:
        return run_free(*self.monomials, self.weights[fold], self.bounds, signals, start, stop)

    def runs(self) -> Floats:
        return held_out(self.record, self.advance, self.folds)

    @cached_property
    def free_run(self) -> Score:
        return Score.of_runs(self.record, self.runs(), self.folds)

    def stays_finite(self) -> bool:
        """With the weights from all the data, over all of them."""
        signals = self.record.signals.copy()
        return all(self.advance(-1, signals, a, b) == b for a, b in self.record.segments)

    def one_step_errors(self, weights: Floats, progress: Progress) -> Floats:
        """As (outputs, usable rows)."""
        errors = []
        for i, terms in enumerate(self.equations):
            mix = np.append(-weights[self.monomials.owners == i], 1)
            blocks = TermRows.of(self.record, terms, [i], progress).blocks()
            errors.append(np.concatenate([block @ mix for block in blocks]))
        return np.array(errors)

    def on(self, folds: Sequence[int]) -> Self:
        return self if folds == self.folds else replace(self, folds=folds)


@dataclass(frozen=True)
class Pool:
    """One Gram matrix for each fold holds every subset of the terms."""

    record: Record
    terms: tuple[Term, ...]
    grams: Floats  # (folds, terms then outputs, the same)
    family: Family | None = None

    @classmethod
    def of(
        cls, record: Record, terms: Sequence[Term], progress: Progress, family: Family | None = None
    ) -> Self:
        rows = TermRows.of(record, terms, range(len(record.y)), progress)
        grams = np.array([rows.on(record.runs(fold)).gram() for fold in record.folds])
        return cls(record, tuple(terms), grams, family)

    def gram(self, output: int) -> Floats:
        columns = [*range(len(self.terms)), len(self.terms) + output]
        return np.asarray(self.grams.sum(axis=0)[columns][:, columns])

    def ladder(self, max_terms: int) -> list[Equations]:
        """From large to small. About the mean, the constant is the operating point and stays."""
        rows, kept = len(self.record.rows), [0] * bool(self.record.origin.any())
        most = min(max_terms, max(rows // 8, 4))
        ladders = [list(ladder(self.gram(i), rows, most, kept)) for i in range(len(self.record.y))]
        steps = (
            tuple(tuple(self.terms[k] for k in own[min(step, len(own) - 1)]) for own in ladders)
            for step in range(max(map(len, ladders)))
        )
        return list(dict.fromkeys(steps))

    def candidate(self, equations: Equations) -> Candidate:
        weights, squares, deviance, rows = [], [], 0.0, len(self.record.rows)
        places = {term: k for k, term in enumerate(self.terms)}
        for i, terms in enumerate(equations):
            columns = np.array([*(places[term] for term in terms), len(self.terms) + i])
            held = self.grams[:, columns[:, None], columns]
            whole = held.sum(axis=0)
            fitted = np.array([*(whole - held), whole])
            ridge = np.diag(_RIDGE * whole.diagonal()[:-1] + 1e-30)
            found = np.linalg.solve(fitted[:, :-1, :-1] + ridge, fitted[:, :-1, -1:])[..., 0]
            mix = np.column_stack([found, -np.ones(len(found))])
            losses = np.einsum("fi,fij,fj->f", mix, np.array([*held, whole]), mix)
            weights.append(found)
            squares.append(losses[:-1])
            deviance += rows * np.log(max(losses[-1] / rows, 1e-10))
        one_step = Score.of_folds(np.array(squares), rows)
        return Candidate(
            self.record, self.family, equations, np.hstack(weights), deviance, one_step
        )
