"""Weighted and generalised least squares."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from freerun.core import Floats, FreerunError, Progress
from freerun.methods.base import ADVANCED
from freerun.methods.polynomial.assembly import Plan
from freerun.methods.polynomial.equation import Equation
from freerun.methods.polynomial.options import Coupled
from freerun.methods.regression.base import RegressionMethod, Solution, each_output
from freerun.methods.regression.iteration import settle
from freerun.methods.regression.noise import GivenLevel, NoiseLevel, variance_of, weighted
from freerun.methods.regression.table import Table, residuals
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, is_stable
from freerun.numerics.whitening import autocovariance, whitened


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str | int | float) else value


Numbers = Annotated[
    Annotated[tuple[FiniteFloat, ...], Field(min_length=1, max_length=200)] | None,
    BeforeValidator(_listed),
]


class WLS(RegressionMethod):
    """ARX by weighted least squares, for noise whose level changes along the record.

    With neither weights nor a noise level, the level is estimated from the residuals.
    """

    kind = "wls"
    title = "Weighted least squares (WLS)"
    expressions = ("weights", "noise_level")

    weights: str | None = Field(
        default=None,
        max_length=1000,
        description="Each squared error's weight, as a channel or an expression in t",
    )
    noise_level: GivenLevel = None
    coupled: Coupled = True

    @model_validator(mode="after")
    def _refuse_both(self) -> Self:
        if self.weights is not None and self.noise_level is not None:
            raise FreerunError("The weights follow from noise_level. Give only one of the two.")
        return self

    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        weights = [self._weights(table) for table in tables]
        equations = [weighted_equation(*each) for each in zip(tables, weights, strict=True)]
        if self.weights is not None or self.noise_level is not None:
            return Solution(equations)
        return Solution(equations, details=[NoiseLevel.of(tables, [1 / w for w in weights])])

    def _weights(self, table: Table) -> Floats:
        if self.weights is None:
            return 1 / variance_of(table, self.noise_level)
        weights = np.nan_to_num(table.values("weights", self.weights))
        if (weights < 0).any():
            raise FreerunError(f"weights: '{self.weights}' is negative in some rows.")
        return np.asarray(weights / (weights.max() or 1))


def weighted_equation(table: Table, weights: Floats) -> Equation:
    used = weights > 0
    if used.sum() <= table.size:
        raise FreerunError(
            f"Only {used.sum()} rows of '{table.name}' are used, too few for {table.size} "
            "parameters. Let more rows count, or lower the orders."
        )
    return table.fitted(weighted(table.matrix if used.all() else table.matrix[used], weights[used]))


class GLS(RegressionMethod):
    """ARX by generalised least squares, for equation noise of a known covariance.

    Give the noise as the filter C/D or by its autocovariance. With neither, an autoregression is
    fitted to the residuals, in turns with the parameters.
    """

    kind = "gls"
    title = "Generalised least squares (GLS)"
    expressions = ("noise_level",)

    noise_c: Numbers = Field(default=None, description="The noise's C polynomial, such as 1, -0.8")
    noise_d: Numbers = Field(default=None, description="The noise's D polynomial, such as 1, -0.9")
    autocovariance: Numbers = Field(
        default=None,
        description="The noise's autocovariance from lag 0, taken as zero beyond the last",
        json_schema_extra=ADVANCED,
    )
    noise_level: GivenLevel = Field(default=None, json_schema_extra=ADVANCED)
    coupled: Coupled = True

    @model_validator(mode="after")
    def _check_noise(self) -> Self:
        if self.autocovariance and (self.noise_c or self.noise_d):
            raise FreerunError("Give the noise by autocovariance or by its polynomials, not both.")
        if any(polynomial and polynomial[0] != 1 for polynomial in (self.noise_c, self.noise_d)):
            raise FreerunError("noise_c and noise_d must start with 1.")
        if self.noise_d and not is_stable(np.array(self.noise_d[1:], float)):
            raise FreerunError("noise_d must have all its roots inside the unit circle.")
        if self.autocovariance and self.autocovariance[0] <= 0:
            raise FreerunError("autocovariance must start with the variance, which is positive.")
        return self

    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        return Solution(each_output(tables, progress, self._equation))

    def _equation(self, table: Table, progress: Progress) -> Equation:
        rows = table.matrix
        if self.noise_level is not None:
            variance = variance_of(table, self.noise_level)
            if np.isinf(variance).any():
                raise FreerunError(f"noise_level: '{self.noise_level}' has missing values.")
            rows = weighted(rows, 1 / variance)

        def refiltered(theta: Floats) -> Floats:
            tail = autoregression(table.pieces(residuals(rows, theta)))[0]
            return whitened(rows, table.edges, ONE, tail)

        if self.autocovariance or self.noise_c or self.noise_d:
            matrix, converged = self._whitened(rows, table), True
        else:
            matrix, converged = settle(
                table, table.plain, refiltered, self.max_iterations, progress
            )
        return table.fitted(matrix, converged)

    def _whitened(self, rows: Floats, table: Table) -> Floats:
        c, d = (np.array(polynomial or [1.0]) for polynomial in (self.noise_c, self.noise_d))
        given = self.autocovariance
        moving = np.array(given) / given[0] if given else autocovariance(c)
        try:
            return whitened(rows, table.edges, moving, d[1:])
        except np.linalg.LinAlgError:
            raise FreerunError(
                "No noise has this autocovariance: its matrix is not positive definite. Give "
                "more lags, or give the noise by noise_c and noise_d."
            ) from None
