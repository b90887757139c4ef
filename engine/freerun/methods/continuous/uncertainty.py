"""The covariance of one output's parameters."""

from itertools import pairwise

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Lags
from freerun.numerics.colour import covariance
from freerun.numerics.persistence import allowing_for_fit

_EQUAL = 0.03  # the relative difference below which two lags are one double lag


def parameter_covariance(found: Candidate) -> Floats | None:
    """A parameter at a bound counts as free, since other data might move it off."""
    problem, theta = found.problem, found.theta
    free, sharing = problem.free.copy(), np.eye(len(theta))
    # The data show only the sum of equal lags, so each takes its share of the sum's error.
    for group in equal_lags(found):
        free[group[1:]] = False
        sharing[group, group[0]] = 1 / len(group)
    factors = problem.linearise(theta, free)
    if len(factors.singular) < free.sum():
        return None
    parts, variance, colour = problem.evaluate(theta), found.variance, found.colour
    if not problem.record.noise and not found.is_exact:
        colour, variance = allowing_for_fit(parts, factors, colour, variance)
    spread = covariance(parts, factors, [colour], np.array([[variance]]), problem.progress)
    return sharing @ spread @ sharing.T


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
