"""Poles to start from, found by the global search of the polynomial methods."""

import math

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.dynamic.search import solve
from freerun.methods.polynomial.problem import Problem
from freerun.methods.polynomial.starts import starts
from freerun.methods.polynomial.structure import Structure, Term
from freerun.numerics.filters import roots
from freerun.numerics.realisation import monic_from

_ITERATIONS = 20


def discrete_denominator(like: Candidate, input: int) -> Floats | None:
    """From a discrete model with the orders and delays of `like`, where the data allow one."""
    record, progress, terms = like.problem.record, like.problem.progress, {}
    for j, branch in like.branches.items():
        shape, order = branch.shape, branch.shape.poles + branch.shape.integrator
        delay = math.floor(branch.delay / record.step) + (not shape.jumps)
        terms[j] = Term(j + 1, delay, order + (shape.dead_time or shape.jumps), order)
    structure = Structure(tuple(terms.values()), 0, min(record.noise, 2), len(record.frame.spread))
    problem = Problem(structure, record.stretches, record.frame, progress)
    if problem.spare_rows < structure.size:
        return None
    theta = solve(problem, starts, _ITERATIONS, progress).parameters
    poles = roots(np.append(1.0, theta[structure.f[list(terms).index(input)]]))
    if len(poles) < terms[input].nf:
        return None
    # A pole on the negative axis has no counterpart, so it becomes a lag that decays as fast.
    logs = np.log(np.where(poles.imag == 0, np.abs(poles), poles) + 0j) / record.step
    kept = sorted(logs, key=abs)[like.branches[input].shape.integrator :]
    if np.sum(np.imag(kept)):
        kept[0] = -abs(kept[0])
    return monic_from(np.array(kept) - 1e-9)
