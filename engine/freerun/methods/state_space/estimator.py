"""From options and data to the best state-space candidate."""

from dataclasses import replace

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.data.delays import find_delays
from freerun.data.feedback import check_feedback
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.options import spread
from freerun.methods.dynamic.search import pilot, with_free_states
from freerun.methods.dynamic.setting import Setting
from freerun.methods.state_space.assembly import assemble
from freerun.methods.state_space.candidate import Candidate
from freerun.methods.state_space.options import StateSpaceOptions
from freerun.methods.state_space.problem import Problem, Signals
from freerun.methods.state_space.selection import Ladder, with_shorter_delays
from freerun.methods.state_space.starts import Starts
from freerun.numerics.threads import one_thread

MAX_PARAMETERS = 2000
_CHOOSING_ROWS = 16_000
_POOR_RUN = 0.16  # of the variance of the outputs
Delays = tuple[int, ...]


@one_thread()
def estimate(method: StateSpaceOptions, setting: Setting, progress: Progress) -> Estimate:
    data = setting.data
    inputs, outputs = len(data.inputs), len(data.outputs)
    channels = [*range(inputs, inputs + outputs), *range(inputs * setting.knows_gain)]
    choices, feedthrough = _timing(method, setting, progress)
    asked = "auto" in (method.focus, method.weighting)
    under_feedback = asked and bool(check_feedback(data, setting.rows, not feedthrough))
    skip = max((delay for delays in choices for delay in delays), default=0)
    problem = Problem(
        Signals(setting.stretches(channels), setting.frame(channels), choices[0], skip),
        progress,
        order=method.order or 1,
        weights=np.ones(outputs),
        predicts=method.focus == "prediction"
        or (method.focus == "auto" and (under_feedback or not inputs)),
        feedthrough=feedthrough,
    )
    _refuse_misfit(problem)
    starts = [
        Starts(signals, method, feedthrough, under_feedback, progress)
        for signals in (problem.signals, *(replace(problem.signals, delays=d) for d in choices[1:]))
    ]
    found = _search(problem, starts, setting, progress.part(0, 0.7))
    runs_poorly = found.mean_squares.mean() > _POOR_RUN
    if method.focus == "auto" and not problem.predicts and (runs_poorly or not found.settles):
        # A plant that integrates its noise shows as such only to a predictor.
        other = _search(replace(problem, predicts=True), starts, setting, progress.part(0.7, 0.9))
        found = found if found.settles and other.settles else other
    if method.stable and not found.is_stable:
        stable = found.made_stable()
        if method.refine:
            stable = stable.refined(method.max_iterations, progress.silent(), _tolerance(found))
        found = found if found.beats(stable, extra=1) else stable
    same = (s for s in starts if s.signals.delays == found.problem.signals.delays)
    return assemble(setting, found, next(same, starts[0]), progress.part(0.9, 1))


def _timing(
    method: StateSpaceOptions, setting: Setting, progress: Progress
) -> tuple[list[Delays], bool]:
    """The delays to try, and whether to estimate D."""
    inputs = len(setting.data.inputs)
    if not inputs or not setting.knows_gain:
        return [()], False
    given = None if method.delay is None else spread("delay", method.delay, inputs, "input")
    if given is not None and (method.feedthrough is not None or min(given) > 0):
        return [given], bool(method.feedthrough)
    first = find_delays(setting.data, progress=progress.silent()).per_input
    feedthrough = min(first) == 0 if method.feedthrough is None else method.feedthrough
    estimated = tuple(max(nk - (not feedthrough), 0) for nk in first)
    return [given] if given else list(dict.fromkeys([estimated, (0,) * inputs])), feedthrough


def _refuse_misfit(problem: Problem) -> None:
    if problem.size > MAX_PARAMETERS:
        raise FreerunError(
            f"This order gives {problem.size} parameters; the limit is {MAX_PARAMETERS}. "
            "Lower the order, or leave channels out."
        )
    if problem.spare_rows < 2 or not problem.observed.all():
        raise FreerunError(
            f"Too few samples for order {problem.order}: the model has {problem.size} parameters, "
            f"and the data {problem.rows} output values. Lower the order or the delay, or use a "
            "longer range."
        )


def _search(
    problem: Problem, starts: list[Starts], setting: Setting, progress: Progress
) -> Candidate:
    method = starts[0].method
    choosing = method.order is None or len(starts) > 1
    part = pilot(problem, _CHOOSING_ROWS) if choosing else problem
    # A false start at rest passes for slow noise and keeps the order low, which then hides it.
    frees = method.order is None and method.initial_state == "auto" and setting.may_rest_by_chance
    part, best = with_free_states(part) if frees else part, None
    for number, each in enumerate(starts):
        stage = progress.part(0.7 * number / len(starts), 0.7 * (number + 1) / len(starts))
        own = replace(problem, signals=each.signals)
        found = Ladder(own if part is problem else own.on(part.stretches), each, stage).best(best)
        if method.refine and method.delay is None:
            found = with_shorter_delays(found, each.stride, progress.silent())
        if best is None or found.beats(best):
            best = found
    assert best is not None
    delays = best.problem.signals.delays
    signals = replace(problem.signals, delays=delays, skip=max(delays, default=0))
    if (delays, signals.skip) == (problem.signals.delays, problem.signals.skip):
        signals = problem.signals  # already scaled
    settled = method.stable and method.order is None and best.is_stable
    whole = Candidate(
        replace(best.problem, signals=signals, keeps_stable=settled), best.theta.copy()
    )
    if frees:
        whole.theta[:] *= whole.problem.allowed
        whole = whole.with_drive()
    if method.refine:
        return whole.refined(method.max_iterations, progress.part(0.7, 1), _tolerance(best))
    return whole.with_drive() if choosing else whole


def _tolerance(found: Candidate) -> float:
    """Ends a search within a tenth of a standard error of the optimum."""
    return 0.01 * max(found.inflation, 1.0)
