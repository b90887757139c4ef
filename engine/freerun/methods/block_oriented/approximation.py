"""The best linear approximation, weighted by the colour of what it leaves."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Progress
from freerun.data.dataset import Dataset
from freerun.methods.block_oriented.candidate import Block
from freerun.methods.block_oriented.record import Record
from freerun.methods.polynomial import ARX, OE
from freerun.models.polynomial import PolynomialModel
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered, stabilised

COARSE, FINE = 0.1, 0.01  # floors, as shares of the errors' standard deviation
_FREQUENCIES = 8192
_ITERATIONS = 25
_CANCELS = 0.05  # such a pair fits a quirk of the noise, and ruins every split that parts it
_EARLIER = 3  # a smooth response begins before it can be seen to
_ROWS_AN_ORDER = 12


@dataclass(frozen=True)
class Approximation:
    block: Block  # on the scaled signals
    weights: Floats


def weights_for(errors: list[Floats], lags: int, floor: float) -> Floats:
    """The filter that whitens these errors plus a faint white floor.

    Without the floor, the bands in which the errors are faintest would decide the whole fit.
    """
    from scipy.linalg import solve_toeplitz

    tail = autoregression(errors)[0]
    if len(tail) <= lags and not floor_matters(np.append(1.0, tail), floor):
        return np.append(1.0, tail)
    if not lags:
        return ONE
    spectrum = _spectrum(np.append(1.0, tail))
    covariance = np.fft.irfft(spectrum + floor**2 * spectrum.mean())[: lags + 1]
    return np.append(1.0, -solve_toeplitz(covariance[:-1], covariance[1:]))


def floor_matters(weights: Floats, floor: float) -> bool:
    spectrum = _spectrum(weights)
    return bool(spectrum.min() < 2 * floor**2 * spectrum.mean())


def _spectrum(weights: Floats) -> Floats:
    return np.asarray(np.abs(np.fft.rfft(weights, _FREQUENCIES)) ** -2)


def approximate(
    record: Record,
    delays: range,
    most_poles: int,
    most_zeros: int,
    floor: float,
    progress: Progress,
) -> Approximation:
    """Output-error fits to whitened signals, of rising order until BIC stops falling.

    The search starts from the last of `delays`, and takes a shorter one where that fits better.
    """
    delay = delays[-1]
    linear = _rough(record, max(delay - _EARLIER, delays[0]), progress)
    data = _filtered(record, weights_for(_errors(record, linear), record.lags, floor))

    def fitted(order: int, delay: int) -> tuple[float, Block]:
        nb, nf = min(order, most_zeros) + 1, min(order, most_poles)
        method = OE(nb=nb, nf=nf, nk=delay, initial_state="estimate", max_iterations=_ITERATIONS)
        fit = method.fit(data, progress)
        block, rows = _block(fit.model, delay), fit.criteria.samples
        score = rows * np.log(max(fit.criteria.loss, 1e-16)) + len(fit.names) * np.log(rows)
        score += record.penalty(block.poles)
        return (np.inf if order > 1 and block.close_pairs(_CANCELS) else float(score)), block

    best, score, found_at = linear, np.inf, 1
    for order in range(
        1, max(min(max(most_poles, most_zeros), record.rows // _ROWS_AN_ORDER), 1) + 1
    ):
        if order > found_at + 2:
            break
        for tried in range(delay, max(delay - _EARLIER, delays[0]) - 1, -1):
            new_score, block = fitted(order, tried)
            if new_score < score:
                best, score, found_at, delay = block, new_score, order, tried
            elif tried < delay:
                break
    return Approximation(best, weights_for(_errors(record, best), record.lags, floor))


def slowest_seen(record: Record, delay: int, progress: Progress) -> float:
    """The time constant, in samples, with which the response to the input dies away."""
    block = _rough(record, max(delay - _EARLIER, 0), progress)
    longest = max(len(piece.u) for piece in record.pieces)
    # From the response, since poles of the noise alone have zeros beside them.
    left = np.cumsum(np.abs(block(np.eye(1, longest + block.delay)[0]))[::-1])
    return max(int((left > np.exp(-4) * left[-1]).sum()) - block.delay, 0) / 4


def _rough(record: Record, delay: int, progress: Progress) -> Block:
    method = ARX(na=max(record.lags, 1), nb=record.lags + 1, nk=delay, initial_state="estimate")
    return _block(method.fit(_filtered(record), progress).model, delay)


def _block(model: object, delay: int) -> Block:
    assert isinstance(model, PolynomialModel)
    tail = np.convolve(model.a[0, 0], model.f[0, 0])[1:]
    return Block(np.array(model.b[0, 0, delay:]), np.append(1.0, stabilised(tail)), delay)


def _filtered(record: Record, weights: Floats = ONE) -> Dataset:
    runs = []
    for piece in record.pieces:
        u, y = (filtered(weights, ONE, signal) for signal in (piece.u, piece.y))
        first = int(np.isfinite(y).argmax())
        runs.append(Dataset(u=u[first + len(weights) :], y=y[first + len(weights) :]))
    return Dataset.combine(runs)


def _errors(record: Record, block: Block) -> list[Floats]:
    errors = [(piece.y - block(piece.u))[piece.scored] for piece in record.pieces]
    return [error - error.mean() for error in errors]
