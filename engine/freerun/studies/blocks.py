"""Studies of Wiener-Hammerstein systems, with or without noise before the nonlinearity."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from freerun.core import Complexes, Floats, FreerunError
from freerun.methods.base import ADVANCED, Fit
from freerun.methods.block_oriented import WienerHammerstein
from freerun.models.base import Linear
from freerun.models.wiener_hammerstein import WienerHammersteinModel
from freerun.numerics.filters import is_stable, roots
from freerun.studies.base import SHARE, Attempt, Measure, Numbers
from freerun.studies.measures import ERROR, ESTIMATE
from freerun.studies.truths import Dynamic

_REACH = 1000.0  # within which a polynomial holds


class Blocks(Dynamic):
    """x = B_in/F_in u + w and y = B_out/F_out f(x). Coefficients start at lag 0."""

    kind = "blocks-truth"
    title = "Wiener-Hammerstein"

    b_in: Numbers = Field(default=(1.0,), title="B in", description="The first block's numerator")
    f_in: Numbers = Field(default=(1.0, -0.4), title="F in", description="Its denominator")
    c: Numbers = Field(
        default=(1.0, 1.0, 0.01, 0.01),
        description="f in rising powers of x, or its values at the knots",
    )
    knots: Numbers | None = Field(
        default=None, description="The points of a piecewise-linear f, such as -2, -1, 1, 2"
    )
    b_out: Numbers = Field(
        default=(1.0,), title="B out", description="The second block's numerator"
    )
    f_out: Numbers = Field(default=(1.0, -0.8), title="F out", description="Its denominator")
    process_noise: float = Field(
        default=0.0, ge=0, le=100, description="The standard deviation of w"
    )
    d_process: Numbers = Field(
        default=(1.0,),
        description="The autoregression of w, such as 1, -0.7",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        model = self.true_model()
        if not all(is_stable(np.array(p[1:])) for p in (model.f_in, model.f_out, model.d_process)):
            raise FreerunError("f_in, f_out and d_process need their roots inside the unit circle.")
        return self

    @cached_property
    def _model(self) -> WienerHammersteinModel:
        given: dict[str, Any] = self.fields() | {"knots": self.knots or (-_REACH, _REACH)}
        model = WienerHammersteinModel.of(
            **given, shape="piecewise-linear" if self.knots else "polynomial"
        )
        return model.replace(time_unit="samples")

    def true_model(self) -> WienerHammersteinModel:
        return self._model

    def describe(self) -> str:
        lines = super().describe().replace(" + e(t)", "").splitlines()
        return "\n".join(line for line in lines if not line.startswith(("e has", "f is straight")))

    def true_arrays(self, fit: Fit) -> dict[str, Floats]:
        """With the gains shared between the blocks as the fitted model shares them."""
        true, fitted = self._model, fit.model
        if not isinstance(fitted, WienerHammersteinModel):
            return {}
        arrays = {"f_in": true.f_in, "f_out": true.f_out}
        if true.shape == fitted.shape == "polynomial":
            inner, outer = (
                true.block(s).gain().item() / fitted.block(s).gain().item() for s in ("in", "out")
            )
            arrays["c"] = outer * true.c * inner ** np.arange(len(true.c))
        return arrays


class Splitting(Measure):
    """A linear fit's poles, and whether a block-oriented one puts each on the right side of f."""

    kind = "splitting-measure"
    title = "Poles and their split"

    def take(self, attempt: Attempt) -> dict[str, float]:
        true, model, method = attempt.truth.true_model(), attempt.fit.model, attempt.method
        if not isinstance(true, WienerHammersteinModel):
            return {}
        first, second = roots(true.f_in), roots(true.f_out)
        if isinstance(model, Linear):
            return _pole_figures(model.poles(), np.append(first, second))
        if not (
            isinstance(model, WienerHammersteinModel) and isinstance(method, WienerHammerstein)
        ):
            return {}
        if all(method.known_blocks):  # then the only other split is the two blocks swapped
            swapped = method.replace(
                b_in=method.b_out, f_in=method.f_out, b_out=method.b_in, f_out=method.f_in
            )
            right = attempt.fit.criteria.bic < swapped.fit(attempt.draw.data).criteria.bic
        else:
            sides = (roots(model.f_in), first, second), (roots(model.f_out), second, first)
            right = (
                sum(_distance(got, own) - _distance(got, other) for got, own, other in sides) < 0
            )
        return {f"right split{SHARE}": 100.0 * right}


def _distance(poles: Complexes, others: Complexes) -> float:
    """From each pole to the nearest other one, or to the origin."""
    return float((np.abs(poles[:, None] - np.append(others, 0)).min(axis=1) ** 2).sum())


def _pole_figures(poles: Complexes, true: Complexes) -> dict[str, float]:
    """By their real parts, from the lowest."""
    figures: dict[str, float] = {}
    if len(poles) == len(true):
        for number, (got, wanted) in enumerate(
            zip(np.sort(poles.real), np.sort(true.real), strict=True), 1
        ):
            figures |= {f"{ESTIMATE}pole {number}": got, f"{ERROR}pole {number}": got - wanted}
    return figures
