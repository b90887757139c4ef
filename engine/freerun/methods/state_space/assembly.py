"""From a scaled candidate to a model and parameters in physical units."""

from dataclasses import replace

import numpy as np

from freerun.core import Array, Floats, Progress, Value
from freerun.methods.dynamic.estimate import Entry, Estimate, Parameters
from freerun.methods.dynamic.search import polish, rival
from freerun.methods.dynamic.setting import Setting
from freerun.methods.state_space.candidate import Candidate
from freerun.methods.state_space.layout import Blocks
from freerun.methods.state_space.problem import Problem
from freerun.methods.state_space.starts import Starts
from freerun.models.state_space import StateSpaceModel
from freerun.numerics.states import radius

_NUDGE = 1e-6


class SingularValues(Value):
    """How strongly each state, in order, carries the past into the future."""

    kind = "singular-values"

    values: Array
    weighting: str
    horizon: int
    order: int  # that was taken


def assemble(setting: Setting, found: Candidate, starts: Starts, progress: Progress) -> Estimate:
    method, problem, view = starts.method, found.problem, starts.main_view
    full = found if problem.predicts else _with_kalman_gain(found, starts, progress)
    spare = full.problem.rows / max(full.problem.spare_rows, 1)
    model = _physical(setting, full, full.model, full.mean_squares * spare)
    other = None
    if method.refine and setting.doubts_rest and any(rest is not None for rest in setting.rests):
        rested = polish(problem, found.theta, 0, progress.silent())
        other = rival(problem, rested, method.max_iterations, progress)
    outputs = len(problem.weights)
    resolved: dict[str, object] = {
        "order": problem.order,
        "focus": "prediction" if problem.predicts else "simulation",
    }
    if model.inputs:
        resolved |= {"delay": model.delays, "feedthrough": problem.feedthrough}
    singular = SingularValues(
        values=starts.subspace(view).singular_values[: (view.horizon - 1) * outputs],
        weighting=view.weighting,
        horizon=view.horizon,
        order=problem.order,
    )
    delays = "/".join(map(str, model.delays))
    return Estimate(
        model=model,
        label=method.replace(order=problem.order).label + f", delay {delays}" * any(model.delays),
        parameters=_parameters(setting, found, model, method.refine),
        mean_squares=(full.mean_squares * problem.frame.spread[:outputs] ** 2).tolist(),
        counts=[full.problem.size / outputs] * outputs,
        converged=found.converged,
        doubt_of_rest=other.doubt_of_rest if other else 0.0,
        free_state_gain=_physical(setting, found, problem.blocks(other.theta)).gain()
        if other
        else None,
        coefficients=[_coefficients(method.order, problem, len(model.inputs))] * len(model.inputs),
        can_rest=not model.bias.any(),
        has_errors=method.refine,
        resolved=resolved,
        details=(singular,),
    )


def _coefficients(asked: int | None, problem: Problem, inputs: int) -> int:
    """That each input must determine. To find the order takes one more."""
    shares = problem.order // len(problem.weights) + problem.order // max(inputs, 1)
    return max(shares + problem.feedthrough + (asked is None), 1)


def _with_kalman_gain(found: Candidate, starts: Starts, progress: Progress) -> Candidate:
    """The best K for a model that was fitted without one; the rest stays as it is."""
    problem, model = replace(found.problem, predicts=True, moving="gain"), found.model.copy()
    if problem.spare_rows < 2:
        return found
    if not starts.method.refine:
        subspace = starts.subspace(starts.main_view)
        model.k[:] = subspace.kalman_gain(replace(subspace.dynamics(model.order), a=model.a))
        return Candidate(problem, model.theta) if radius(model.predictor) < 1 else found
    best = Candidate(problem, polish(problem, model.theta, 20, progress.silent(), 0.02).parameters)
    # Under white noise K is zero, and an estimate of it would only make predictions worse.
    return best if found.deviance - best.deviance > 2 * model.k.size else found


def _physical(
    setting: Setting, found: Candidate, scaled: Blocks, variances: Floats | None = None
) -> StateSpaceModel:
    data, frame = setting.data, found.problem.frame
    inputs, outputs = len(data.inputs), len(data.outputs)
    y_spread, u_spread = frame.spread[:outputs], frame.spread[outputs:]
    b, d = np.zeros((scaled.order, inputs)), np.zeros((outputs, inputs))
    drift, level, input_offset = scaled.drift, scaled.level * y_spread, setting.centre[:inputs]
    c = scaled.c * y_spread[:, None]
    if setting.knows_gain:
        b, d = scaled.b / u_spread, scaled.d * y_spread[:, None] / u_spread
        if setting.input_offset is not None:
            move, input_offset = setting.input_offset - input_offset, setting.input_offset
            drift, level = drift + b @ move, level + d @ move
    # The constant becomes a level only if the model gets there: an integrator's lies at infinity.
    steady = np.eye(scaled.order) - scaled.a
    if drift.any() and np.linalg.svd(steady, compute_uv=False)[-1] > 1e-12:
        shift = c @ np.linalg.solve(steady, drift)
        if np.abs(shift / y_spread).max() < 1e3 or not found.problem.predicts:
            drift, level = np.zeros(scaled.order), level + shift
    return StateSpaceModel(
        inputs=data.inputs,
        outputs=data.outputs,
        sample_time=data.sample_time or 1.0,
        time_unit=data.time_unit,
        input_offset=input_offset,
        output_offset=frame.centre[:outputs] + level,
        noise_variance=(found.mean_squares if variances is None else variances) * y_spread**2,
        knows_gain=setting.knows_gain,
        a=scaled.a,
        b=b,
        c=c,
        d=d,
        k=scaled.k / y_spread,
        delays=found.problem.signals.delays or (0,) * inputs,
        bias=drift,
    )


def _parameters(
    setting: Setting, found: Candidate, model: StateSpaceModel, has_errors: bool
) -> Parameters:
    """The covariance is that of an estimate whose states are turned to match this model's."""
    problem, states = found.problem, [str(i + 1) for i in range(len(model.a))]
    u, y = ([channel.name for channel in channels] for channels in (model.inputs, model.outputs))
    axes = {
        "a": (states, states),
        "b": (states, u),
        "c": (y, states),
        "d": (y, u),
        "k": (states, y),
    }
    absent = {"b": not model.knows_gain, "d": not problem.feedthrough, "k": not problem.predicts}
    letters = [letter for letter in axes if not absent.get(letter)]
    entries = [
        Entry(f"{letter}[{row},{column}]", letter, (i, j))
        for letter in letters
        for i, row in enumerate(axes[letter][0])
        for j, column in enumerate(axes[letter][1])
    ]
    if not has_errors or (spread := found.uncertainty[0]) is None:
        return Parameters(entries, None)

    def values(theta: Floats) -> Floats:
        moved = _physical(setting, found, problem.blocks(theta)).in_basis_of(model)
        return np.concatenate([getattr(moved, letter).ravel() for letter in letters])

    free = np.flatnonzero(spread.diagonal())
    steps = _NUDGE * np.eye(len(spread))[free]
    slopes = (
        np.array([values(found.theta + step) for step in steps]) - values(found.theta)
    ) / _NUDGE
    slopes = slopes.reshape(len(free), len(entries))
    return Parameters(entries, slopes.T @ spread[np.ix_(free, free)] @ slopes)
