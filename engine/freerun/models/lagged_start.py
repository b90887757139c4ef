"""The state of a lagged model, which is its last few outputs, from a warm-up."""

from collections.abc import Callable

import numpy as np

from freerun.core import Floats
from freerun.numerics.dense import Dense
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.optimiser import minimise

_LONGEST = 150  # rows of a warm-up that are read
_PRIOR = 0.01  # the pull towards the first guess, which matters only where outputs are missing
_NUDGE = 1e-6


def fit_state(
    advance: Callable[[Floats], bool], signals: Floats, y: Floats, state: slice, ranges: Floats
) -> None:
    """Move the outputs in the rows `state` of `signals` so that the run from them matches `y`.

    `advance` runs free in place, and tells whether it stayed finite.
    """
    y = y[:, : state.stop + _LONGEST]
    trial = signals[:, : y.shape[1]].copy()
    outputs, scale = trial[-len(y) :], ranges[:, None]
    guess, known = outputs[:, state].copy(), ~np.isnan(y[:, state.start :])

    def mismatch(move: Floats) -> Floats:
        outputs[:, state] = guess + move.reshape(guess.shape) * scale
        if not advance(trial):
            return np.full(known.sum() + len(move), np.nan)
        return np.append(((y - outputs) / scale)[:, state.start :][known], -_PRIOR * move)

    def linearise(move: Floats) -> Factors:
        here = mismatch(move)
        slopes = [(here - mismatch(move + step)) / _NUDGE for step in _NUDGE * np.eye(len(move))]
        return factorise([Dense(np.array([*slopes, here]).T)])

    best = minimise(
        linearise,
        np.zeros(guess.size),
        feasible=lambda move: move,
        on_iteration=lambda _: None,
        tolerance=1e-4,
        max_iterations=10,
    )
    signals[-len(y) :, state] = guess + best.parameters.reshape(guess.shape) * scale
