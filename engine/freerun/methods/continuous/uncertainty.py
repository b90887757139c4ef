"""The covariance of one output's parameters."""

from itertools import pairwise

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Lags
from freerun.numerics.colour import covariance
from freerun.numerics.persistence import allowing_for_fit

_APART = 0.1
_EQUAL = 0.03  # the relative difference below which two lags are one double lag


def parameter_covariance(found: Candidate) -> Floats | None:
    """A parameter at a bound counts as free, since other data might move it off."""
    problem, theta, groups = found.problem, found.theta, equal_lags(found)
    tied = problem.free.copy()
    tied[[place for group in groups for place in group[1:]]] = False
    factors, variance, colour = problem.linearise(theta, tied), found.variance, found.colour
    if not problem.record.noise and not found.is_exact:
        colour, variance = allowing_for_fit(problem.evaluate(theta), factors, colour, variance)
    # Equal lags have equal derivatives, so they are probed a little apart.
    if groups:
        theta = theta.copy()
        for group in groups:
            theta[group] *= 1 + np.linspace(_APART, -_APART, len(group))
        factors = problem.linearise(theta, problem.free)
    if len(factors.singular) < problem.free.sum():
        return None
    parts = problem.evaluate(theta)
    spread = covariance(parts, factors, [colour], np.array([[variance]]), problem.progress)
    for group in groups:
        spread = _with_error_of_split(spread, group, _APART * found.theta[group[0]])
    return spread


def _with_error_of_split(spread: Floats, group: list[int], probed: float) -> Floats:
    """The data see the square of the lags' difference, whose error the probe has measured."""
    mean = np.full((len(group), len(group)), 1 / len(group))
    split = np.eye(len(group)) - mean
    error = np.sqrt((split @ spread[np.ix_(group, group)] @ split)[0, 0]) + 1e-300
    # An error of the half difference whose 95 % interval ends where that of its square does.
    wanted = np.sqrt(2 * probed * error / 1.96)
    change = np.eye(len(spread))
    change[np.ix_(group, group)] = mean + split * wanted / error
    return change @ spread @ change.T


def equal_lags(found: Candidate) -> list[list[int]]:
    """The places in the parameters of each group of free lags that have merged."""
    problem, theta = found.problem, found.theta
    groups: list[list[int]] = []
    for j, form in problem.forms.items():
        lags = form.lags if isinstance(form, Lags) else ()
        for one, other in pairwise(problem.places[j].start + k for k in lags if form.free[k]):
            if abs(theta[one] - theta[other]) < _EQUAL * theta[one]:
                joins = groups and groups[-1][-1] == one
                groups.append([*groups.pop(), other] if joins else [one, other])
    return groups
