"""From each output's scaled estimate to a model and parameters in physical units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats
from freerun.methods.dynamic.estimate import Entry, Parameters
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.equation import Equation
from freerun.models.polynomial import PolynomialModel
from freerun.models.text import channel_suffix


@dataclass(frozen=True)
class Plan:
    """How the equations map onto the data. Channels are the inputs, then the outputs."""

    setting: Setting
    sources: list[list[int]]  # for each equation, the channel that each of its signals is


@dataclass(frozen=True)
class _Polynomial:
    letter: str
    place: tuple[int, ...]  # the output, and the channel it acts on
    first_lag: int
    entries: slice  # in the equation's parameters
    factor: float  # to physical units

    @property
    def lags(self) -> range:
        return range(self.first_lag, self.first_lag + self.entries.stop - self.entries.start)


def _polynomials(plan: Plan, output: int, equation: Equation) -> Iterator[_Polynomial]:
    s, spread, inputs = equation.structure, equation.frame.spread, len(plan.setting.data.inputs)
    channels = [plan.sources[output][term.source] for term in s.terms]
    for term, channel, b in zip(s.terms, channels, s.b, strict=True):
        factor = spread[0] / spread[term.source]
        if term.is_output:
            yield _Polynomial("a", (output, channel - inputs), 1, b, -factor)
        else:
            yield _Polynomial("b", (output, channel), term.lag, b, factor)
    for j in s.inputs:
        yield _Polynomial("f", (output, channels[j]), 1, s.f[j], 1.0)
    yield _Polynomial("c", (output,), 1, s.c, 1.0)
    yield _Polynomial("d", (output,), 1, s.d, 1.0)


def named_parameters(plan: Plan, equations: list[Equation]) -> Parameters:
    data, entries, blocks = plan.setting.data, [], []
    for i, equation in enumerate(equations):
        factors = []
        for p in _polynomials(plan, i, equation):
            acted_on = data.outputs if p.letter == "a" else data.inputs
            suffix = channel_suffix(data, [data.outputs[i], *(acted_on[j] for j in p.place[1:])])
            entries += [Entry(f"{p.letter}{k}{suffix}", p.letter, (*p.place, k)) for k in p.lags]
            factors += [p.factor] * len(p.lags)
        spread = equation.covariance
        blocks.append(None if spread is None else spread[:-1, :-1] * np.outer(factors, factors))
    return Parameters.independent(entries, blocks)


def assemble(plan: Plan, equations: list[Equation]) -> PolynomialModel:
    data = plan.setting.data
    outputs, inputs = len(data.outputs), len(data.inputs)
    found = [(p, e) for i, e in enumerate(equations) for p in _polynomials(plan, i, e)]
    shapes = {"a": (outputs,), "b": (inputs,), "f": (inputs,), "c": (), "d": ()}
    arrays = {}
    for letter, shape in shapes.items():
        lags = max((p.lags.stop for p, _ in found if p.letter == letter and p.lags), default=1)
        arrays[letter] = np.zeros((outputs, *shape, lags))
        arrays[letter][..., 0] = np.eye(outputs) if letter == "a" else letter != "b"
    for p, equation in found:
        arrays[p.letter][p.place][p.lags.start : p.lags.stop] = equation.theta[p.entries] * p.factor

    spreads = np.array([equation.frame.spread[0] for equation in equations])
    centre = plan.setting.centre
    model = PolynomialModel(
        inputs=data.inputs,
        outputs=data.outputs,
        sample_time=data.sample_time or 1.0,
        time_unit=data.time_unit,
        input_offset=centre[:inputs],
        output_offset=centre[inputs:],
        bias=np.array([equation.theta[-1] for equation in equations]) * spreads,
        noise_variance=np.array([equation.variance for equation in equations]) * spreads**2,
        knows_gain=plan.setting.knows_gain,
        **arrays,
    )
    return at_operating_point(model, spreads, plan.setting.input_offset)


def at_operating_point(
    model: PolynomialModel, spreads: Floats, input_offset: Floats | None
) -> PolynomialModel:
    """The same model, stated at these input levels and with its constant as the outputs' level."""
    bias, output_offset = model.bias, model.output_offset
    if input_offset is None or not model.knows_gain:
        input_offset = model.input_offset
    else:
        through = model.b.sum(axis=2) / model.f.sum(axis=2)
        bias = bias + through @ (input_offset - model.input_offset)
    # The constant becomes a level only if the model gets there: an integrator's lies at infinity.
    steady = model.a.sum(axis=2) * spreads / spreads[:, None]
    if bias.any() and np.linalg.svd(steady, compute_uv=False)[-1] > 1e-10:
        shift = np.linalg.solve(steady, bias / spreads)
        if np.abs(shift).max() < 1e3 or model.a.shape[2] == 1:
            output_offset, bias = output_offset + shift * spreads, np.zeros(len(bias))
    return model.replace(input_offset=input_offset, output_offset=output_offset, bias=bias)
