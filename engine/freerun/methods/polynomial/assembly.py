"""From each output's scaled estimate to a model and parameters in physical units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.methods.polynomial.equation import Equation
from freerun.models.polynomial import PolynomialModel
from freerun.models.polynomial_text import channel_suffix


@dataclass(frozen=True)
class Plan:
    """How the equations map onto the data. Channels are the inputs, then the outputs."""

    data: Dataset
    sources: list[list[int]]  # for each equation, the channel that each of its signals is
    centre: Floats
    input_offset: Floats | None  # where the user wants the operating point
    knows_gain: bool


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
    s, spread, inputs = equation.structure, equation.frame.spread, len(plan.data.inputs)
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


def named_parameters(
    plan: Plan, equations: list[Equation]
) -> tuple[tuple[str, ...], Floats, Floats | None]:
    """Names, values and covariance. Different outputs' errors are taken as independent."""
    data, names, factors = plan.data, [], []
    several = len(data.inputs) > 1 or len(data.outputs) > 1
    for i, equation in enumerate(equations):
        for p in _polynomials(plan, i, equation):
            acted_on = data.outputs if p.letter == "a" else data.inputs
            channels = [data.outputs[i].name, *(acted_on[j].name for j in p.place[1:])]
            names += [f"{p.letter}{lag}{channel_suffix(channels, several)}" for lag in p.lags]
            factors += [p.factor] * len(p.lags)
    values = np.concatenate([equation.theta[:-1] for equation in equations]) * factors
    covariance, first = np.zeros((len(names), len(names))), 0
    for equation in equations:
        if equation.covariance is None:
            return tuple(names), values, None
        own = slice(first, first + len(equation.theta) - 1)
        covariance[own, own], first = equation.covariance[:-1, :-1], own.stop
    return tuple(names), values, covariance * np.outer(factors, factors)


def assemble(plan: Plan, equations: list[Equation]) -> PolynomialModel:
    data = plan.data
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
    bias = np.array([equation.theta[-1] for equation in equations]) * spreads
    input_offset, output_offset = plan.centre[:inputs], plan.centre[inputs:]
    if plan.input_offset is not None and plan.knows_gain:
        through = arrays["b"].sum(axis=2) / arrays["f"].sum(axis=2)
        bias, input_offset = bias + through @ (plan.input_offset - input_offset), plan.input_offset
    # The constant becomes a level only if the model gets there: an integrator's lies at infinity.
    steady = arrays["a"].sum(axis=2) * spreads / spreads[:, None]
    if bias.any() and np.linalg.svd(steady, compute_uv=False)[-1] > 1e-10:
        shift = np.linalg.solve(steady, bias / spreads)
        if np.abs(shift).max() < 1e3 or arrays["a"].shape[2] == 1:
            output_offset, bias = output_offset + shift * spreads, np.zeros(outputs)
    return PolynomialModel(
        inputs=data.inputs,
        outputs=data.outputs,
        sample_time=data.sample_time or 1.0,
        time_unit=data.time_unit,
        input_offset=input_offset,
        output_offset=output_offset,
        bias=bias,
        noise_variance=np.array([equation.variance for equation in equations]) * spreads**2,
        knows_gain=plan.knows_gain,
        a=arrays["a"],
        b=arrays["b"],
        f=arrays["f"],
        c=arrays["c"],
        d=arrays["d"],
    )
