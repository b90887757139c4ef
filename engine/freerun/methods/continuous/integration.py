"""Whether an output integrates, or only settles slowly."""

from dataclasses import replace

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Branch, Routh
from freerun.methods.continuous.ladder import SCREENING
from freerun.methods.continuous.selection import Menu
from freerun.methods.continuous.shapes import Shape
from freerun.numerics.realisation import monic_from, roots_in_s

_SLOW = 0.25  # of the record: a pole that is slower may be an integrator
_WITHIN_REACH = 0.75  # of the record: the slowest lag that counts as settling
_REFUTES = 25.0  # a plant that is wrongly taken to integrate is the worse mistake
# Times in a record. Dickey and Fuller's test rejects near 30, but far too often under sensor noise.
_RETURNS = 60.0
_EACH_PARAMETER = 4.0  # the evidence that it needs
# A free run mistakes an integrated disturbance for settling, so its evidence must be stronger.
_PLAINLY_SETTLES, _OVERWHELMING = 30.0, 100.0


def may_integrate(settling: Candidate) -> bool:
    """The fit has a slow pole, and does not plainly need it off zero."""
    branches, problem = settling.branches, settling.problem
    if any(map(_is_integrator_with_drift, branches.values())):
        return True
    if not any(b.slowest > _SLOW * b.form.scales.record for b in branches.values()):
        return False
    moved = {j: twin for j, branch in branches.items() if (twin := _as_integrator(branch))}
    if not moved:
        return True
    common = np.append(0, settling.common[1:])
    other = Candidate.fitted(problem.record, branches | moved, common, problem.progress, *SCREENING)
    outlasts = all(_outlasts(branches[j]) for j in moved)
    return outlasts or settling.evidence_against(other, wary=False) < _PLAINLY_SETTLES


def with_hint(menu: Menu, settling: Branch | None) -> Menu:
    hint = settling and _as_integrator(settling)
    return replace(menu, hint=(*hint.fraction, hint.delay)) if hint else menu


def does_integrate(settling: Candidate, integrating: Candidate) -> bool:
    """Where a lag within the record fits, the data must refute it; and never ask for a slower one.

    All are judged on the same rows and with the same kind of noise model.
    """
    if not any(map(_ramps, integrating.branches.values())):
        return False
    problem, common = integrating.problem, np.append(settling.common[0], integrating.common[1:])

    def refitted(branches: dict[int, Branch]) -> Candidate:
        return Candidate.fitted(problem.record, branches, common, problem.progress, *SCREENING)

    drifts = any(map(_is_integrator_with_drift, settling.branches.values()))
    if not drifts and not any(map(_outlasts, settling.branches.values())):
        leaky = refitted({j: _leaking(branch) for j, branch in integrating.branches.items()})
        if integrating.evidence_against(leaky) < _REFUTES:
            return False
    again = refitted(settling.branches)
    added = max(int(again.problem.free.sum() - problem.free.sum()), 1)
    needed = _OVERWHELMING if drifts else _EACH_PARAMETER * (1 + added)
    return again.evidence_against(integrating) < needed


def with_walking_load(found: Candidate) -> Floats | None:
    """The constant and a noise model that integrates too, if the data do not speak against it.

    A fitted level and slope make a random walk look as if it returned, and the gain too certain.
    """
    common = found.common.copy()
    leak, lags = 1 + common[1:].sum(), -common[1:] @ np.arange(1, len(common))
    if not found.problem.integrates or not leak * found.problem.rows < _RETURNS * lags:
        return None
    common[1] -= leak * (1 - 1e-3)
    return common


def _outlasts(branch: Branch) -> bool:
    return branch.slowest > branch.form.scales.record


def _leaking(branch: Branch) -> Branch:
    """With a lag in place of the integrator, which may not grow beyond the record's reach."""
    if not branch.shape.integrator:
        return branch
    (top, bottom), scales = branch.fraction, branch.form.scales
    shape = replace(branch.shape, poles=branch.shape.poles + 1, integrator=False)
    form, lag = Routh(shape, replace(scales, reach=_WITHIN_REACH)), _WITHIN_REACH * scales.record
    return Branch.near(form, top * lag, np.convolve(bottom, [1, lag]), branch.delay)


def _is_integrator_with_drift(branch: Branch) -> bool:
    """Slow poles and zeros that add up to an integrator only serve to follow a wandering load."""
    other = _as_integrator(branch)
    return other is not None and other.shape.zeros < branch.shape.zeros


def _ramps(branch: Branch) -> bool:
    """A slow zero all but cancels the integrator, which then only stands for a drift."""
    zeros = roots_in_s(branch.fraction[0])
    return bool((np.abs(zeros) * _SLOW * branch.form.scales.record > 1).all())


def _as_integrator(branch: Branch) -> Branch | None:
    """With its slow poles and zeros moved to s = 0, if that leaves one integrator."""
    (top, bottom), scales = branch.fraction, branch.form.scales
    zeros, poles = (
        r[np.abs(r) * _SLOW * scales.record > 1] for r in map(roots_in_s, (top, bottom))
    )
    if (len(bottom) - len(poles)) - (len(top) - len(zeros)) != 1 or branch.shape.integrator:
        return None
    form = Routh(Shape(len(poles), len(zeros), True, branch.shape.dead_time), scales)
    numerator = top[-1] / bottom[-1] * monic_from(zeros)
    return Branch.near(form, numerator, monic_from(poles), branch.delay)
