"""Polynomials in lagged signals: their values, their free run, and its sensitivities.

Signals are (channels, samples), inputs first. `columns` holds the (signal, lag) of each variable.
A row of `factors` lists a term's variables, filled up with len(columns), which stands for 1.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.compiled import compiled

Term = tuple[tuple[int, int], ...]
"""The (signal, lag) of each factor, sorted. The constant has none."""


class Monomials(NamedTuple):
    columns: Integers
    factors: Integers
    owners: Integers  # the output in whose equation each term stands

    @classmethod
    def of(cls, equations: Sequence[Sequence[Term]]) -> Self:
        terms = [term for equation in equations for term in equation]
        variables = {v: i for i, v in enumerate(sorted({v for term in terms for v in term}))}
        factors = np.full((len(terms), max([1, *map(len, terms)])), len(variables), np.int64)
        for row, term in zip(factors, terms, strict=True):
            row[: len(term)] = [variables[v] for v in term]
        owners = np.repeat(np.arange(len(equations), dtype=np.int64), list(map(len, equations)))
        return cls(np.array(list(variables), np.int64).reshape(-1, 2), factors, owners)


@compiled
def products(variables: Floats, factors: Integers) -> Floats:
    """From (variables, rows) to (terms, rows)."""
    values = np.ones((len(factors), variables.shape[1]))
    for k in range(len(factors)):
        for v in factors[k]:
            if v < len(variables):
                target, source = values[k], variables[v]
                for t in range(len(target)):
                    target[t] *= source[t]
    return values


@compiled
def run_free(
    columns: Integers,
    factors: Integers,
    owners: Integers,
    weights: Floats,
    limits: Floats,
    signals: Floats,
    start: int,
    stop: int,
) -> int:
    """Overwrite the outputs from `start` on. Returns `stop`, or the row at which they diverge.

    The rows of `limits` are each output's floor, its ceiling, and the size that means divergence.
    """
    outputs = limits.shape[1]
    first, x = len(signals) - outputs, np.ones(len(columns) + 1)
    for t in range(start, stop):
        for v in range(len(columns)):
            x[v] = signals[columns[v, 0], t - columns[v, 1]]
        k = 0
        for i in range(outputs):
            total = 0.0
            while k < len(owners) and owners[k] == i:
                value = weights[k]
                for place in range(factors.shape[1]):
                    value *= x[np.uint64(factors[k, place])]
                total += value
                k += 1
            if total < limits[0, i]:
                total = limits[0, i]
            elif total > limits[1, i]:
                total = limits[1, i]
            if not abs(total) < limits[2, i]:
                return t
            signals[first + i, t] = total
    return stop


@compiled
def sensitivities(
    columns: Integers,
    factors: Integers,
    owners: Integers,
    weights: Floats,
    limits: Floats,
    signals: Floats,
    start: int,
    past: int,
    slopes: Floats,
) -> None:
    """The derivatives of a finished run, as (rows, outputs, parameters), the weights first.

    The first `past` rows of `slopes` are given, and the zeros that follow are rows from `start`.
    """
    outputs, degree = limits.shape[1], factors.shape[1]
    first, x = len(signals) - outputs, np.ones(len(columns) + 1)
    local = np.zeros((outputs, len(x)))
    for row in range(past, len(slopes)):
        t = start + row - past
        for v in range(len(columns)):
            x[v] = signals[columns[v, 0], t - columns[v, 1]]
        local[:] = 0.0
        for k in range(len(owners)):
            i = owners[k]
            if limits[0, i] < signals[first + i, t] < limits[1, i]:
                value = 1.0
                for place in range(degree):
                    others = weights[k] * value
                    for later in range(place + 1, degree):
                        others *= x[factors[k, later]]
                    local[i, factors[k, place]] += others
                    value *= x[factors[k, place]]
                slopes[row, i, k] = value
        for v in range(len(columns)):
            if columns[v, 0] >= first:
                source = slopes[row - columns[v, 1], columns[v, 0] - first]
                for i in range(outputs):
                    target, slope = slopes[row, i], local[i, v]
                    for p in range(len(target)):
                        target[p] += slope * source[p]
