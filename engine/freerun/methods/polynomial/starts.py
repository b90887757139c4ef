"""Starting points for the search: guessed poles, with the rest of the model fitted to them."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from freerun.core import Floats
from freerun.methods.polynomial import pole_guesses as guesses
from freerun.methods.polynomial.problem import Problem
from freerun.numerics.regressors import runs_from


def starts(problem: Problem) -> Iterator[Floats]:
    structure = problem.structure
    blank = np.zeros(structure.size)
    records = _records(problem)
    if (own := structure.own_past) is not None:
        nbs = [structure.terms[j].nb for j in structure.inputs]
        if structure.nd or structure.signals > len(nbs) + 1:
            yield completed(problem, blank)  # plain ARX, which also has the couplings
        for tail in guesses.denominators(records, own.stop - own.start, nbs, structure.nc):
            theta = blank.copy()
            theta[own] = -tail
            yield completed(problem, theta, keep=own)
        return
    dynamic = [j for j in structure.inputs if structure.terms[j].nf]
    if not dynamic:
        yield completed(problem, blank)
        return
    alone = _one_input_at_a_time(records, max(term.nf for term in structure.terms))
    # Under feedback only a start with a noise model is consistent, and ARMAX can stand for BJ.
    nc = max(structure.nc, structure.nd)
    sources = [
        guesses.denominators(alone[j], structure.terms[j].nf, [structure.terms[j].nb], nc)
        for j in dynamic
    ]
    for tails in zip_longest(*sources):
        for j, tail in zip(dynamic, tails, strict=True):
            if tail is not None:
                blank[structure.f[j]] = tail
        yield completed(problem, blank)


def completed(problem: Problem, theta: Floats, keep: slice = slice(0)) -> Floats:
    """Given the poles, the numerators follow by least squares, and the noise from what is left."""
    structure = problem.structure
    linear = np.zeros(structure.size, bool)
    for place in (*structure.b, slice(-1, None)):
        linear[place] = True
    linear[keep] = False
    theta = problem.feasible(theta)
    theta += problem.linearise(theta, linear).solution()
    if structure.nc or structure.nd:
        noise = guesses.noise_model(problem.errors(theta), structure.nc, structure.nd)
        theta[structure.c], theta[structure.d] = noise
        theta = problem.feasible(theta)
        theta += problem.linearise(theta, linear).solution()
    return theta


def _records(problem: Problem) -> list[guesses.Record]:
    structure, records = problem.structure, []
    terms = [structure.terms[j] for j in structure.inputs]
    origin = structure.origin
    for segment in problem.segments:
        length = segment.work.shape[1] - origin
        signals = np.zeros((1 + len(terms), length))
        signals[0] = segment.work[0, origin:]
        for row, term in zip(signals[1:], terms, strict=True):
            shifted = segment.work[term.source, max(origin + 1 - term.lag, 0) :][:length]
            row[: len(shifted)] = shifted
        signals -= signals.mean(axis=1, keepdims=True)
        records.append((signals, runs_from(segment.runs - origin, 0)))
    return records


def _one_input_at_a_time(records: list[guesses.Record], order: int) -> list[list[guesses.Record]]:
    """For each input, records whose output is rid of the other inputs' share."""
    inputs = len(records[0][0]) - 1
    if inputs == 1:
        return [records]
    shares = guesses.responses(records, order)
    return [
        [
            (np.array([signals[0] - share.sum(axis=0) + share[j], signals[j + 1]]), runs)
            for (signals, runs), share in zip(records, shares, strict=True)
        ]
        for j in range(inputs)
    ]
