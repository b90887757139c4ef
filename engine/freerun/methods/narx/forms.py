"""Sparser forms of a chosen model: about the signals' own zero, or pruned by its free run."""

from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from freerun.core import Progress
from freerun.methods.narx.candidate import Candidate, Pool
from freerun.methods.narx.names import Equations, in_order
from freerun.methods.narx.refinement import Simulation
from freerun.methods.narx.selection import prune, unit_diagonal
from freerun.numerics.monomials import Term

_NEAR_ZERO = 30  # spreads; the powers of a signal farther from its zero are all alike
_PRUNINGS = 4


def can_shift(candidate: Candidate) -> bool:
    """A linear model gains nothing: its constant is its operating point."""
    record = candidate.record
    return candidate.degree > 1 and bool(
        0 < np.abs(record.origin / record.spread).max() < _NEAR_ZERO
    )


def expanded(equations: Equations) -> Equations:
    """With the terms that appear when the origin moves."""
    return tuple(
        in_order({part for t in terms for n in range(len(t) + 1) for part in combinations(t, n)})
        for terms in equations
    )


def without_echoes(candidate: Candidate) -> Equations:
    """Without the terms that repeat another a sample later, and with the newest past outputs.

    To average out the noise on y(t-1), least squares replaces it by its own equation.
    """
    record, found = candidate.record, []
    for i, terms in enumerate(candidate.equations):
        first = [t for t in terms if not t or tuple((s, lag - 1) for s, lag in t) not in terms]
        newest = [((record.inputs + i, lag),) for lag in (1, 2)[: record.memory]]
        found.append(in_order(first + newest))
    return tuple(found)


def all_terms(equations: Equations) -> tuple[Term, ...]:
    return in_order([term for terms in equations for term in terms])


def pruned_by_free_run(candidate: Candidate, price: float, progress: Progress) -> Candidate:
    """Refined on all the data, without the terms that only made up for noise on the output.

    Its deviance is then that of the free run, which is the likelihood under such noise.
    """
    record, best = candidate.record, None
    pool = Pool.of(record, all_terms(candidate.equations), progress, candidate.family)
    for _ in range(_PRUNINGS):
        problem, size = Simulation(candidate, -1, progress), candidate.size
        found = problem.solve(tolerance=0.1, max_iterations=30)
        if not (runs := problem.runs(found.parameters)):
            break
        errors = np.hstack([run.errors for run in runs]) / problem.scales[:, None]
        squares = (errors**2).sum(axis=1) / np.count_nonzero(errors, axis=1).clip(1)
        deviance = len(record.rows) * float(np.log(squares.clip(1e-10)).sum())
        if best and deviance + price * size > best.deviance + price * best.size:
            break
        weights = np.vstack([candidate.weights[:-1], found.parameters[:size]])
        best = replace(candidate, weights=weights, deviance=deviance, refined=True)
        # To first order this is a regression of (errors + derivatives @ weights) on derivatives.
        mix = np.eye(len(found.parameters) + 1)
        mix[:size, -1] = weights[-1]
        gram = unit_diagonal(mix.T @ sum(run.gram() for run in runs) @ mix)
        terms = [term for terms in candidate.equations for term in terms]
        constants = [k for k, term in enumerate(terms) if not term and record.origin.any()]
        kept = [*constants, *range(size, len(gram) - 1)]
        left = prune(gram, range(len(gram) - 1), found.factors.rows, price, kept)
        stays, owners = np.isin(np.arange(size), left), candidate.monomials.owners
        equations = tuple(tuple(compress(terms, stays & (owners == i))) for i in range(len(errors)))
        if stays.all() or not all(equations):
            break
        candidate = replace(pool.candidate(equations), fed_back=best.fed_back, folds=best.folds)
    return best or replace(candidate, deviance=np.inf)
