"""From each output's scaled fit to a model and parameters in physical units."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from freerun.methods.continuous.candidate import Candidate
from freerun.methods.continuous.forms import Form, Lags, Parameter
from freerun.methods.continuous.uncertainty import parameter_covariance
from freerun.methods.dynamic.estimate import Entry, Parameters
from freerun.methods.dynamic.setting import Setting
from freerun.models.continuous import ContinuousModel
from freerun.models.process import ProcessModel
from freerun.models.text import channel_suffix
from freerun.models.transfer_function import TransferFunctionModel

_FAR = 10  # spreads of an input


def listed(found: Candidate) -> Iterator[tuple[int, int, Parameter]]:
    """The input, the place among the output's parameters, and each parameter that is reported."""
    for j, form in found.problem.forms.items():
        for place, p in enumerate(form.parameters, found.problem.places[j].start):
            unknown = p.is_driven and not form.scales.knows_gain
            if not unknown and (p.name != "L" or form.shape.dead_time):
                yield j, place, p


def parameter_name(setting: Setting, output: int, input: int, parameter: Parameter) -> str:
    data = setting.data
    return parameter.name + channel_suffix(data, [data.outputs[output], data.inputs[input]])


def named_parameters(setting: Setting, fits: list[Candidate]) -> Parameters:
    entries, blocks = [], []
    for i, found in enumerate(fits):
        own = list(listed(found))
        entries += [
            Entry(parameter_name(setting, i, j, p), p.array, (i, j, *p.index)) for j, _, p in own
        ]
        places, units = [place for _, place, _ in own], [p.unit for _, _, p in own]
        spread = parameter_covariance(found)
        blocks.append(
            None if spread is None else spread[np.ix_(places, places)] * np.outer(units, units)
        )
    return Parameters.independent(entries, blocks)


def assemble(setting: Setting, fits: list[Candidate], form: type[Form]) -> ContinuousModel:
    data, arrays = setting.data, _empty(fits, len(setting.data.inputs), form)
    for i, found in enumerate(fits):
        for j, place, p in listed(found):
            limits = found.problem.forms[j].scales.limits.get(p.name, (-np.inf, np.inf))
            arrays[p.array][(i, j, *p.index)] = np.clip(found.theta[place] * p.unit, *limits)
    noise = np.zeros((len(fits), max(len(found.common) for found in fits)))
    for row, found in zip(noise, fits, strict=True):
        row[: len(found.common)] = np.append(1, found.common[1:])
    spreads = np.array([found.problem.frame.spread[0] for found in fits])
    constants = np.array([found.common[0] for found in fits]) * spreads
    integrates, sample_time = np.array([f.problem.integrates for f in fits]), data.sample_time or 1
    centre = np.split(setting.centre, [len(data.inputs)])
    model = (ProcessModel if form is Lags else TransferFunctionModel)(
        inputs=data.inputs,
        outputs=data.outputs,
        sample_time=sample_time,
        time_unit=data.time_unit,
        input_offset=centre[0],
        output_offset=centre[1] + constants * ~integrates,
        drift=constants * integrates / sample_time,
        noise_variance=np.array([found.variance for found in fits]) * spreads**2,
        knows_gain=setting.knows_gain,
        d=noise,
        **arrays,
    )
    return _at_operating_point(model, setting) if setting.knows_gain else model


def _empty(fits: list[Candidate], inputs: int, form: type[Form]) -> dict[str, Any]:
    """The model's arrays, with all that is not a parameter."""
    size = len(fits), inputs
    shapes = {(i, j): f.shape for i, fit in enumerate(fits) for j, f in fit.problem.forms.items()}
    if form is Lags:
        names = "dead_time", "k", "tw", "zeta", "tz", "integrators"
        arrays = {name: np.zeros(size) for name in names}
        for pair, shape in shapes.items():
            arrays["integrators"][pair] = shape.integrator
        return {**arrays, "lags": np.zeros((*size, 3))}
    orders = {pair: shape.poles + shape.integrator for pair, shape in shapes.items()}
    a = np.zeros((*size, max(orders.values(), default=0) + 1))
    for i, j in np.ndindex(size):
        a[i, j, orders.get((i, j), 0)] = 1
    return {"dead_time": np.zeros(size), "a": a, "b": np.zeros(a.shape)}


def _at_operating_point(model: ContinuousModel, setting: Setting) -> ContinuousModel:
    """Moved to the user's input levels, or else to those at which the integrators hold still."""
    if setting.input_offset is None and not model.drift.any():
        return model
    gains, rates = model.gain(), np.zeros(model.dead_time.shape)
    for i, j in np.argwhere(np.isinf(gains)):
        numerator, denominator = model.fraction(i, j)
        gains[i, j], rates[i, j] = 0, numerator[0] / denominator[1]
    if setting.input_offset is not None:
        move = setting.input_offset - model.input_offset
    else:
        spreads = setting.frame(list(range(len(model.inputs)))).spread
        move = np.asarray(np.linalg.lstsq(rates * spreads, -model.drift)[0], float)
        if np.abs(move).max() > _FAR:
            return model
        move *= spreads
    drift = model.drift + rates @ move
    return model.replace(
        input_offset=model.input_offset + move,
        output_offset=model.output_offset + gains @ move,
        drift=np.where(np.abs(drift) > 1e-9 * np.abs(model.drift), drift, 0),
    )
