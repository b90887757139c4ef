"""The estimation of one output's branches: the search, the last polish and the covariance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Branch, Form, Lags, Routh
from freerun.methods.continuous.integration import (
    does_integrate,
    may_integrate,
    with_hint,
    with_walking_load,
)
from freerun.methods.continuous.ladder import SCREENING, Ladder, idle_guess
from freerun.methods.continuous.problem import Problem
from freerun.methods.continuous.segments import Record
from freerun.methods.continuous.selection import Menu, select
from freerun.methods.continuous.shapes import Shape
from freerun.methods.dynamic.search import FINAL, PILOT_ROWS, SECOND_ROWS, pilot
from freerun.numerics.colour import autoregression
from freerun.numerics.realisation import roots_in_s

_SEARCH_NOISE, _MOST_NOISE = 4, 20  # orders of the noise model
_UNSEEN_SWING = 25.0  # the evidence that an oscillation needs if no period of it is recorded
_SWAMPED, _WANDERS = 0.3, 20  # of the output's variance; rows for each independent one
_WANDERING = -0.9  # the noise model's first coefficient, to start from


@dataclass(frozen=True)
class Task:
    name: str  # of the output
    record: Record
    menus: dict[int, Menu]  # by input
    form: type[Form]  # in which the result is wanted
    max_iterations: int


def fit_output(task: Task, predicts: bool | None, progress: Progress) -> Candidate:
    """With `predicts` None, a noise model is used only if the output integrates or wanders."""
    _refuse_too_few_samples(task)
    settling, integrating = (_preferring(task, integrator) for integrator in (False, True))
    must_integrate = any(menu.shapes[0].integrator for menu in settling.menus.values())
    found = _search(
        settling, must_integrate if predicts is None else predicts, progress.part(0, 0.6)
    )
    if predicts is None and not must_integrate and _is_swamped(found):
        found = _search(settling, True, progress.silent())
    if settling.menus != integrating.menus and may_integrate(found):
        menus = {j: with_hint(menu, found.branches.get(j)) for j, menu in integrating.menus.items()}
        other = _search(replace(task, menus=menus), predicts is not False, progress.part(0.6, 0.8))
        found = other if does_integrate(found, other) else found
    return _finish(task, found, progress.part(0.8, 1))


def _is_swamped(found: Candidate) -> bool:
    """Slow disturbances make up much of the output, so a free run says little about the plant."""
    return found.variance > _SWAMPED and found.independent_rows * _WANDERS < found.problem.rows


def _preferring(task: Task, integrator: bool) -> Task:
    """An integrator is the output's own, so where it is left open all pairs have it or none."""
    menus = {
        j: replace(m, shapes=[s for s in m.shapes if s.integrator == integrator] or m.shapes)
        for j, m in task.menus.items()
    }
    return replace(task, menus=menus)


def _refuse_too_few_samples(task: Task) -> None:
    forms: dict[int, Form] = {
        j: Routh(menu.searched[0], menu.scales) for j, menu in task.menus.items()
    }
    problem = Problem(task.record, forms, Progress())
    if problem.spare_rows < 4:
        raise FreerunError(
            f"Too few samples for this structure: '{task.name}' has {problem.rows}, and the model "
            f"needs at least {problem.rows - problem.spare_rows + 4}. Choose fewer poles or "
            "inputs, or use a longer range."
        )


def _search(task: Task, predicts: bool, progress: Progress) -> Candidate:
    """On a few thousand rows that stand for the record, and once more on many more."""
    record, quiet = _with_noise(task.record, _SEARCH_NOISE * predicts), progress.silent()
    part, thorough = _part(record, PILOT_ROWS), task.form is not Lags
    common = np.zeros(1 + part.noise)
    common[1:2] = _WANDERING
    firsts, branches = {}, {}
    for j, menu in task.menus.items():
        last = menu.searched[-1]
        firsts[j] = first = Shape(1 - last.integrator, 0, last.integrator, last.dead_time)
        guess = idle_guess(first, part.longest * part.step)
        branches[j] = Branch.near(Routh(first, menu.scales), *guess)
    found = Candidate.fitted(part, branches, common, quiet, len(branches) > 1 or predicts, 1.0)
    for j, menu in task.menus.items():
        found = Ladder(found.reweighed(), j, menu.scales, menu.searched, False).afresh(firsts[j])
    found = _moved(found, part, 1.3, quiet)
    found = select(found, task.menus, thorough, progress.part(0, 0.7))
    if (more := _part(record, SECOND_ROWS)).size > part.size:
        found = _moved(found, more, 1.3, quiet)
        found = select(found, task.menus, False, progress.part(0.7, 1))
    return found


