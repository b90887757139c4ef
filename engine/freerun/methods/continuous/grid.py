"""Starting points: the best lag and the best oscillator over a grid, each at every delay."""

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.least_squares import thin_svd

Guess = tuple[Floats, Floats, float]  # numerator, denominator and dead time
_MOST_SEGMENTS = 8
_INTEGRATOR = np.array([0.0, 1]), np.array([1.0, -1])
_LAG_RATIO, _PERIOD_RATIO, _DAMPING = 2.5, 1.7, 0.25


def guesses(current: Candidate, input: int, delays: tuple[float, float]) -> list[Guess]:
    """An integrator, a lag and an oscillator, given what the other branches could explain."""
    from scipy import fft

    record = current.problem.record
    step, longest = record.step, record.longest
    reach = max(longest // 2, int(min(delays[0] / step, longest)) + 1)
    shifts = np.arange(reach + 1)
    lags = 0.5 * _LAG_RATIO ** np.arange(np.log(4 * longest) / np.log(_LAG_RATIO))
    spans = 0.5 * _PERIOD_RATIO ** np.arange(max(np.log(longest / 4) / np.log(_PERIOD_RATIO), 1))
    filters = [_INTEGRATOR, *map(_lag, lags), *map(_oscillator, spans)]
    responses, scored, target, others = _timeline(current, input, filters, reach)

    size = fft.next_fast_len(len(scored), real=True)

    def shifted_products(spectra: np.typing.NDArray[np.complex128], signal: Floats) -> Floats:
        return np.asarray(fft.irfft(spectra * fft.rfft(signal, size), size)[:, : reach + 1], float)

    spectra = fft.rfft(responses, size).conj()
    whole = shifted_products(fft.rfft(responses**2, size).conj(), scored)
    energy = whole - sum(shifted_products(spectra, other) ** 2 for other in others)
    energy = np.maximum(energy, 0) + 1e-7 * whole.max(axis=1, keepdims=True) + 1e-200
    products = shifted_products(spectra, target)
    losses = np.maximum(target @ target - products**2 / energy, 0) + 1e-9 * (target @ target)
    # Where delays nearly tie, as under a periodic input, the shortest wins.
    losses *= 1 + 0.3 * shifts / longest + 2 * np.log1p(shifts) / scored.sum()
    losses[:, ((shifts + 1) * step <= delays[0]) | ((shifts - 1) * step >= delays[1])] = np.inf

    def best(first: int, last: int) -> tuple[int, Floats, float]:
        row, shift = np.unravel_index(losses[first:last].argmin(), (last - first, reach + 1))
        gain = products[first + row, shift] / energy[first + row, shift]
        return int(row), np.array([gain]), float(shift * step)

    _, gain, delay = best(0, 1)
    integrator = gain / step, ONE, delay
    row, gain, delay = best(1, 1 + len(lags))
    lag = gain, np.array([1, lags[row] * step]), delay
    row, gain, delay = best(1 + len(lags), len(filters))
    span = spans[row] * step
    return [integrator, lag, (gain, np.array([1, 2 * _DAMPING * span, span**2]), delay)]


def _lag(span: float) -> tuple[Floats, Floats]:
    pole = np.exp(-1 / span)
    return np.array([0, 1 - pole]), np.array([1, -pole])


def _oscillator(span: float) -> tuple[Floats, Floats]:
    pole = np.exp(complex(-_DAMPING, np.sqrt(1 - _DAMPING**2)) / span)
    denominator = np.array([1, -2 * pole.real, abs(pole) ** 2])
    return np.array([0, 0.5, 0.5]) * denominator.sum(), denominator


def _timeline(
    current: Candidate, input: int, filters: list[tuple[Floats, Floats]], reach: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """The longest segments in a row, each after `reach` rows in which the input holds.

    Returns the filters' responses, the scored rows, the output that is left to explain, and an
    orthonormal basis of what the other parameters can explain.
    """
    problem, whitener = current.problem, np.append(1.0, current.common[1:])
    own, noise = problem.places.get(input, slice(0, 0)), problem.record.noise
    rest = [row for row in range(problem.constant + 1) if not own.start <= row < own.stop]
    rest = [row for row in rest if problem.free[row]]
    gains = problem.forms[input].shape.zeros + 1 if input in problem.forms else 0
    pairs = zip(problem.record.segments, problem.evaluate(current.theta), strict=True)
    blocks = []
    for segment, part in sorted(pairs, key=lambda pair: -pair[0].rows)[:_MOST_SEGMENTS]:
        signals, before = part.signals[:, noise:], segment.before[input]
        block = np.zeros((len(filters) + 2 + len(rest), reach + len(segment.y)))
        responses, known = block[: len(filters)], block[len(filters) :, reach:]
        drive = filtered(whitener, ONE, segment.u[input] - before)
        responses[:, reach:] = [filtered(b, f, drive) for b, f in filters]
        responses += before * whitener.sum()
        known[0], known[1], known[2:] = 1, signals[problem.constant + 1], signals[rest]
        known[1] += current.theta[own][:gains] @ signals[own][:gains]
        known *= segment.scored
        blocks.append(block)
    whole = np.concatenate(blocks, axis=1)
    responses, (scored, target), others = np.split(whole, [len(filters), len(filters) + 2])
    if problem.integrates:
        others = np.vstack([others, scored])
    if others.any():
        others = thin_svd(others.T / (np.abs(others).max(axis=1) + 1e-300))[0].T
    return responses, scored, target - (others @ target) @ others, others
