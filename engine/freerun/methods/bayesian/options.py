"""The options of Bayesian ARX, and the design and the prior that they set."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Dataset
from freerun.data.per_sample import ListText, split_list
from freerun.methods.base import ADVANCED
from freerun.methods.bayesian.design import Design
from freerun.methods.dynamic.options import spread
from freerun.methods.dynamic.setting import Frame
from freerun.methods.polynomial.options import NA, NB, NK, PolynomialOptions

MAX_REGRESSORS = 200
_WEIGHT = 1e-4
_Positive = Annotated[float, Field(gt=1e-100, lt=1e100)]


class BayesianOptions(PolynomialOptions):
    orders = ("na", "nb", "nk")
    coupled: ClassVar[bool] = True  # all outputs share their regressors

    na: NA = 2
    nb: NB = 2
    nk: NK = 1
    forgetting: Annotated[float, Field(gt=0, le=1)] | Literal["auto"] = Field(
        default=1.0,
        description="Below 1, the last 1 / (1 − f) samples count most; auto picks it from the data",
    )
    structure: Literal["rank", "best", "full"] = Field(
        default="rank",
        description="Rank the subsets of regressors, or also fit the best one, or do neither",
    )
    regressors: ListText = Field(
        default=None,
        description="Use only these of the orders' regressors, such as y(t-1), u(t-3)",
        json_schema_extra=ADVANCED,
    )
    prior_weight: _Positive | None = Field(
        default=None,
        description="The prior's weight in samples; automatic is 1e-4, or less on clean data",
        json_schema_extra=ADVANCED,
    )
    prior_mean: FiniteFloat | tuple[FiniteFloat, ...] = Field(
        default=0.0,
        description="The parameters expected beforehand, in the order of the results",
        json_schema_extra=ADVANCED,
    )
    prior_deviation: _Positive | tuple[_Positive, ...] | None = Field(
        default=None,
        description="Their standard deviations, for the first output; replaces prior_weight",
        json_schema_extra=ADVANCED,
    )
    prior_noise: _Positive | tuple[_Positive, ...] | None = Field(
        default=None,
        description="The noise's standard deviation expected beforehand, for each output",
        json_schema_extra=ADVANCED,
    )
    prior_degrees: float = Field(
        default=3.0,
        gt=2,
        le=1e12,
        description="The prior's degrees of freedom: how many samples prior_noise is worth",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _refuse_search_with_forgetting(self) -> Self:
        if self.structure == "best" and self.forgetting != 1:
            raise FreerunError(
                "Subsets can be ranked only without forgetting. Find the best one with "
                "forgetting=1, then give it as regressors."
            )
        return self

    def design(self, data: Dataset, frame: Frame, knows_gain: bool = True) -> Design:
        inputs, outputs = len(data.inputs), len(data.outputs)
        lags = [(inputs + i, lag) for i in range(outputs) for lag in range(1, self.na + 1)]
        orders = zip(self.per_input("nk", inputs), self.per_input("nb", inputs), strict=True)
        for j, (nk, nb) in enumerate(orders):
            lags += [(j, lag) for lag in range(nk, nk + nb * knows_gain)]
        design = Design(
            inputs=data.inputs,
            outputs=data.outputs,
            sample_time=data.sample_time or 1.0,
            time_unit=data.time_unit,
            lags=tuple(lags),
            # That of all the candidates, so that subsets are fitted to the same rows.
            reach=max((lag for _, lag in lags), default=0),
            has_constant=frame.has_constant,
            centre=frame.centre,
            spread=frame.spread,
        )
        if self.regressors is not None:
            design = _restricted(design, split_list(self.regressors))
        if len(design.lags) > MAX_REGRESSORS:
            raise FreerunError(
                f"These orders give {len(design.lags)} regressors. Choose orders that give up to "
                f"{MAX_REGRESSORS}."
            )
        return design

    def prior(self, design: Design, theta: Floats, variances: Floats) -> Floats:
        """The root of V0. `theta` and `variances` are a rough least-squares fit, in its scale.

        The prior adds weight × (1 + |theta|²) to lambda. On clean data the automatic weight falls,
        so that this is never more than one sample's noise.
        """
        count, outputs, first = design.regressors, len(design.outputs), design.has_constant
        mean = np.zeros((count, outputs))
        given = spread("prior_mean", self.prior_mean, len(design.lags) * outputs, "parameter")
        mean[first:] = np.reshape(given, (outputs, -1)).T / design.factors[first:]
        harmless = float(np.min(variances / (1 + ((theta - mean) ** 2).sum(axis=0))))
        diagonal = np.full(design.size, np.sqrt(self.prior_weight or min(_WEIGHT, harmless)))
        noise = np.sqrt(variances)
        if self.prior_noise is not None:
            noise = (
                spread("prior_noise", self.prior_noise, outputs, "output") / design.output_spread
            )
            diagonal[count:] = noise * np.sqrt(self.prior_degrees - 2)
        elif self.prior_degrees > 3:  # a firm prior must be firm about a likely level
            diagonal[count:] = np.hypot(diagonal[count:], noise * np.sqrt(self.prior_degrees - 3))
        if self.prior_deviation is not None:
            given = spread("prior_deviation", self.prior_deviation, len(design.lags), "regressor")
            diagonal[first:count] = noise[0] * np.abs(design.factors[first:, 0]) / given
        root = np.diag(diagonal)
        root[:count, count:] = diagonal[:count, None] * mean
        return root


def _restricted(design: Design, terms: list[str]) -> Design:
    def plain(term: str) -> str:
        return term.replace(" ", "").replace("−", "-").replace("(t-0)", "(t)")

    known = dict(zip(map(plain, design.terms), design.lags, strict=True))
    if unknown := [term for term in terms if plain(term) not in known]:
        raise FreerunError(
            f"regressors: '{unknown[0]}' is not among those that na, nb and nk give: "
            f"{', '.join(design.terms[:30])}{', …' * (len(known) > 30)}."
        )
    chosen = {known[plain(term)] for term in terms}
    return design.replace(lags=tuple(lag for lag in design.lags if lag in chosen))


def rough_fit(root: Floats, rows: float, regressors: int) -> tuple[Floats, Floats]:
    """Least squares on rows, or on a root that stands for them: the estimate and the variances."""
    theta = np.asarray(np.linalg.lstsq(root[:, :regressors], root[:, regressors:], 1e-12)[0], float)
    errors = root[:, regressors:] - root[:, :regressors] @ theta
    return theta, (errors**2).sum(axis=0) / max(rows - regressors, 1) + 1e-26
