"""The estimation of one output's equation: its start, its search and its covariance."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.methods.dynamic.search import Rival, polish, rival, solve
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.methods.polynomial.problem import Problem, scored_runs
from freerun.methods.polynomial.starts import starts
from freerun.methods.polynomial.structure import Structure
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.filters import memory


@dataclass(frozen=True)
class Equation:
    """One output's estimate, in the scaled signals of `frame`."""

    structure: Structure
    frame: Frame
    theta: Floats
    covariance: Floats | None
    mean_square: float
    variance: float  # of the innovations, allowing for what was fitted
    converged: bool
    rival: Rival | None


def estimate_equation(
    structure: Structure,
    stretches: list[Stretch],
    frame: Frame,
    *,
    name: str,
    doubt_rest: bool,
    max_iterations: int,
    progress: Progress,
) -> Equation:
    problem = Problem(structure, stretches, frame, progress)
    refuse_too_few_samples(problem, name)
    if structure.is_linear:
        optimum = polish(problem, np.zeros(structure.size), max_iterations, progress)
    else:
        optimum = solve(problem, starts, max_iterations, progress.part(0, 0.9))
    if (settling := _settling(problem, optimum.parameters)) > problem.settling:
        problem = Problem(structure, stretches, frame, progress, settling)
        optimum = polish(problem, optimum.parameters, max_iterations, progress.silent())
    if problem.anchor_rest(optimum.parameters):
        optimum = polish(problem, optimum.parameters, max_iterations, progress.silent())
    if not np.isfinite(optimum.loss):
        raise FreerunError(f"The errors of '{name}' overflow. Check the data for wild values.")

    factors, theta = optimum.factors, optimum.parameters
    variance = optimum.loss / problem.spare_rows
    spread = None
    if len(factors.singular) == problem.free.sum():
        colour = autoregression(problem.errors(theta))
        spread = covariance(
            problem.evaluate(theta), factors, [colour], np.array([[variance]]), progress
        )
    if structure.is_linear:
        theta = theta + factors.solution()  # the last refinement costs nothing

    return Equation(
        structure=structure,
        frame=frame,
        theta=theta,
        covariance=spread,
        mean_square=optimum.loss / factors.rows,
        variance=variance,
        converged=optimum.converged,
        rival=rival(problem, optimum, max_iterations, progress) if doubt_rest else None,
    )


def _settling(problem: Problem, theta: Floats) -> int:
    """Rows to skip after a missing output, for 1/C to forget it, while a fair share is left."""
    structure, stretches = problem.structure, problem.stretches
    if not structure.nc or all(stretch.complete for stretch in stretches):
        return 0
    settling = memory(theta[structure.c], 1000, 0.05)
    while settling > problem.settling:
        rows = sum(int(np.diff(scored_runs(structure, s, settling)).sum()) for s in stretches)
        if rows >= max(0.3 * problem.rows, 10 * (structure.size + problem.states)):
            break
        settling = int(0.8 * settling)
    return settling


def refuse_too_few_samples(problem: Problem, name: str) -> None:
    if problem.spare_rows >= 2:
        return
    structure = problem.structure
    total = sum(map(len, problem.stretches))
    needed = structure.size + structure.states + structure.reach + structure.nd + 2
    if total < needed:
        raise FreerunError(
            f"Too few samples for these orders: '{name}' has {total}, and the model needs at "
            f"least {needed}. Lower the orders or the delay, or use a longer range."
        )
    raise FreerunError(
        f"Too few samples of '{name}' are left between the missing values for these orders. "
        "Lower the orders, or use OE, which needs no unbroken outputs."
    )
