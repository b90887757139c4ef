"""Ways to guess a denominator from the data, each of which fails on other systems."""

from collections.abc import Iterator

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.filters import add_product, divide, filtered, from_roots, stabilised
from freerun.numerics.least_squares import factorise
from freerun.numerics.regressors import Regressors, lagged, runs_from, span
from freerun.numerics.strides import block_means, time_scale
from freerun.numerics.subspace import subspace_poles

Record = tuple[Floats, Integers]
"""Centred signals (the output, then the inputs shifted to a delay of one), and the usable rows."""


def regress(records: list[Record], *lags: range) -> list[Floats]:
    """Least squares of the output on the given lags of each signal. Returns a polynomial each."""
    first = max(chosen.stop for chosen in lags)
    columns = lagged(*enumerate(lags), (0, [0]))
    parts = [Regressors(signals, columns, runs_from(runs, first)) for signals, runs in records]
    parts = [part for part in parts if len(part.runs)]
    solution = factorise(parts).solution() if parts else np.zeros(len(columns) - 1)
    return np.split(solution, np.cumsum([len(chosen) for chosen in lags])[:-1])


def past(count: int) -> range:
    return range(1, count + 1)


def long_order(records: list[Record], order: int) -> int:
    """The order of an ARX model that is long enough to stand for any other, if the data allow."""
    rows = sum(signals.shape[1] for signals, _ in records)
    return max(min(2 * order + 12, rows // (6 * len(records[0][0]))), 1)


def long_arx(records: list[Record], order: int) -> list[Floats]:
    return regress(records, *[past(long_order(records, order))] * len(records[0][0]))


def with_innovations(records: list[Record], order: int) -> list[Record]:
    """The records with one more signal: the one-step errors of a long ARX model."""
    polynomials, extended = long_arx(records, order), []
    for signals, runs in records:
        errors = signals[0].copy()
        for polynomial, signal in zip(polynomials, signals, strict=True):
            add_product(errors, -1.0, polynomial, 1, signal)
        errors[: len(polynomials[0])] = 0
        extended.append((np.vstack([signals, errors]), runs))
    return extended


def responses(records: list[Record], order: int) -> list[Floats]:
    """For each record, each input's noise-free share of the output by a long ARX model."""
    own, *numerators = long_arx(records, order)
    denominator = np.append(1.0, stabilised(-own))
    return [
        np.array(
            [
                filtered(np.append(0.0, b), denominator, u)
                for b, u in zip(numerators, signals[1:], strict=True)
            ]
        )
        for signals, _ in records
    ]


def denominators(records: list[Record], order: int, nbs: list[int], nc: int) -> Iterator[Floats]:
    """Tails of denominators common to all inputs, the likeliest first.

    `nc` is the order of the noise's moving average where the noise shares this denominator.
    """
    lags = [past(order), *map(past, nbs)]
    if nc:  # Hannan and Rissanen's two stages, which hold under feedback too
        yield -regress(with_innovations(records, order), *lags, past(nc))[0]
    yield from _subspace(records, order, 1)
    arx = -regress(records, *lags)[0]
    if any(nbs):
        yield _steiglitz_mcbride(records, lags, arx)
        clean = [
            (np.vstack([shares.sum(axis=0), signals[1:]]), runs)
            for shares, (signals, runs) in zip(responses(records, order), records, strict=True)
        ]
        yield _steiglitz_mcbride(clean, lags, -regress(clean, *lags)[0])
    # Oversampled data hide slow poles from short lags, so look on the output's own time scale.
    scale = time_scale(max((signals[0] for signals, _ in records), key=len))
    slow = from_roots(np.exp(-np.geomspace(1, 8, order) / scale).astype(complex), order)
    yield slow
    if scale > 6:
        yield from _subspace(records, order, int(scale / 3))
    if any(nbs):
        yield _steiglitz_mcbride(records, lags, slow)
    yield arx


def _subspace(records: list[Record], order: int, stride: int) -> Iterator[Floats]:
    if stride > 1:
        records = [(block_means(s, stride), span(0, s.shape[1] // stride)) for s, _ in records]
    horizon = min(long_order(records, order), max(s.shape[1] for s, _ in records) // 6)
    if horizon > order:
        poles = subspace_poles(records, order, horizon)
        if stride > 1:  # a negative pole has no real root
            poles[poles.imag == 0] = np.abs(poles[poles.imag == 0])
            poles **= 1 / stride
        yield from_roots(poles, order)


def _steiglitz_mcbride(records: list[Record], lags: list[range], tail: Floats) -> Floats:
    """Least squares on signals filtered by the previous denominator, which undoes ARX's bias."""
    for _ in range(5):
        tail, through = stabilised(tail), []
        for signals, runs in records:
            through.append((signals.copy(), runs))
            for signal in through[-1][0]:
                divide(signal, tail, 0)
        tail = -regress(through, *lags)[0]
    return tail


def noise_model(pieces: list[Floats], nc: int, nd: int) -> tuple[Floats, Floats]:
    """The tails of C and D for v = C/D e, by two linear regressions."""
    records = [(piece[None].copy(), span(0, len(piece))) for piece in pieces]
    if not nc:
        return np.zeros(0), -regress(records, past(nd))[0]
    d, c = regress(with_innovations(records, max(nc, nd)), past(nd), past(nc))
    return c, -d
