"""Instrumental variables: given, in four stages (Ljung), and refined (Young)."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from freerun.core import Floats, FreerunError, Progress
from freerun.data.per_sample import ListText, per_sample, split_list
from freerun.methods.base import ADVANCED
from freerun.methods.polynomial.assembly import Plan
from freerun.methods.polynomial.equation import Equation
from freerun.methods.regression.base import RegressionMethod, Solution, each_output
from freerun.methods.regression.iteration import settle
from freerun.methods.regression.table import Table, refuse_too_large, residuals
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, add_product, divide, is_stable, stabilised
from freerun.numerics.least_squares import thin_svd
from freerun.numerics.whitening import autocovariance, whitened

_Lag = Annotated[int, Field(ge=0, le=100_000)]


class IV(RegressionMethod):
    """ARX by instrumental variables, which coloured noise does not bias.

    The instruments are the model's own free run, unless you give some. Under feedback, give the
    reference signal.
    """

    kind = "iv"
    title = "Instrumental variables (IV)"
    expressions = ("instruments",)

    algorithm: Literal["four-stage", "refined", "given"] | None = Field(
        default=None,
        description="Automatic is given if there are instruments, else four-stage unless unstable",
    )
    instruments: ListText = Field(
        default=None,
        description="Channels or expressions in t, with commas between: reference, or 1/t^2, 1, t",
    )
    lags: _Lag | tuple[_Lag, ...] | None = Field(
        default=None,
        description="At which each instrument enters; automatic adds lags if there are too few",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _check_instruments(self) -> Self:
        given = bool(split_list(self.instruments or ""))
        if not given and (self.algorithm == "given" or self.lags is not None):
            raise FreerunError("Name the instruments: channels or expressions in t.")
        if given and self.algorithm not in (None, "given"):
            raise FreerunError(f"The {self.algorithm} algorithm makes its own instruments.")
        return self

    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        algorithm = self.algorithm or ("given" if self.instruments else "four-stage")
        if algorithm != "given" and not plan.setting.data.inputs:
            raise FreerunError(
                "With no input there is no free run to make instruments from. Give some, such as "
                "instruments='y' with lags beyond the noise's memory, or use ARMAX."
            )
        solve = {"given": self._given, "four-stage": _four_stage, "refined": self._refined}
        equations = each_output(tables, progress, solve[algorithm])
        if self.algorithm is None and algorithm == "four-stage":
            pairs = zip(tables, equations, strict=True)
            if any(_is_stable(t, t.plain) and not _is_stable(t, e.theta) for t, e in pairs):
                # One poor set of instruments can throw a slow pole out; iterating mends that.
                algorithm, equations = "refined", each_output(tables, progress, self._refined)
        return Solution(equations, algorithm, resolved={"algorithm": algorithm})

    def _given(self, table: Table, progress: Progress) -> Equation:
        texts, data = split_list(self.instruments or ""), table.data
        needed = table.size - table.frame.has_constant
        lags = (self.lags,) if isinstance(self.lags, int) else self.lags
        if not lags:  # twice the fewest that would do, since the first few may say little
            spare = 2 * needed // len(texts) + max(term.lag for term in table.structure.terms)
            lags = (0,) if len(texts) >= needed else tuple(range(spare + 1))
        refuse_too_large(len(table), len(texts) * len(lags))
        columns = [np.ones(len(table))] * table.frame.has_constant
        opening = np.repeat([rows.start for rows in data.rows], data.lengths)[table.rows]
        for text in texts:
            signal = per_sample(data, "instruments", text)
            for lag in lags:
                earlier = table.rows - lag
                columns.append(np.where(earlier >= opening, signal[np.maximum(earlier, 0)], np.nan))
        instruments = np.array(columns).T
        known = np.isfinite(instruments).all(axis=1)
        if known.sum() <= len(columns):
            raise FreerunError(
                f"The instruments have values in only {known.sum()} rows. Check them and the lags."
            )
        rows, instruments = table.matrix[known], instruments[known]
        if table.frame.has_constant:
            instruments[:, 1:] -= instruments[:, 1:].mean(axis=0)
        basis = _basis(instruments)
        if basis.shape[1] < table.size:
            raise FreerunError(
                f"There are {basis.shape[1]} independent instruments for {table.size} parameters"
                f"{', the offset counted in both' * table.frame.has_constant}. Give more "
                "instruments or more lags."
            )
        return table.fitted(_projected(rows, basis))

    def _refined(self, table: Table, progress: Progress) -> Equation:
        def rows_at(theta: Floats) -> Floats:
            # The equation's noise is A(q) times the output's own, which is an autoregression.
            moving = autocovariance(np.append(1.0, _stable_tail(table, theta)))
            errors = residuals(table.matrix, theta)[:, None]
            noise = whitened(errors, table.edges, moving, np.zeros(0))[:, 0]
            return _filtered_rows(table, theta, moving, autoregression(table.pieces(noise))[0])

        # Least squares is a steadier start than an estimate from instruments that are still poor.
        matrix, converged = settle(table, table.plain, rows_at, self.max_iterations, progress)
        return table.fitted(matrix, converged)


def _four_stage(table: Table, progress: Progress) -> Equation:
    theta = table.solve(_projected(table.matrix, _basis(_free_run_rows(table, table.plain))))
    progress.report(0.5, "filtering")
    tail = autoregression(table.pieces(residuals(table.matrix, theta)))[0]
    return table.fitted(_filtered_rows(table, theta, ONE, tail))


def _filtered_rows(table: Table, theta: Floats, moving: Floats, tail: Floats) -> Floats:
    both = np.concatenate([table.matrix.T, _free_run_rows(table, theta).T]).T
    rows, instruments = np.hsplit(whitened(both, table.edges, moving, tail), [table.size + 1])
    return _projected(rows, _basis(instruments))


def _free_run_rows(table: Table, theta: Floats) -> Floats:
    """The regressors with the model's free run in the place of the measured output."""
    structure, tail, runs = table.structure, _stable_tail(table, theta), []
    for part in table.parts:
        run = np.full(part.signals.shape[1], theta[-1] * table.frame.has_constant)
        for j in structure.inputs:
            term = structure.terms[j]
            add_product(run, 1.0, theta[structure.b[j]], term.lag, part.signals[term.source])
        first = int(part.runs[0, 0])
        run[:first] = part.signals[0, :first]
        divide(run, tail, first)
        runs.append(run)
    return table.with_output(runs)[:, :-1]


def _stable_tail(table: Table, theta: Floats) -> Floats:
    return stabilised(-theta[table.structure.own_past or slice(0)])


def _is_stable(table: Table, theta: Floats) -> bool:
    return is_stable(-theta[table.structure.own_past or slice(0)])


def _basis(instruments: Floats) -> Floats:
    return thin_svd(instruments / (np.abs(instruments).max(axis=0) + 1e-300))[0]


def _projected(rows: Floats, basis: Floats) -> Floats:
    """Rows whose least-squares solution is the IV estimate, and whose residuals are its own."""
    explained = basis.T @ rows
    scale = np.abs(explained[:, :-1]).max(axis=0) + 1e-300
    theta = np.linalg.lstsq(explained[:, :-1] / scale, explained[:, -1], rcond=1e-12)[0] / scale
    matrix = (explained.T @ basis.T).T
    matrix[:, -1] = matrix[:, :-1] @ theta + residuals(rows, theta)
    return matrix
