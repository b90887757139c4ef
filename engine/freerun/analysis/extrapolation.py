"""Whether a free run takes a nonlinear model beyond the data that it was fitted to."""

import numpy as np

from freerun.core import Diagnostic, Floats, Mask
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.models.base import Model
from freerun.models.nonlinear import Nonlinear

# As shares of the covered range. A second record of the same random signal has a few new peaks.
SLIGHT, _FAR = 0.05, 0.25
_OFTEN = 0.01


def extrapolation(model: Nonlinear, data: Dataset, simulated: Floats) -> Floats:
    """For each row, how far outside the covered range it lies, as a share of that range."""
    beyond = np.zeros(len(data))
    for rows in unbroken_stretches(data, data.u):
        run = np.where(np.isfinite(simulated[rows]), simulated[rows], np.nan)
        beyond[rows] = model.extrapolation(data.u[rows], run)
    return beyond


def check_extrapolation(
    model: Model, data: Dataset, simulated: Floats, scored: Mask
) -> tuple[Diagnostic, ...]:
    if not isinstance(model, Nonlinear) or not scored.any():
        return ()
    beyond = extrapolation(model, data, simulated)[scored]
    outside = np.count_nonzero(beyond > SLIGHT)
    if outside <= _OFTEN * len(beyond) and beyond.max() <= _FAR:
        return ()
    message = (
        f"The model extrapolates in {outside} of {len(beyond)} samples: the run leaves the range "
        f"of the estimation data, by up to {100 * beyond.max():.0f} % of that range. A nonlinear "
        "model is a guess there. Estimate on data that cover these levels."
    )
    return (Diagnostic(name="extrapolates", message=message),)
