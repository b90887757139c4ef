"""What any fitted linear model says about the record it came from."""

import numpy as np

from freerun.core import Diagnostic
from freerun.models.base import Linear, Model, slowest_time_constant


def check_dynamics(model: Model, samples: int) -> list[Diagnostic]:
    """`samples` is the length of the longest unbroken stretch of the estimation data."""
    if not isinstance(model, Linear):
        return []
    poles = model.poles()
    radius, slowest = float(np.abs(poles).max(initial=0)), slowest_time_constant(poles)
    if radius > 1 + 1 / samples:
        message = (
            f"The model is unstable (a pole at radius {radius:.4g}), so its free run diverges. "
            "If the plant is too, judge it by prediction; if not, try OE or other orders."
        )
        return [Diagnostic(name="unstable", message=message)]
    if slowest > samples:
        message = (
            "The model integrates: it does not settle within the record, so its gain means little "
            "and its free run drifts. If the plant does too, judge it by prediction, with ARX or "
            "ARMAX; if not, lower the orders or record for longer."
        )
        return [Diagnostic(name="integrating", message=message)]
    if 5 * slowest > samples:
        message = (
            f"The record is only {samples / slowest:.1f} times as long as the slowest time "
            f"constant ({slowest * model.sample_time:.3g} {model.time_unit}), so the gain and the "
            "error bars are rough. Record for at least five time constants."
        )
        return [Diagnostic(name="short-record", message=message)]
    return []
