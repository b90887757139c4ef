"""The base of methods whose models are nonlinear: it adds linearisation as an option."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from freerun.core import Diagnostic, Progress
from freerun.data.dataset import Dataset
from freerun.methods.base import ADVANCED, Fit, Method
from freerun.methods.dynamic.options import Levels
from freerun.models.nonlinear import Nonlinear, input_level
from freerun.models.polynomial import PolynomialModel
from freerun.models.text import channel_suffix

_OUTSIDE = 0.05  # of the covered range


class NonlinearMethod(Method):
    linearise_at: Levels = Field(
        default=None,
        description="Give the linear model about the steady state at these input levels instead",
        json_schema_extra=ADVANCED,
    )

    def fit(self, data: Dataset | Sequence[Dataset], progress: Progress | None = None) -> Fit:
        fit = super().fit(data, progress)
        return fit if self.linearise_at is None else _linearised(fit, self.label, self.linearise_at)


def _linearised(fit: Fit, name: str, at: float | tuple[float, ...]) -> Fit:
    level = input_level(fit.model, at)
    assert isinstance(fit.model, Nonlinear)
    model = fit.model.linearise(level)
    names, arrays, places, values = zip(*_coefficients(model), strict=True)
    message = (
        "This is the linearisation of a nonlinear model, and it holds for small moves only. "
        "Its criteria are those of the nonlinear model."
    )
    found = [Diagnostic(name="linearised", message=message, severity="note")]
    if fit.model.extrapolation(level[None], model.output_offset[None])[0] > _OUTSIDE:
        message = (
            "The operating point lies outside what the estimation data covered, so this model is "
            "a guess. Choose one inside, or record at that level."
        )
        found.append(Diagnostic(name="extrapolates", message=message))
    return fit.replace(
        model=model,
        label=f"{name} linearised at {', '.join(f'{x:.4g}' for x in level)}",
        names=names,
        arrays=arrays,
        places=places,
        values=values,
        covariance=None,
        details=(),
        diagnostics=(*fit.diagnostics, *found),
    )


def _coefficients(model: PolynomialModel) -> list[tuple[str, str, int, float]]:
    """The name, array, place and value of each."""
    found = []
    for letter, sources in (("a", model.outputs), ("b", model.inputs), ("f", model.inputs)):
        array = getattr(model, letter)
        for place, (i, j, lag) in enumerate(np.ndindex(array.shape)):
            if lag or letter == "b":
                suffix = channel_suffix(model, (model.outputs[i], sources[j]))
                found.append((f"{letter}{lag}{suffix}", letter, place, float(array[i, j, lag])))
    return found
