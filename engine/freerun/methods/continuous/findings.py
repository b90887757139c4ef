"""The diagnostics that only a continuous-time fit has, or that it words in its own way."""

from collections.abc import Iterator

import numpy as np

from freerun.core import Diagnostic, Floats
from freerun.data.dataset import Channel
from freerun.data.opening import is_step_test
from freerun.methods.continuous.assembly import listed, parameter_name
from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.uncertainty import equal_lags
from freerun.methods.dynamic.setting import Setting
from freerun.models.continuous import ContinuousModel

TRANSIENT = "opens-in-transient"
_LASTING = 0.15  # of the record
_LARGE = 0.3  # of the output's range


def findings(
    setting: Setting, fits: list[Candidate], model: ContinuousModel, feedback: bool, chose: bool
) -> Iterator[Diagnostic]:
    """`chose` says that the data decided which pairs have an effect."""
    if feedback:
        yield _under_feedback(all(found.problem.record.noise for found in fits))
    if any(found.problem.integrates for found in fits):
        message = (
            "The model integrates, so any disturbance makes its free run drift: judge it by "
            "prediction. If the plant does settle, record for longer or turn integrator off."
        )
        yield Diagnostic(name="integrating", message=message, severity="note")
    elif setting.knows_gain and _opens_in_long_transient(setting, fits, model):
        message = (
            "Much of this record is a transient that began before it, so the gains are rough. If "
            "the plant rested until the record began, give its input levels then as input_before."
        )
        yield Diagnostic(name=TRANSIENT, message=message)
    for output, found in zip(setting.data.outputs, fits, strict=True):
        if chose and not found.problem.forms:
            message = (
                f"No input has an effect on '{output.name}' that stands out from the noise, so "
                "its model is a constant. Record with larger moves."
            )
            yield Diagnostic(name="no-effect", message=message)
    yield from _of_parameters(setting, fits)


def guessed_start(inputs: tuple[Channel, ...], levels: Floats) -> Diagnostic:
    named = ", ".join(f"{c.name} = {level:.4g}" for c, level in zip(inputs, levels, strict=True))
    message = (
        "The record opens in a transient. It agrees with a plant that rested until then at the "
        f"lowest input levels ({named}), so that was assumed. If it rested at others, give them "
        "as input_before; if it did not rest, set initial_state to estimate."
    )
    return Diagnostic(name="start-assumed", message=message)


def _under_feedback(predicts: bool) -> Diagnostic:
    seen = "An input reacts to the output, so the data were probably taken under feedback. "
    if predicts:
        advice = "The model was fitted with a noise model to avoid bias. Judge it by prediction."
        return Diagnostic(name="feedback", message=seen + advice, severity="note")
    advice = "Without a noise model the fit is biased. Set focus to prediction."
    return Diagnostic(name="feedback", message=seen + advice)


def _opens_in_long_transient(
    setting: Setting, fits: list[Candidate], model: ContinuousModel
) -> bool:
    if len(setting.rows) > 1 or setting.rests[0] is not None:
        return False
    u, y = setting.data.u[setting.rows[0]], setting.data.y[setting.rows[0]]
    slowest = max((b.slowest for found in fits for b in found.branches.values()), default=0)
    if slowest < _LASTING * len(u) or not is_step_test(u[: int(slowest)]):
        return False
    away = np.abs(y[0] - model.simulate(u[:1], rest_at=u[0])[0])
    return bool((away > _LARGE * (np.fmax.reduce(y) - np.fmin.reduce(y))).any())


def _of_parameters(setting: Setting, fits: list[Candidate]) -> Iterator[Diagnostic]:
    bounded, merged = [], []
    for i, found in enumerate(fits):
        problem, equal = found.problem, {place for group in equal_lags(found) for place in group}
        for j, place, p in listed(found):
            name, limits = parameter_name(setting, i, j, p), problem.forms[j].scales.limits
            ends = [end / p.unit for end in limits.get(p.name, ())]
            bounded += [name] * bool(problem.free[place] and found.theta[place] in ends)
            merged += [name] * (place in equal)
    if bounded:
        message = f"At a bound that you set, where the data ask for more: {', '.join(bounded)}."
        yield Diagnostic(name="at-bound", message=message, severity="note")
    if merged:
        message = (
            f"These lags came out equal, so the data tell their sum far better than each: "
            f"{', '.join(merged)}."
        )
        yield Diagnostic(name="equal-lags", message=message, severity="note")
