"""What any nonlinear model can tell: where it rests, where it holds, and its local dynamics."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Floats, FreerunError
from freerun.models.base import Model
from freerun.models.polynomial import PolynomialModel


@runtime_checkable
class Nonlinear(Protocol):
    def steady_state(self, u_levels: ArrayLike) -> Floats:
        """The outputs at rest, as (levels, outputs), for (levels, inputs); NaN where none is."""

    def linearise(self, u_level: ArrayLike) -> PolynomialModel:
        """The linear model for small moves about the steady state at this level of each input."""

    def extrapolation(self, u: Floats, run: Floats) -> Floats:
        """For each row of a free run, `excess` of what the nonlinearity is given there."""


def excess(signals: Floats, covered: Floats) -> Floats:
    """How far each row lies outside `covered` (lows, highs), as a share of that range."""
    low, high = covered
    with np.errstate(all="ignore"):
        beyond = np.maximum(low - signals, signals - high) / (high - low)
    return np.asarray(np.fmax.reduce(beyond, axis=1, initial=0.0), float)


def input_level(model: Model, u_level: ArrayLike) -> Floats:
    """One level for each of the model's inputs."""
    level = np.ravel(np.asarray(u_level, float))
    if len(level) != len(model.inputs) or not np.isfinite(level).all():
        names = ", ".join(channel.name for channel in model.inputs) or "none"
        raise FreerunError(f"An operating point is one number for each input ({names}).")
    return level


def linear_about(model: Model, u: Floats, y: Floats, **polynomials: Floats) -> PolynomialModel:
    """With the channels of `model`. Those of a, f, c and d that are not given are 1."""
    outputs, inputs = len(model.outputs), len(model.inputs)
    plain: dict[str, Any] = {
        "a": np.eye(outputs)[:, :, None],
        "f": np.ones((outputs, inputs, 1)),
        "c": np.ones((outputs, 1)),
        "d": np.ones((outputs, 1)),
    }
    plain.update(polynomials)
    return PolynomialModel(
        inputs=model.inputs,
        outputs=model.outputs,
        sample_time=model.sample_time,
        time_unit=model.time_unit,
        input_offset=u,
        output_offset=y,
        bias=np.zeros(outputs),
        **plain,
    )
