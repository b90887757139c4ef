"""Runs of a discrete state-space system."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled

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
