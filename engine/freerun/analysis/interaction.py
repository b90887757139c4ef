"""How much the loops of a square plant would disturb each other."""

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.models.base import Linear, Model

_SLOWEST = 1e-9  # turns a sample
_SINGULAR = 1e12


def relative_gains(model: Model) -> Floats:
    """Bristol's relative gain array, as (outputs, inputs). Pair on entries near 1.

    An output that integrates counts with its slopes, since scaling a row changes nothing.
    """
    if not isinstance(model, Linear) or len(model.inputs) != len(model.outputs):
        raise FreerunError("Relative gains need a linear model with as many inputs as outputs.")
    gains = model.gain()
    if np.isinf(gains).any():
        slow = model.frequency_response(_SLOWEST / model.sample_time)[0]
        gains = np.where(np.isinf(gains).any(axis=1, keepdims=True), slow.imag, gains)
    with np.errstate(all="ignore"):
        for axis in (1, 0):
            gains = gains / np.abs(gains).max(axis=axis, keepdims=True)
    if not np.isfinite(gains).all() or np.linalg.cond(gains) > _SINGULAR:
        raise FreerunError(
            "There are no relative gains, since the inputs cannot set the outputs independently."
        )
    return np.asarray(gains * np.linalg.inv(gains).T + 0.0)