def _moved(found: Candidate, record: Record, margin: float, progress: Progress) -> Candidate:
    record = replace(_with_lead(record, found.branches, margin), worth=found.independent_rows)
    return Candidate.fitted(record, found.branches, found.common, progress, *SCREENING)


def _part(record: Record, rows: int) -> Record:
    if record.size < 2 * rows:
        return record
    part = pilot(Problem(record, {}, Progress()), rows).record
    if part.size < 2 * rows:
        return part
    factor = record.size // rows
    while factor > record.size // part.size:
        if thinned := record.thinned(factor):
            return thinned
        factor //= 4
    return part


def _with_lead(record: Record, branches: dict[int, Branch], margin: float = 1.0) -> Record:
    """Stretches at rest ignore the lead, but the test of that rest needs it."""
    delay = max((branch.delay for branch in branches.values()), default=0) / record.step
    return replace(record, lead=min(math.ceil(margin * delay) + 1, record.longest // 2))


def _with_noise(record: Record, order: int) -> Record:
    """With as much of this order as leaves enough rows between the missing outputs."""
    rows, order = sum(s.rows for s in record.segments), min(order, record.longest // 15)
    while order:
        tried = replace(record, noise=order)
        if 2 * sum(s.rows for s in tried.segments) > rows:
            return tried
        order //= 2
    return record


def _finish(task: Task, found: Candidate, progress: Progress) -> Candidate:
    """On all the data, in the form that the user reads, and within the user's limits."""
    record, common = _with_lead(task.record, found.branches), found.common
    if not np.isfinite(found.loss):
        raise FreerunError(
            f"No model of '{task.name}' could be fitted. The record, or its pieces between gaps, "
            "may be too short: choose fewer poles, bound the dead time L, or use a longer range."
        )
    if found.problem.record.noise:
        residuals = found.problem.residuals(found.theta)
        tail = autoregression(residuals)[0]
        # An integrated load under sensor noise needs a long tail, or its slow part is understated.
        order = 2 * len(tail) if found.problem.integrates else len(tail)
        record = _with_noise(record, min(max(order, 1), _MOST_NOISE))
        if len(tail) != record.noise:
            tail = np.append(common[1:], np.zeros(record.noise))[: record.noise]
        common = np.append(common[0], tail)
    share = found.independent_rows / found.problem.rows / found.problem.record.step
    record = replace(record, worth=share * sum(segment.rows for segment in record.segments))
    effort = progress, task.max_iterations, FINAL
    branches = found.branches
    if found.problem.record.size == record.size or task.form is not Lags:
        found = Candidate.fitted(record, branches, common, *effort)
        branches, common = found.branches, found.common
    branches = {j: _written(b, task.menus[j], task.form) for j, b in branches.items()}
    found = Candidate.fitted(record, branches, common, *effort)
    if not np.isfinite(found.loss):
        raise FreerunError(f"These limits make the model of '{task.name}' unstable. Loosen them.")
    for j, branch in found.branches.items():
        real = replace(branch.shape, underdamped=False)
        if real in task.menus[j].shapes and _never_swings(branch):
            lags = Branch.near(Lags(real, branch.form.scales), *branch.fraction, branch.delay)
            other = Candidate.fitted(record, found.branches | {j: lags}, found.common, *effort)
            found = found if found.evidence_against(other) > _UNSEEN_SWING else other
    if (walking := with_walking_load(found)) is not None:
        found = Candidate.fitted(
            replace(record, holds_noise=True), found.branches, walking, *effort
        )
    ordered = {j: _ordered(branch) for j, branch in found.branches.items()}
    if any(ordered[j].theta is not branch.theta for j, branch in found.branches.items()):
        theta = np.concatenate([*(branch.theta for branch in ordered.values()), found.common])
        found = replace(found, optimum=replace(found.optimum, parameters=theta))
    return found


def _written(branch: Branch, menu: Menu, form: type[Form]) -> Branch:
    numerator, denominator = branch.fraction
    shape = replace(branch.shape, underdamped=bool(roots_in_s(denominator).imag.any()))
    if shape not in menu.shapes:
        shape = replace(shape, underdamped=not shape.underdamped)
    return Branch.near(form(shape, menu.scales), numerator, denominator, branch.delay)


def _never_swings(branch: Branch) -> bool:
    """It is underdamped, but the record is over before one period is."""
    frequency = roots_in_s(branch.fraction[1]).imag.max(initial=0)
    return branch.shape.underdamped and frequency * branch.form.scales.record < 2 * np.pi


def _ordered(branch: Branch) -> Branch:
    """With the longest lag first, where the limits allow."""
    if not isinstance(form := branch.form, Lags):
        return branch
    theta: Floats = branch.theta.copy()
    theta[form.lags] = -np.sort(-theta[form.lags])
    return Branch(form, theta) if ((form.lower <= theta) & (theta <= form.upper)).all() else branch
