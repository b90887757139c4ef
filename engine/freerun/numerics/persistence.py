"""The colour of noise, allowing for the part of it that a fit has taken up.

A gain and a constant absorb the slowest noise. In a short record the residuals therefore look
whiter than the noise is, and error bars that trust them are too narrow.
"""

from collections.abc import Sequence

import numpy as np

from freerun.core import Floats
from freerun.numerics.filters import ONE, filtered, is_stable, memory
from freerun.numerics.least_squares import Factors, Rows

_AMPLE = 500  # times the noise's memory: a record this long loses nothing that matters
# Student's 95 % interval is wider than the normal one by this, times the variance of log(sigma).
_STUDENT = (1.96**2 + 1) / 2
_MOST_WIDENING = 0.5  # of log(sigma)
_LEAKS = np.geomspace(0.03, 3, 41)  # A(1), as a share of the residuals' own


def allowing_for_fit(
    parts: Sequence[Rows], factors: Factors, colour: tuple[Floats, float], variance: float
) -> tuple[tuple[Floats, float], float]:
    """The residuals' colour and variance, corrected by restricted maximum likelihood.

    Only the first coefficient of the autoregression A moves, since A(1) sets the slow power. It
    is averaged over its likelihood, then lowered for the doubt that remains, as Student's t would.
    """
    tail, share = colour
    if not len(tail) or _AMPLE * memory(tail, factors.rows, 0.3) < factors.rows:
        return colour, variance
    size, leak = len(factors.singular) + 1, float(1 + tail.sum())
    pairs, firsts, rows, starts = np.zeros((2 * size, 2 * size)), np.zeros((size, size)), 0, 0
    for part in parts:
        raw = np.concatenate(list(part.blocks()))
        columns = np.vstack([(raw[:, :-1] @ (factors.directions / factors.singular)).T, raw[:, -1]])
        whitened = np.array([filtered(np.append(1.0, tail), ONE, column) for column in columns])
        both = np.vstack([whitened[:, len(tail) :], columns[:, len(tail) - 1 : -1]])
        pairs += both @ both.T
        firsts += np.outer(columns[:, 0], columns[:, 0])
        rows, starts = rows + both.shape[1] + 1, starts + 1
    ratios = np.array([r for r in _LEAKS if is_stable(_with_leak(tail, r * leak))])
    if rows < size + 5 or not len(ratios):
        return colour, variance
    shifts, openings = ((ratios - 1) * leak)[:, None, None], np.minimum(share * ratios, 1)
    cross = pairs[:size, size:] + pairs[size:, :size]
    grams = pairs[:size, :size] + shifts * cross + shifts**2 * pairs[size:, size:]
    grams += openings[:, None, None] * firsts
    volumes = np.linalg.slogdet(grams[:, :-1, :-1])[1]
    squares = np.linalg.slogdet(grams)[1] - volumes
    deviances = (rows - size + 1) * squares + volumes - starts * np.log(openings)
    weights = np.exp((deviances.min() - deviances) / 2) * ratios
    mean = np.average(np.log(ratios), weights=weights)
    doubt = np.average((np.log(ratios) - mean) ** 2, weights=weights)
    ratio = max(float(np.exp(mean - min(_STUDENT * doubt, _MOST_WIDENING))), ratios[0])
    innovations = float(np.exp(np.interp(ratio, ratios, squares))) / (rows - size + 1)
    return (_with_leak(tail, ratio * leak), share), innovations / share


def _with_leak(tail: Floats, leak: float) -> Floats:
    return np.append(leak - 1 - tail[1:].sum(), tail[1:])
