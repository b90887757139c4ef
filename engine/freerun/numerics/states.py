"""Runs of a discrete state-space system."""

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import MAX_RADIUS

_NEGLIGIBLE = 1e-150  # a decayed state is cut to zero, since subnormal numbers are very slow


def run_states(system: Floats, state: Floats, inputs: Floats) -> Floats:
    """Outputs as (outputs, samples), for `inputs` as (inputs, samples).

    `system` is [[A, B], [C, D]]. `state` is changed in place, so that a run can go on.
    """
    outputs = np.empty((len(system) - len(state), inputs.shape[1]))
    _run(np.array(system, float, order="C"), state, np.require(inputs, float, ["C", "W"]), outputs)
    return outputs


@compiled
def _run(system: Floats, state: Floats, inputs: Floats, outputs: Floats) -> None:
    order, now, following = len(state), np.empty(system.shape[1]), np.empty(len(system))
    now[:order] = state
    for t in range(inputs.shape[1]):
        for j in range(len(inputs)):
            now[order + j] = inputs[j, t]
        for i in range(len(system)):
            total = 0.0
            for j in range(len(now)):
                total += system[i, j] * now[j]
            following[i] = total
        for i in range(order):
            now[i] = 0.0 if abs(following[i]) < _NEGLIGIBLE else following[i]
        for i in range(len(outputs)):
            outputs[i, t] = following[order + i]
    state[:] = now[:order]


@compiled
def predict_states(
    system: Floats,
    gain: Floats,
    state: Floats,
    signals: Floats,
    first: int,
    weights: Floats,
    entries: Integers,
    sensitivity: Floats,
    out: Floats,
) -> None:
    """Run the predictor x+ = A x + B u + K e, e = y - C x - D u, with its derivatives.

    `signals` is (outputs and then inputs, samples), and a missing output has no error. `entries`
    holds a (row, column) of [[A, B, K], [C, D, 0]] for each of the first derivatives; any further
    ones follow only from their start in `sensitivity`, which is (states, derivatives).
    `out` is (samples from `first`, outputs, derivatives + 1): those of the prediction, then the
    error, times `weights`. `state` and `sensitivity` change in place, so that a run can go on.
    """
    order, outputs, lanes = len(state), len(weights), sensitivity.shape[1]
    known = system.shape[1]
    now, following = np.zeros(known + outputs), np.empty(len(system))
    moved = np.zeros((len(system), lanes))
    source, target = moved.ravel(), sensitivity.ravel()
    corrects = (gain != 0).any()
    now[:order] = state
    for t in range(len(out)):
        for j in range(known - order):
            now[order + j] = signals[outputs + j, first + t]
        for i in range(len(system)):
            total = 0.0
            for j in range(known):
                total += system[i, j] * now[j]
            following[i] = total
        for k in range(outputs):
            y = signals[k, first + t]
            now[known + k] = y - following[order + k] if np.isfinite(y) else 0.0
            out[t, k, lanes] = weights[k] * now[known + k]
        if lanes:
            source[:] = 0  # BLAS would take longer to be called than this does to finish
            for j in range(0, order, 3):
                j2, j3 = min(j + 1, order - 1), min(j + 2, order - 1)
                for i in range(len(system)):
                    a, b, c = system[i, j], system[i, j2] * (j2 > j), system[i, j3] * (j3 > j2)
                    for lane in range(lanes):
                        moved[i, lane] += (
                            a * sensitivity[j, lane]
                            + b * sensitivity[j2, lane]
                            + c * sensitivity[j3, lane]
                        )
            for lane in range(len(entries)):
                moved[entries[lane, 0], lane] += now[entries[lane, 1]]
            for k in range(outputs):
                weight = weights[k] if np.isfinite(signals[k, first + t]) else 0.0
                for lane in range(lanes):
                    out[t, k, lane] = weight * moved[order + k, lane]
                if corrects and weight:
                    for i in range(order):
                        for lane in range(lanes):
                            moved[i, lane] -= gain[i, k] * moved[order + k, lane]
            for i in range(len(target)):
                target[i] = 0.0 if abs(source[i]) < _NEGLIGIBLE else source[i]
        for i in range(order):
            total = following[i]
            for k in range(outputs):
                total += gain[i, k] * now[known + k]
            now[i] = 0.0 if abs(total) < _NEGLIGIBLE else total
    state[:] = now[:order]


def prediction_errors(system: Floats, gain: Floats, state: Floats, signals: Floats) -> Floats:
    """As (samples, outputs); zero where an output is missing. See `predict_states`."""
    errors = np.empty((signals.shape[1], gain.shape[1], 1))
    system, gain = (np.array(matrix, float, order="C") for matrix in (system, gain))
    none = np.zeros((0, 2), np.int64), np.zeros((len(state), 0))
    predict_states(system, gain, state, signals, 0, np.ones(gain.shape[1]), *none, errors)
    return errors[..., 0]


def radius(a: Floats) -> float:
    """Of the outermost pole."""
    return float(np.abs(np.linalg.eigvals(a)).max()) if np.isfinite(a).all() else np.inf


def mirrored(a: Floats) -> Floats:
    """The same matrix, with any pole outside the unit circle mirrored into it."""
    if not MAX_RADIUS < radius(a) < np.inf:
        return a
    from scipy.linalg import schur

    triangle, basis = schur(a)
    first = 0
    while first < len(a):
        paired = first + 1 < len(a) and triangle[first + 1, first] != 0
        block = triangle[first : first + 1 + paired, first : first + 1 + paired]
        if (size := radius(block)) > MAX_RADIUS:
            block *= min(1 / size, MAX_RADIUS) / size
        first += len(block)
    return np.asarray(basis @ triangle @ basis.T, float)


def free_responses(a: Floats, c: Floats, samples: int) -> Floats:
    """C A^t, as (samples, outputs, states)."""
    responses, power = np.array([c]), a
    while len(responses) < samples:
        following = responses[: samples - len(responses)] @ power
        responses, power = np.concatenate([responses, following]), power @ power
    return responses
