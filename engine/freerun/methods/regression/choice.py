"""The automatic choice between groupings and ordinary least squares, by the free run."""

import numpy as np

from freerun.core import Array, Floats, Value
from freerun.data.feedback import check_feedback
from freerun.methods.base import Method
from freerun.methods.polynomial.assembly import Plan, assemble
from freerun.methods.polynomial.equation import Equation
from freerun.methods.regression.table import Table
from freerun.numerics.colour import autoregression
from freerun.scoring.split import own_trial

_CHANCE = 0.001  # that luck alone gives a lead which counts


class GroupChoice(Value):
    """What the automatic choice tried. Errors are free-run RMS errors on the estimation data."""

    kind = "group-choice"

    groups: tuple[int, ...]
    errors: Array  # relative to that of ordinary least squares
    chosen: int | None  # None is ordinary least squares
    method: Method  # fits any one of them, given its number of groups


class Referee:
    def __init__(self, plan: Plan, tables: list[Table], delayed: bool) -> None:
        setting = plan.setting
        data, inputs = setting.data, len(setting.data.inputs)
        rests = {
            rows.start: tuple(rest[:inputs].tolist())
            for rows, rest in zip(setting.rows, setting.rests, strict=True)
            if rest is not None
        }
        self._plan, self._size = plan, tables[0].size
        self._trial = own_trial(data, tuple(rests.get(rows.start) for rows in data.rows))
        self._plain = self._errors([table.equation(table.plain, None) for table in tables])
        self._rounding = 1e-18 * len(data) * setting.seen.spread[inputs:] ** 2
        self._ratios: dict[int, float] = {}
        self._best: tuple[float, int | None, list[Floats]] = (1.0, None, self._plain)
        self.objection = ""
        if check_feedback(data, setting.rows, delayed):
            self.objection = "Under feedback the free run cannot judge a grouping"

    def judge(self, groups: int, equations: list[Equation]) -> None:
        errors = self._errors(equations)
        with np.errstate(all="ignore"):
            each = zip(errors, self._plain, self._rounding, strict=True)
            ratios = [(e @ e + floor) / (p @ p + floor) for e, p, floor in each]
            ratio = float(np.nan_to_num(np.prod(ratios) ** (0.5 / len(ratios)), nan=np.inf))
        self._ratios[groups] = min(ratio, 1e6)
        if ratio < self._best[0]:
            self._best = (ratio, groups, errors)

    def verdict(self, method: Method) -> GroupChoice:
        """The lowest free-run error, unless its lead is no more than luck would give."""
        from scipy.special import chdtri

        ratio, groups, errors = self._best
        unit = np.mean([_loudest(error) / len(error) for error in errors]) if groups else 0
        luck = chdtri(self._size, _CHANCE) * unit
        return GroupChoice(
            groups=tuple(self._ratios),
            errors=np.array(list(self._ratios.values())),
            chosen=groups if ratio**2 * (1 + luck) < 1 else None,
            method=method,
        )

    def _errors(self, equations: list[Equation]) -> list[Floats]:
        data = self._plan.setting.data
        errors = data.y - self._trial.simulate(assemble(self._plan, equations))
        return [column[~np.isnan(column)] for column in errors.T]


def _loudest(errors: Floats) -> float:
    """The peak of the errors' spectrum over its mean: how much a fit can gain from their colour."""
    tail, share = autoregression([errors])
    return share / float(np.abs(np.fft.rfft(np.append(1.0, tail), 1024)).min()) ** 2
