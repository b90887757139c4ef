"""A chosen set of terms, fitted to all the data."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.narx.candidate import Candidate, Pool
from freerun.methods.narx.details import TermShares
from freerun.methods.narx.record import TermRows
from freerun.methods.narx.refinement import Simulation
from freerun.methods.narx.selection import forward, solved, unit_diagonal
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.least_squares import factorise


@dataclass(frozen=True)
class Estimate:
    """In scaled units."""

    weights: Floats
    covariance: Floats | None
    converged: bool = True


def estimate(candidate: Candidate, progress: Progress) -> Estimate:
    return (_by_free_run if candidate.refined else _by_one_step)(candidate, progress)


def _by_one_step(candidate: Candidate, progress: Progress) -> Estimate:
    from scipy.linalg import block_diag

    weights, blocks = [], []
    for i, terms in enumerate(candidate.equations):
        rows = TermRows.of(candidate.record, terms, [i], progress)
        factors = factorise([rows], progress=progress)
        weights.append(factors.solution())
        errors = np.concatenate([block @ np.append(-weights[-1], 1) for block in rows.blocks()])
        variance = np.array([[errors @ errors / (len(errors) - len(terms))]])
        if len(factors.singular) == len(terms):
            blocks.append(
                covariance([rows], factors, [autoregression([errors])], variance, progress)
            )
    known = len(blocks) == len(weights)
    return Estimate(np.concatenate(weights), block_diag(*blocks) if known else None)


def _by_free_run(candidate: Candidate, progress: Progress) -> Estimate:
    problem, size = Simulation(candidate, -1, progress), candidate.size
    found = problem.solve(max(0.01, len(candidate.record.rows) / 20_000), max_iterations=100)
    runs, factors = problem.runs(found.parameters), found.factors
    if not runs or np.linalg.matrix_rank(factors.directions[:size]) < size:
        return Estimate(found.parameters[:size], None, found.converged)
    errors = np.hstack([run.errors for run in runs])
    spare = max(factors.rows - len(factors.singular), 1) / len(errors)
    colours = [autoregression([run.errors[i] for run in runs]) for i in range(len(errors))]
    whole = covariance(runs, factors, colours, errors @ errors.T / spare, progress)
    return Estimate(found.parameters[:size], whole[:size, :size], found.converged)


def term_shares(members: list[Candidate], progress: Progress) -> TermShares:
    explained, growth = [], []
    for member in members:
        for i, terms in enumerate(member.equations):
            gram = unit_diagonal(Pool.of(member.record, terms, progress).gram(i))
            order, shares = forward(gram, [], len(terms))
            explained.append(np.bincount(np.array(order, int), shares, len(terms)))
            inverse, weights, loss = solved(gram, np.arange(len(terms)))
            growth.append(1 + weights**2 / inverse.diagonal() / loss)
    return TermShares(explained=np.concatenate(explained), growth=np.concatenate(growth))
