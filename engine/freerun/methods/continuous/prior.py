"""A weak prior: whoever made the test ran it for longer than the plant takes to respond.

It matters only where the data are silent. There, least squares alone would explain a slow
disturbance by a lag of many records with an enormous gain, or by a dead time of half the record.
"""

import math

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.forms import Form

_USUAL_LAGS, _USUAL_DELAY = 1 / 3, 1 / 20  # of the record
_LAG_SPREAD = 0.5  # of the logarithm


def surprises(form: Form, theta: Floats) -> Floats:
    """Of the summed lags and of the dead time, in standard deviations; then their derivatives."""
    rows, record = np.zeros((len(theta) + 1, 2)), form.scales.record
    if form.shape.poles:
        bottom = form.polynomials(theta)[1]
        if (excess := bottom[0, 1] / bottom[0, 0] / (_USUAL_LAGS * record)) > 1:
            rows[:-1, 0] = bottom[:, 1] / bottom[0, 1] - bottom[:, 0] / bottom[0, 0]
            rows[0, 0] = math.log(excess)
            rows[:, 0] /= _LAG_SPREAD
    if form.free[-1]:
        usual = _USUAL_DELAY * record
        rows[0, 1], rows[-1, 1] = math.asinh(theta[-1] / usual), 1 / math.hypot(theta[-1], usual)
    return rows
