"""What the methods that work on the ARX equation's rows share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

from pydantic import Field

from freerun.core import Diagnostic, Progress, Value
from freerun.data.dataset import Channel
from freerun.data.per_sample import parsed, split_list
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.assembly import Plan
from freerun.methods.polynomial.equation import Equation
from freerun.methods.polynomial.estimator import conclude, doubt_of_rest, layout
from freerun.methods.polynomial.options import NA, NB, NK, PolynomialOptions
from freerun.methods.regression.table import Table

Seed = Annotated[int, Field(ge=0, lt=2**63, description="Of the random start of the grouping")]


@dataclass(frozen=True)
class Solution:
    equations: list[Equation]
    remark: str = ""  # follows the orders in the label
    has_errors: bool = True
    resolved: dict[str, Any] = field(default_factory=dict)
    details: Sequence[Value] = ()
    diagnostics: Sequence[Diagnostic] = ()


class RegressionMethod(PolynomialOptions):
    orders = ("na", "nb", "nk")
    expressions: ClassVar[tuple[str, ...]] = ()  # the options that may name channels

    na: NA = 2
    nb: NB = 2
    nk: NK = 1

    @abstractmethod
    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution: ...

    def extra_channels(self, channels: Sequence[Channel]) -> frozenset[str]:
        names: frozenset[str] = frozenset()
        for option in self.expressions:
            for text in split_list(getattr(self, option) or ""):
                names |= parsed(option, text, channels).channels
        return names

    def _estimate(self, setting: Setting, progress: Progress) -> Estimate:
        inputs, outputs = len(setting.data.inputs), len(setting.data.outputs)
        progress.report(0, "building the regressors")
        tables = [
            Table(setting, *layout(self, inputs, outputs, i, setting.knows_gain), progress.silent())
            for i in range(outputs)
        ]
        plan = Plan(setting, [table.sources for table in tables])
        found = self._solve(plan, tables, progress)
        estimate = conclude(self, plan, found.equations)
        return replace(
            estimate,
            label=f"{estimate.label} {found.remark}".strip(),
            doubt_of_rest=doubt_of_rest(self, setting, progress),
            has_errors=found.has_errors,
            resolved=found.resolved,
            details=tuple(found.details),
            diagnostics=tuple(found.diagnostics),
        )


def each_output(
    tables: list[Table], progress: Progress, solve: Callable[[Table, Progress], Equation]
) -> list[Equation]:
    count = len(tables)
    return [
        solve(table, progress.part(i / count, (i + 1) / count)) for i, table in enumerate(tables)
    ]
