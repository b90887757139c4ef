"""Renormalization-group weighted least squares, after Wang, Yu and Zhang (2014)."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, WrapValidator, model_validator

from freerun.core import Array, Diagnostic, Floats, FreerunError, Integers, Progress, Value
from freerun.methods.base import ADVANCED
from freerun.methods.polynomial.assembly import Plan
from freerun.methods.polynomial.equation import Equation
from freerun.methods.polynomial.options import Coupled
from freerun.methods.regression.base import RegressionMethod, Seed, Solution
from freerun.methods.regression.choice import Referee
from freerun.methods.regression.noise import by_sample
from freerun.methods.regression.table import Table
from freerun.numerics.kmeans import kmeans

CANDIDATES = (5, 10, 20, 50, 100, 200)
MAX_GROUPS = 100_000
_Size = Annotated[int, Field(ge=1, le=10**12)]


def _explained(value: Any, check: Any) -> Any:
    try:
        return check(value)
    except ValidationError:
        raise FreerunError(
            f"groups = {value!r:.60} is not allowed. Give auto, ols, a number of groups, a ratio "
            "between 0 and 1, or the groups' sizes in time order. A channel goes in labels."
        ) from None


class Groups(Value):
    """The group that each row of the regression was put in."""

    kind = "groups"

    labels: Array  # (samples, outputs), from 0; NaN in rows that were not used
    # For each output, its first regressor: the channel (inputs, then outputs) and the lag.
    first_regressors: tuple[tuple[int, int], ...]


class RGWLS(RegressionMethod):
    """ARX by least squares on the means of groups of rows.

    Averaging can shrink the bias from coloured noise, above all in a single transient. Grouping on
    the output adds a bias of its own, so by default it is kept only where the free run gains.
    """

    kind = "rgwls"
    title = "Renormalization group (RGWLS)"
    expressions = ("labels",)

    groups: Annotated[
        Literal["auto", "ols"] | _Size | Annotated[float, Field(gt=0, lt=1)] | tuple[_Size, ...],
        WrapValidator(_explained),
    ] = Field(
        default="auto",
        description="Auto, ols, a number, a ratio to the rows, or sizes in time order: 1, 1, 2, 4",
    )
    by: Literal["rows", "regressors", "time"] = Field(
        default="rows",
        description="Cluster the output with its regressors, or those alone, or cut blocks in time",
    )
    scaling: Literal["standardised", "raw"] | None = Field(
        default=None,
        description="Of the clustered columns; automatic is raw unless groups is auto",
        json_schema_extra=ADVANCED,
    )
    labels: str | None = Field(
        default=None,
        max_length=1000,
        description="A channel or an expression in t; rows with the same value form a group",
        json_schema_extra=ADVANCED,
    )
    seed: Seed = Field(default=0, json_schema_extra=ADVANCED)
    coupled: Coupled = True

    @model_validator(mode="after")
    def _refuse_two_groupings(self) -> Self:
        if self.labels is not None and self.groups != "auto":
            raise FreerunError("labels sets the groups. Leave groups at auto, or drop labels.")
        given = self.labels is not None or isinstance(self.groups, tuple) or self.groups == "ols"
        if given and self.by != "rows":
            raise FreerunError("These groups are given outright, so 'by' does not apply. Drop it.")
        if self.scaling and (given or self.by == "time"):
            raise FreerunError("Nothing is clustered here, so scaling does not apply. Drop it.")
        return self

    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        if self.groups == "auto" and self.labels is None:
            return self._choose(plan, tables, progress)
        if self.groups == "ols":
            return Solution([table.fitted(table.matrix) for table in tables], "ungrouped")
        labels = self._labels(tables, progress)
        equations = [_on_means(*each) for each in zip(tables, labels, strict=True)]
        return _grouped_solution(tables, labels, equations)

    def _choose(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        referee = Referee(plan, tables, delayed=self.demands(len(tables[0].data.inputs)).delayed)
        scaling = None if self.by == "time" else self.scaling or "standardised"
        sizes = [k for k in CANDIDATES if all(t.size <= k < len(t) for t in tables)]
        solutions = {}
        for i, count in enumerate(() if referee.objection else sizes):
            part = progress.part(i / len(sizes), (i + 1) / len(sizes), f"{count} groups, ")
            try:
                trial = self.replace(groups=count, scaling=scaling)._solve(plan, tables, part)
            except FreerunError:  # these groups do not determine the parameters
                continue
            solutions[count] = trial
            referee.judge(count, trial.equations)
        choice = referee.verdict(self.replace(scaling=scaling))
        if choice.chosen is None:
            resolved: dict[str, Any] = {"groups": "ols", "by": "rows", "scaling": None}
            best = self.replace(**resolved)._solve(plan, tables, progress)
            reason = referee.objection or "No grouping ran free clearly better"
            message = f"{reason}, so this is ordinary least squares."
            notes = [Diagnostic(name="ungrouped", message=message, severity="note")]
        else:
            best, resolved = solutions[choice.chosen], {"groups": choice.chosen, "scaling": scaling}
            notes = list(best.diagnostics)
        details = [*best.details, choice] if choice.groups else best.details
        return Solution(best.equations, best.remark, best.has_errors, resolved, details, notes)

    def _labels(self, tables: list[Table], progress: Progress) -> list[Integers]:
        return [
            self._group(table, progress.part(i / len(tables), (i + 1) / len(tables)))
            for i, table in enumerate(tables)
        ]

    def _group(self, table: Table, progress: Progress) -> Integers:
        """Each row's group from 0, or -1 for none."""
        rows = np.arange(len(table))
        if self.labels is not None:
            values = table.values("labels", self.labels)
            return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])
        if isinstance(self.groups, tuple):
            if sum(self.groups) != len(table):
                raise FreerunError(
                    f"The group sizes add up to {sum(self.groups)}, but the regression has "
                    f"{len(table)} rows. Mend the sizes, or name a channel of labels in labels."
                )
            return np.repeat(np.arange(len(self.groups)), self.groups)
        assert not isinstance(self.groups, str)
        count = max(round(self.groups * len(table)), 1) if self.groups < 1 else int(self.groups)
        if count >= len(table):
            return rows
        if self.by == "time":
            return rows * count // len(table)
        if count > MAX_GROUPS:
            raise FreerunError(f"{count:,} groups are too many. Choose up to {MAX_GROUPS:,}.")
        signals = table.columns[:, 0]
        used = signals < table.structure.signals  # all but the constant
        used[-1] = self.by == "rows"
        points = table.matrix[:, used]
        if self.scaling != "standardised":
            points *= table.frame.spread[signals[used]] / table.frame.spread.max()
        return kmeans(points, count, self.seed, progress)


