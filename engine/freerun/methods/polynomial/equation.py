"""The estimation of one output's equation: its start, its search and its covariance."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.methods.polynomial.problem import Frame, Problem, Stretch, scored_runs
from freerun.methods.polynomial.search import polish, solve
from freerun.methods.polynomial.structure import Structure
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.filters import memory
from freerun.numerics.optimiser import Optimum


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
    free_state_theta: Floats | None  # the estimate without the start at rest, if that was taken
    # What a free state gains, for each state, in units of the residuals' long-run variance.
    doubt_of_rest: float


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
    _refuse_too_few_samples(problem, name)
    optimum = solve(problem, max_iterations, progress.part(0, 0.9))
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
        spread = covariance(problem.evaluate(theta), factors, colour, variance, progress)
    if structure.is_linear:
        theta = theta + factors.solution()  # the last refinement costs nothing

    rival_theta, doubt, settling = None, 0.0, problem.settling
    if doubt_rest and any(stretch.rest is not None for stretch in stretches):
        del problem  # a long record has room for one workspace
        unrested = [replace(stretch, rest=None) for stretch in stretches]
        rival = Problem(structure, unrested, frame, progress, settling)
        if rival.spare_rows > 0:
            other = polish(rival, theta, min(max_iterations, 30), progress.silent())
            rival_theta, doubt = other.parameters, _doubt(rival, other, optimum)
    return Equation(
        structure=structure,
        frame=frame,
        theta=theta,
        covariance=spread,
        mean_square=optimum.loss / factors.rows,
        variance=variance,
        converged=optimum.converged,
        free_state_theta=rival_theta,
        doubt_of_rest=doubt,
    )


def _doubt(rival: Problem, free: Optimum, rested: Optimum) -> float:
    tail, share = autoregression(rival.errors(free.parameters))
    variance = free.loss / rival.spare_rows
    long_run = variance * max(share / (1 + tail.sum()) ** 2, 1.0)
    freed = rival.states + rested.factors.rows - rival.rows
    return float(rested.loss - free.loss) / (max(freed, 1) * float(long_run) + 1e-20 * rival.rows)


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


def _refuse_too_few_samples(problem: Problem, name: str) -> None:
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
