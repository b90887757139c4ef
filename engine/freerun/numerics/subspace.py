"""Poles by a subspace method: past-output MOESP with canonical-variate weights."""

from collections.abc import Sequence

import numpy as np

from freerun.core import Complexes, Floats, Integers
from freerun.numerics.least_squares import floored_cholesky
from freerun.numerics.regressors import Regressors, lagged, runs_from


def subspace_poles(
    records: Sequence[tuple[Floats, Integers]], order: int, horizon: int
) -> Complexes:
    """Each record is (signals, usable rows); its signals are the output, then the inputs."""
    inputs = range(1, len(records[0][0]))
    future, past = range(horizon), range(horizon, 2 * horizon)
    columns = lagged(
        *((j, future) for j in inputs), *((j, past) for j in inputs), (0, past), (0, future)
    )
    gram = np.zeros((len(columns), len(columns)))
    for signals, runs in records:
        gram += Regressors(signals, columns, runs_from(runs, 2 * horizon)).gram()
    lower = floored_cholesky(gram)
    outputs = lower[-horizon:, len(inputs) * horizon :][::-1]  # future outputs, oldest first
    weight = floored_cholesky(outputs @ outputs.T)
    correlations = np.linalg.solve(weight, outputs[:, :-horizon])
    directions = np.linalg.eigh(correlations @ correlations.T)[1][:, -order:]
    observability = weight @ directions
    transition = np.linalg.lstsq(observability[:-1], observability[1:])[0]
    return np.linalg.eigvals(transition).astype(complex)