def _on_means(table: Table, labels: Integers) -> Equation:
    """Sums weighted by 1 / n² are means weighted alike."""
    sums = np.array([np.bincount(labels + 1, column)[1:] for column in table.matrix.T])
    means: Floats = (sums / np.bincount(labels + 1)[1:]).T
    factors = table.factors(means)
    rank = len(factors.singular)
    if rank < table.size and rank < len(table.factors(table.matrix).singular):
        raise FreerunError(
            f"The means of {len(means)} group(s) cannot determine the {table.size} parameters of "
            f"'{table.name}'. Use more groups."
        )
    return table.equation(table.solve(means, factors), None)


def _grouped_solution(
    tables: list[Table], labels: list[Integers], equations: list[Equation]
) -> Solution:
    groups = Groups(
        labels=by_sample(tables, [np.where(own < 0, np.nan, own) for own in labels]),
        first_regressors=tuple((t.sources[t.columns[0, 0]], int(t.columns[0, 1])) for t in tables),
    )
    message = (
        "Grouped estimates have no valid standard errors. Refits show their scatter, but leave "
        "out their bias, which grouping on the output causes even under white noise."
    )
    return Solution(
        equations,
        f"{max(int(own.max()) for own in labels) + 1} groups",
        has_errors=False,
        details=[groups],
        diagnostics=[Diagnostic(name="no-standard-errors", message=message, severity="note")],
    )
